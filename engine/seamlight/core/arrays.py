"""The array types that cross layers."""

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
