"""The squares that a picture is cut into, so that small faces are large enough for the detector."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from seamlight.core.arrays import Picture

Square = tuple[float, float, float]  # left, top, side

# The detector finds a face that fills about 1/12 of its view, so a tile of this size finds one of 40 px.
_FINEST_TILE = 480
_OVERLAP = 0.15
_CELL = 8  # pixels averaged into one, which takes out noise and leaves a small face several cells wide
_LEAST_CHANGE = 10  # grey levels


def square_around(x: float, y: float, side: float) -> Square:
    return x - side / 2, y - side / 2, side


def tiles_of(width: int, height: int) -> Iterator[Square]:
    side = float(max(width, height))
    while side > _FINEST_TILE * 1.1:
        side = max(side / 4, _FINEST_TILE)
        for top in _starts(height, side):
            for left in _starts(width, side):
                yield left, top, side


class TileMemory:
    """Under a steady camera most tiles are as they were when last searched, and cannot hold anyone new."""

    def __init__(self) -> None:
        self._searched: dict[Square, Picture] = {}

    def changed(self, picture: Picture) -> list[Square]:
        height, width = picture.shape[:2]
        size = max(1, width // _CELL), max(1, height // _CELL)
        cells = cv2.resize(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA)
        found = []
        for tile in tiles_of(width, height):
            left, top, side = (int(value / _CELL) for value in tile)
            now = cells[max(top, 0) : top + side, max(left, 0) : left + side]
            if tile not in self._searched or cv2.absdiff(now, self._searched[tile]).max() >= _LEAST_CHANGE:
                self._searched[tile] = now
                found.append(tile)
        return found


def _starts(length: int, side: float) -> list[float]:
    if length <= side:
        return [(length - side) / 2]
    steps = math.ceil((length - side) / (side * (1 - _OVERLAP)))
    return [float(start) for start in np.linspace(0, length - side, steps + 1)]
