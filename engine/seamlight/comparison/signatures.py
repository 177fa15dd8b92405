"""A file's perceptual signature. This runs in the worker process."""

from pathlib import Path

import imagehash
import numpy as np
from PIL import Image

from seamlight.comparison import geometry
from seamlight.comparison.groups import Signature
from seamlight.core.arrays import Picture, nearest
from seamlight.faces.records import Box
from seamlight.media.display import reduced
from seamlight.media.held import first_readable, hold, release
from seamlight.media.origin import earliest_date
from seamlight.media.story import tags_of

_FRAMES = 6
_PIXELS, _HASHED_PIXELS = 448, 64
_BLANK = 4  # the standard deviation, in grey levels, below which a hash is only noise


def signature_of(path: Path) -> Signature:
    """Of the first part that can be read."""
    try:
        part, facts = first_readable(path)
        source, whole = hold(part), geometry.whole_of(facts)
        chosen = np.unique(nearest(source.times, (np.arange(_FRAMES) + 0.5) / _FRAMES * facts.duration)).tolist()
        size = geometry.fitted(whole, min(max(whole), _PIXELS))
        greys = [frame.grey(size) for frame in source.scan(chosen)]
        content = geometry.without_bars(geometry.View(np.max(greys, axis=0), whole), margin=0) if greys else whole
        small = Box(0, 0, *size)
        x, y, width, height = geometry.bounds(geometry.between(whole, small, False), content, small)
        pictures = [reduced(grey[y : y + height, x : x + width], [_HASHED_PIXELS] * 2) for grey in greys]
        hashes = tuple((_hash(each), _hash(each[:, ::-1])) for each in pictures if each.std() > _BLANK)
        return Signature(hashes, content.width * content.height, facts.frames, earliest_date(tags_of(path)))
    finally:
        release()


def _hash(grey: Picture) -> str:
    """A pHash of 64 bits to look it up by, then one of 256 to confirm."""
    image = Image.fromarray(grey)
    return f"{imagehash.phash(image, 8)}{imagehash.phash(image, 16)}"
