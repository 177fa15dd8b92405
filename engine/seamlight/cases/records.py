"""What a case holds."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Literal, NamedTuple

from seamlight.analysis.results import Analysis, Settings, Verdict
from seamlight.media.credentials import Credentials
from seamlight.media.facts import FileTimes, MediaFacts

Shape = Literal["box", "arrow"]


@dataclass(frozen=True)
class Exhibit:
    id: int
    path: Path  # where it was last seen
    sha256: str
    size: int
    taken_in: str
    times: FileTimes | None = None  # when it was taken in


@dataclass(frozen=True)
class Description:
    facts: MediaFacts
    credentials: Credentials
    thumbnail: bytes | None


@dataclass(frozen=True)
class RunSummary:
    id: int
    exhibit: int
    finished: str
    settings: Settings
    verdict: Verdict
    extends: int | None  # the run that this one adds a fully scored range to


@dataclass(frozen=True)
class Run:
    summary: RunSummary
    analysis: Analysis


class Drawing(NamedTuple):
    """A box between two corners, or an arrow from its tail to its point, in the picture's pixels."""

    shape: Shape
    x1: float
    y1: float
    x2: float
    y2: float

    @property
    def lines(self) -> list[tuple[float, float, float, float]]:
        """The straight strokes that make it, so that the window, the PDF and a clip draw it alike."""
        _, x1, y1, x2, y2 = self
        if self.shape == "box":
            return [(x1, y1, x2, y1), (x2, y1, x2, y2), (x2, y2, x1, y2), (x1, y2, x1, y1)]
        barbs = (complex(x2, y2) + complex(x1 - x2, y1 - y2) * complex(0.22, side) for side in (-0.11, 0.11))
        return [(x1, y1, x2, y2), *((barb.real, barb.imag, x2, y2) for barb in barbs)]


@dataclass(frozen=True)
class Annotation:
    """A bookmark if it has a frame, otherwise a note on the whole exhibit."""

    id: int
    made: str
    frame: int | None
    time: float | None
    text: str
    part: int | None = None  # of a bookmark, in a file with several
    drawings: tuple[Drawing, ...] = ()  # on a bookmark's frame

    def is_in(self, part: int) -> bool:
        return (self.part or 1) == part


class Change(StrEnum):
    RENAME = "rename"
    JOIN = "join"  # as one person, each track keeping its own outcome
    MERGE = "merge"  # as one track, which is judged afresh
    SPLIT = "split"
    EXCLUDE = "exclude"
    UNDO = "undo"


@dataclass(frozen=True)
class Correction:
    kind: Change
    track: int
    target: int | None = None  # the track to merge into, the frame to split at, or the correction to undo
    text: str = ""  # the new name, the reason for excluding, or the numbers of the other tracks to join
    id: int = 0
    made: str = ""
    part: int = 1
