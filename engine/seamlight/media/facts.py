"""What a file says about itself."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from seamlight.errors import MediaError

# Above a 200-megapixel phone photograph and 16K video.
MOST_PIXELS = 210_000_000


class Part(NamedTuple):
    """Names one stream, page or picture of a file, counting from 1."""

    path: Path
    number: int = 1
    legacy: bool = False  # decoded as releases up to 0.3.0 did, for the runs that they made


@dataclass(frozen=True, slots=True)
class Tag:
    group: str  # such as EXIF or Container
    name: str
    value: str


@dataclass(frozen=True, slots=True)
class FileTimes:
    """In ISO 8601, and empty where the system keeps none. The time of last access is left out: reading changes it."""

    modified: str
    changed: str = ""
    created: str = ""


@dataclass(frozen=True, slots=True)
class MediaFacts:
    """Sizes are those of the upright, square-pixel picture that a player shows."""

    container: str
    codec: str
    width: int
    height: int
    frames: int = 1
    duration: float = 0.0
    pixel_format: str = ""
    rotation: int = 0  # clockwise degrees, applied after any mirroring
    mirrored: bool = False
    pixel_aspect: float = 1.0
    variable_rate: bool = False
    interlaced: bool = False
    hdr: bool = False
    audio_streams: int = 0
    other_video_streams: int = 0  # those that a legacy decoding passes over
    missing_frames: int = 0  # promised by the header, absent from the file
    tags: dict[str, str] = field(default_factory=dict)
    assumed_bt709: bool = False
    part: int = 1
    parts: int = 1
    part_name: str = ""  # such as "page 2", if there are several

    @property
    def frame_rate(self) -> float:
        return self.frames / self.duration if self.duration else 0.0


def refuse_if_huge(width: int, height: int) -> None:
    if width * height > MOST_PIXELS:
        raise MediaError(f"the picture is {width} × {height}, past the limit of {MOST_PIXELS // 10**6} megapixels")


def legible(tag: str) -> str:
    """PyAV keeps bytes that are not UTF-8 as lone surrogates, which no case file or report could hold."""
    return tag.encode(errors="surrogateescape").decode(errors="replace")
