"""What a case holds."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from seamlight.analysis.results import Analysis, Settings, Verdict
from seamlight.media.credentials import Credentials
from seamlight.media.facts import FileTimes, MediaFacts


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


@dataclass(frozen=True)
class Annotation:
    """A bookmark if it has a frame, otherwise a note on the whole exhibit."""

    id: int
    made: str
    frame: int | None
    time: float | None
    text: str
    part: int | None = None  # of a bookmark, in a file with several

    def is_in(self, part: int) -> bool:
        return (self.part or 1) == part


class Change(StrEnum):
    RENAME = "rename"
    MERGE = "merge"
    SPLIT = "split"
    EXCLUDE = "exclude"
    UNDO = "undo"


@dataclass(frozen=True)
class Correction:
    kind: Change
    track: int
    target: int | None = None  # the track to merge into, the frame to split at, or the correction to undo
    text: str = ""  # the new name, or the reason for excluding
    id: int = 0
    made: str = ""
    part: int = 1
