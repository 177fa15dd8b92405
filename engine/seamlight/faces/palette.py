"""Whether a picture was reduced to a palette, as a GIF is. Its bands and dither raise a genuine face's score."""

import numpy as np

from seamlight.core.arrays import Picture
from seamlight.faces.records import Box

_MOST_COLOURS = 256
_SAMPLES = 48  # along each side
_LEAST_COLOUR = 2  # levels. A grey picture has as few colours, and has lost nothing


def is_paletted(picture: Picture, face: Box) -> bool:
    """The face is sampled as well as the whole picture, which may be mostly a flat backdrop."""
    areas = picture, picture[face.y : face.y + face.height, face.x : face.x + face.width]
    thinned = (area[:: 1 + area.shape[0] // _SAMPLES, :: 1 + area.shape[1] // _SAMPLES] for area in areas)
    pixels = np.concatenate([each.reshape(-1, 3) for each in thinned]).astype(np.int32)
    few = len(np.unique(pixels @ (1 << 16, 1 << 8, 1))) <= _MOST_COLOURS
    return few and bool(np.diff(pixels).std(axis=0).max() > _LEAST_COLOUR)
