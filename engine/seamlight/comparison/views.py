"""The pictures that the window and the report show of a comparison. These run in a worker process."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from seamlight.comparison import geometry
from seamlight.comparison.differences import LISTED, difference_map
from seamlight.comparison.pairing import pair_at
from seamlight.comparison.records import Alignment
from seamlight.core.arrays import Picture, nearest
from seamlight.explain import colours
from seamlight.media.facts import Part
from seamlight.media.files import open_media
from seamlight.media.held import Reader

_COLD, _HOT = 0.5, 2.0  # times the level at which a difference is listed


class PairView(NamedTuple):
    """All in the questioned picture's frame. The last three are None where the reference has no such moment."""

    questioned: Picture
    reference: Picture | None = None
    difference: Picture | None = None
    reference_frame: int | None = None


def pair_view(questioned: Part, reference: Part, alignment: Alignment, frame: int, most_pixels: int | None) -> PairView:
    """`most_pixels` limits the longer side."""
    readers = ours, theirs = _reader(questioned, "questioned"), _reader(reference, "reference")
    whole, other = (geometry.whole_of(reader.source.facts) for reader in readers)
    size = geometry.fitted(whole, most_pixels) if most_pixels and most_pixels < max(whole) else whole[2:]
    picture = geometry.warp(geometry.View(ours.picture(frame), whole), np.eye(3), whole, size)
    if (moment := alignment.reference_time(float(ours.source.times[frame]))) is None:
        return PairView(picture)
    pair = pair_at(readers, alignment, frame, int(nearest(theirs.source.times, moment)))
    transform = np.vstack([alignment.matrix, (0, 0, 1)])
    partner = geometry.warp(geometry.View(theirs.picture(pair.reference_frame), other), transform, whole, size)
    partner *= geometry.covered(other, transform, whole, size, 0)[..., None]
    strength = geometry.warp(geometry.View(difference_map(pair) / LISTED, pair.box), np.eye(3), whole, size)
    heat = ((strength - _COLD) / (_HOT - _COLD)).clip(0, 1)
    return PairView(picture, partner, colours.over_grey(picture, colours.heat_layer(heat)), pair.reference_frame)


@lru_cache(2)
def _reader(part: Part, role: str) -> Reader:
    """By role as well, since a file may be compared with itself."""
    return Reader(open_media(part))
