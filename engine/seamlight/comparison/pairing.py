"""A questioned frame and its partner in the reference, on one grid of pixels."""

from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np

from seamlight.comparison import geometry
from seamlight.comparison.records import Alignment
from seamlight.core.arrays import Floats, Indices, Picture
from seamlight.errors import MediaError
from seamlight.faces.records import Box
from seamlight.media.held import Reader

MOST_PIXELS = 350_000
_CHOOSING_PIXELS = 320
_LEAST_BLEND = 0.2
_MARGIN = 7  # pixels: scaling and compression smear the edge of a picture


@dataclass(frozen=True)
class Pair:
    box: Box  # of the questioned picture
    questioned: Picture
    reference: Picture
    valid: Indices  # where both have pixels
    movement: Floats  # the reference's change from frame to frame, in grey levels
    reference_frame: int


def pair_at(
    readers: tuple[Reader, Reader], alignment: Alignment, frame: int, near: int, kept: geometry.View | None = None
) -> Pair:
    """At the lower of the two resolutions. The partner is the best of the reference's frames around `near`.

    `kept` is a copy of the questioned frame, which is used if it is large enough.
    """
    ours, theirs = readers
    whole, other = (geometry.whole_of(reader.source.facts) for reader in readers)
    transform, box = np.vstack([alignment.matrix, (0, 0, 1)]), alignment.area
    scale = min(1, 1 / alignment.scale, (MOST_PIXELS / (box.width * box.height)) ** 0.5)
    size = geometry.fitted(box, scale * max(box[2:]))
    small = geometry.fitted(box, min(max(size), _CHOOSING_PIXELS))
    if kept is None or kept.pixels.shape[1] < scale * whole.width:
        kept = geometry.View(ours.picture(frame), whole)
    questioned = geometry.warp(kept, np.eye(3), box, size)
    grey_size = geometry.fitted(other, min(max(other), max(other) * small[0] / box.width * alignment.scale))
    greys = {}
    for index in (near - 1, near, near + 1):
        with suppress(*() if index == near else (MediaError,)):
            greys[index] = geometry.warp(
                geometry.View(theirs.frame(index).grey(grey_size), other), transform, box, small
            )
    target = cv2.resize(cv2.cvtColor(questioned, cv2.COLOR_RGB2GRAY), small, interpolation=cv2.INTER_AREA)
    weights = _weights(target, greys)
    best, *others = weights
    picture = theirs.picture(best)
    for second in others:
        picture = cv2.addWeighted(picture, weights[best], theirs.frame(second).picture(), weights[second], 0)
    movement = np.max([cv2.absdiff(grey, greys[best]) for grey in greys.values()], axis=0).astype(np.float32)
    reference = geometry.warp(geometry.View(picture, other), transform, box, size)
    valid = geometry.covered(other, transform, box, size, _MARGIN)
    return Pair(box, questioned, reference, valid, cv2.resize(movement, size), best)


def _weights(target: Picture, greys: dict[int, Picture]) -> dict[int, float]:
    """The best frame, mixed with the next best where the frame rate was changed by blending."""
    ours, details = geometry.detail(target), {index: geometry.detail(grey) for index, grey in greys.items()}
    best, *others = sorted(details, key=lambda index: np.square(details[index] - ours).sum())
    for second in others[:1]:
        towards = details[second] - details[best]
        share = float(((ours - details[best]) * towards).sum() / (np.square(towards).sum() + 1e-6))
        if share > _LEAST_BLEND:
            return {best: 1 - share, second: share}
    return {best: 1.0}
