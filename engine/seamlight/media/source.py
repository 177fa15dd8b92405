"""What videos and stills have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from seamlight.core.arrays import Floats, Indices, Picture
from seamlight.errors import MediaError
from seamlight.media.content import Content
from seamlight.media.facts import MediaFacts

GLIMPSE_PIXELS = 48
SOUND_RATE = 48_000  # samples a second, as it is played
PEAKS_PER_SECOND = 200  # in a waveform


class Soundtrack(NamedTuple):
    content: Content
    origin: float  # the first frame's time on the container's clock


@dataclass(frozen=True, slots=True)
class Frame:
    """A decoded frame. Conversion to RGB costs more than decoding, so it waits until it is asked for."""

    index: int
    picture: Callable[[], Picture]
    glimpse: Callable[[], Picture]  # tiny and nearly free, for finding cuts
    grey: Callable[[tuple[int, int]], Picture]  # upright, at this width and height; far cheaper than `picture`
    damaged: bool = False  # the decoder had to guess at it, or at a frame that it builds on
    coded_as: str = "I"


class Source(ABC):
    facts: MediaFacts
    times: Floats  # of each frame, in seconds from the first

    @abstractmethod
    def scan(self, wanted: Sequence[int], watch: bool = False) -> Iterator[Frame]:
        """The readable frames among `wanted`, which ascends.

        With `watch`, the frames that had to be decoded between them come too, and no stretch is jumped over.
        """

    @abstractmethod
    def close(self) -> None: ...

    def entry_before(self, index: int) -> int:
        """The frame at which decoding must begin in order to reach this one."""
        return index

    def packets(self) -> tuple[Indices, Indices] | None:
        """Each frame's size in bytes and whether it is a key frame, where the format has such things."""
        return None

    def soundtrack(self) -> Soundtrack | None:
        return None

    def picture(self, index: int) -> Picture:
        if not 0 <= index < self.facts.frames:
            raise MediaError(f"there is no frame {index}: the last is {self.facts.frames - 1}")
        for frame in self.scan([index]):
            return frame.picture()
        raise MediaError(f"frame {index} cannot be decoded")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
