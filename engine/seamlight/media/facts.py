"""What a file says about itself."""

from dataclasses import dataclass, field

from seamlight.errors import MediaError

# Above a 200-megapixel phone photograph and 16K video.
MOST_PIXELS = 210_000_000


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
    other_video_streams: int = 0
    missing_frames: int = 0  # promised by the header, absent from the file
    tags: dict[str, str] = field(default_factory=dict)

    @property
    def frame_rate(self) -> float:
        return self.frames / self.duration if self.duration else 0.0


def refuse_if_huge(width: int, height: int) -> None:
    if width * height > MOST_PIXELS:
        raise MediaError(f"the picture is {width} × {height}, past the limit of {MOST_PIXELS // 10**6} megapixels")
