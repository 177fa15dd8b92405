"""The file that a worker process keeps open between requests, so that it is indexed only once."""

from dataclasses import dataclass, field
from pathlib import Path

from seamlight.core.arrays import Floats, Picture
from seamlight.errors import MediaError
from seamlight.media.facts import MediaFacts
from seamlight.media.files import open_media
from seamlight.media.source import Frame, Source

_KEPT_PIXELS = 130_000_000  # about 60 frames of 1080p, in 200 MB


@dataclass
class _Held:
    source: Source
    recent: dict[int, Frame] = field(default_factory=dict)
    shown: tuple[int, Picture] | None = None


_held: dict[Path, _Held] = {}


def hold(path: Path) -> Source:
    if path not in _held:
        release()
        _held[path] = _Held(open_media(path))
    return _held[path].source


def release() -> None:
    while _held:
        _held.popitem()[1].source.close()


def probe(path: Path) -> tuple[MediaFacts, Floats]:
    """Opens the file afresh, as it may have changed, and gives its facts and the time of each frame."""
    release()
    source = hold(path)
    return source.facts, source.times


def picture_at(path: Path, index: int) -> Picture:
    """Keeps the frames just before `index` too, so that stepping backwards seldom decodes."""
    source, held = hold(path), _held[path]
    if held.shown and held.shown[0] == index:
        return held.shown[1]
    if index not in held.recent and 0 <= index < source.facts.frames:
        room = max(1, min(120, _KEPT_PIXELS // (source.facts.width * source.facts.height)))
        moved = index - held.shown[0] if held.shown else index
        lead = 0 if 0 < moved <= 30 else room - 1 if -8 <= moved < 0 else min(8, room - 1)
        frames = source.scan(range(max(source.entry_before(index), index - lead), index + 1))
        held.recent |= {frame.index: frame for frame in frames}
        held.recent = dict(sorted(held.recent.items(), key=lambda each: abs(each[0] - index))[:room])
    if index not in held.recent:
        raise MediaError(f"frame {index} cannot be decoded")
    held.shown = index, held.recent[index].picture()
    return held.shown[1]
