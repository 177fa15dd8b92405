"""What an adaptation is asked, and what it answers. It imports nothing heavy, so any process can read these."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from seamlight.analysis.results import Failure
from seamlight.core.arrays import Floats, Picture
from seamlight.models.card import Check
from seamlight.models.file import Model

FEWEST_FILES = 20


@dataclass(frozen=True)
class Plan:
    folder: Path  # unlabelled
    parent: Model
    genuine: Path | None = None  # a folder of known-genuine footage of the same kind
    source: Path | None = None  # a labelled set
    thorough: bool = False
    recipe: str | None = None  # for tuning the network's own weights; Thorough has one
    device: str = "auto"
    labels: Mapping[str, bool] = frozendict()  # by SHA-256: whether the examiner knows a file in the folder as altered


class Outlook(NamedTuple):
    verdict: str
    found: str
    would_help: str


class Estimate(NamedTuple):
    quick: float  # seconds
    thorough: float
    outlook: Outlook


@dataclass(frozen=True)
class Census:
    files: int
    used: int
    faces: int
    duplicates: int
    without_face: int
    left_out: int  # past the limit
    unreadable: tuple[Failure, ...]

    @property
    def shortfall(self) -> str:
        """Empty if there is enough to adapt to."""
        if self.used >= FEWEST_FILES:
            return ""
        return f"Too little to adapt to: it takes {FEWEST_FILES} different files with a usable face, not {self.used}."


class Moved(NamedTuple):
    name: str
    crop: Picture
    before: float
    after: float


@dataclass(frozen=True)
class BeforeAndAfter:
    """The folder's files before and after. Each score after comes from a head that did not learn from that file."""

    before: Floats
    after: Floats
    points: Floats  # N × 2, by t-SNE
    moved: tuple[Moved, ...]  # those whose rank changed most


@dataclass(frozen=True)
class Adaptation:
    """Either a model and its review, or the reason that it was rejected."""

    census: Census
    unreadable: tuple[Failure, ...]  # in any of the sets
    checks: tuple[Check, ...] = ()
    rejected: str = ""
    model: Model | None = None
    review: BeforeAndAfter | None = None
    worth_checking: tuple[Path, ...] = ()  # the files whose labels would teach a next run most

    def as_json(self) -> dict[str, Any]:
        if not self.model:
            return {"rejected": self.rejected}
        card = self.model.card
        assert card.lineage
        return {
            "model": str(self.model.path),
            "sha256": self.model.sha256,
            "parent": card.lineage.parent_sha256,
            "thresholds": msgspec.to_builtins(card.thresholds),
            "found": {name: value for name, value in vars(self.census).items() if name != "unreadable"},
            "checks": msgspec.to_builtins(self.checks),
            "worth_checking": [str(path) for path in self.worth_checking],
            "errors": [failure.as_json() for failure in self.unreadable],
        }
