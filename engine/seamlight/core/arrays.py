"""The array types that cross layers, and two things that every layer does with them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# Height x width x 3, RGB, 8 bits, full range. OpenCV's stubs return loosely typed arrays, hence Any.
Picture = NDArray[Any]
Floats = NDArray[np.floating[Any]]
Indices = NDArray[Any]  # whole numbers, or a mask


def as_picture(levels: Floats) -> Picture:
    """Rounded, and clipped to 8 bits."""
    return np.clip(levels + 0.5, 0, 255).astype(np.uint8)


def nearest(times: Floats, moments: Floats | float) -> Indices:
    """The position, in ascending `times`, of the one closest to each moment."""
    return np.asarray(np.searchsorted((times[:-1] + times[1:]) / 2, moments))
