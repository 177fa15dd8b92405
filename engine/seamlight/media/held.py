"""The file that a worker process keeps open between requests, so that it is unpacked and indexed only once."""

from collections.abc import Sequence
from pathlib import Path

from seamlight.core.arrays import Floats, Picture
from seamlight.errors import MediaError
from seamlight.media.facts import MediaFacts, Part
from seamlight.media.source import Frame, Source
lazy from seamlight.media.parts import MediaFile

_KEPT_PIXELS = 130_000_000  # about 60 frames of 1080p, in 200 MB
_AHEAD = 16  # frames


class Reader:
    """Frames in any order. It keeps those just before the one asked for, so that stepping backwards seldom decodes."""

    def __init__(self, source: Source, kept_pixels: int = _KEPT_PIXELS) -> None:
        self.source = source
        self._room = max(1, min(120, kept_pixels // (source.facts.width * source.facts.height)))
        self._recent: dict[int, Frame] = {}
        self._last = 0
        self._shown: tuple[int, Picture] | None = None

    def frame(self, index: int) -> Frame:
        source, room, moved = self.source, self._room, index - self._last
        if index not in self._recent and 0 <= index < source.facts.frames:
            lead = 0 if 0 < moved <= 30 else room - 1 if -8 <= moved < 0 else min(8, room - 1)
            self._keep(range(max(source.entry_before(index), index - lead), index + 1), index)
        if index not in self._recent:
            raise MediaError(f"frame {index} cannot be decoded")
        self._last = index
        return self._recent[index]

    def read_ahead(self, index: int) -> None:
        """After a jump to a frame that was kept, the decoder is still elsewhere. This brings it here."""
        following = range(index + 1, min(index + _AHEAD, index + self._room, self.source.facts.frames))
        if missing := [each for each in following if each not in self._recent][:1]:
            self._keep(missing, index)

    def _keep(self, frames: Sequence[int], around: int) -> None:
        self._recent |= {frame.index: frame for frame in self.source.scan(frames)}
        self._recent = dict(sorted(self._recent.items(), key=lambda each: abs(each[0] - around))[: self._room])

    def picture(self, index: int) -> Picture:
        if not self._shown or self._shown[0] != index:
            self._shown = index, self.frame(index).picture()
        return self._shown[1]


_files: dict[tuple[Path, bool], MediaFile] = {}
_held: dict[Part, Reader] = {}


def hold_file(path: Path, legacy: bool = False) -> MediaFile:
    if (path, legacy) not in _files:
        release()
        _files[path, legacy] = MediaFile(path, legacy)
    return _files[path, legacy]


def hold(part: Part) -> Source:
    return _reader(part).source


def release() -> None:
    _close_part()
    _files.clear()


def part_names(path: Path, legacy: bool = False) -> list[str]:
    """Opens the file afresh, as it may have changed."""
    release()
    return hold_file(path, legacy).names


def probe(part: Part, afresh: bool = True) -> tuple[MediaFacts, Floats]:
    """The part's facts and the time of each frame."""
    if afresh:
        release()
    source = hold(part)
    return source.facts, source.times


def first_readable(path: Path) -> tuple[Part, MediaFacts]:
    """Opens the file afresh."""
    failures = []
    for number in range(1, len(part_names(path)) + 1):
        try:
            return Part(path, number), hold(Part(path, number)).facts
        except MediaError as error:
            failures.append(error)
    raise failures[0]


def frame_at(part: Part, index: int) -> Frame:
    return _reader(part).frame(index)


def picture_at(part: Part, index: int) -> Picture:
    return _reader(part).picture(index)


def read_ahead(part: Part, index: int) -> None:
    _reader(part).read_ahead(index)


def _reader(part: Part) -> Reader:
    if part not in _held:
        _close_part()
        _held[part] = Reader(hold_file(part.path, part.legacy).open(part.number))
    return _held[part]


def _close_part() -> None:
    while _held:
        _held.popitem()[1].source.close()
