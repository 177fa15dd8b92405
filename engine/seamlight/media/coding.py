"""How each frame of a video was coded. These run in the worker process."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from seamlight.core.arrays import Floats, Indices
from seamlight.media.facts import Part
from seamlight.media.held import hold

UNKNOWN = "?"
_BATCH = 250


class Coding(NamedTuple):
    times: Floats
    sizes: Indices  # bytes
    types: Indices  # I, P or B, or `UNKNOWN`


def coding_of(part: Part) -> Coding | None:
    """From the index alone, which tells only the key frames' type. None for a still or an animation."""
    source = hold(part)
    if (packets := source.packets()) is None:
        return None
    sizes, keys = packets
    return Coding(source.times, sizes, np.where(keys, "I", UNKNOWN))


def frame_types(part: Part) -> Iterator[dict[int, str]]:
    """Every frame's type, a batch at a time. It takes as long as decoding the video."""
    source = hold(part)
    for first in range(0, source.facts.frames, _BATCH):
        yield {
            each.index: each.coded_as for each in source.scan(range(first, min(first + _BATCH, source.facts.frames)))
        }
