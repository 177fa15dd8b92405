"""How alike two faces of one file look. This is no face recognition: it relies on the same light, hair and clothes."""

import math

import cv2
import numpy as np

from seamlight.core.arrays import Floats, Picture
from seamlight.faces.geometry import crop_face
from seamlight.faces.records import Region

_CELLS, _DIRECTIONS, _PIXELS = 8, 12, 64


def colours_of(picture: Picture, region: Region) -> Floats:
    """Square roots of colour histograms of hair, face and collar: a unit vector that a turn barely moves."""
    head = cv2.cvtColor(crop_face(picture, region, 48, 1.5)[:, 10:-10], cv2.COLOR_RGB2YCrCb)
    bands = [
        cv2.calcHist([band], [0, 1, 2], None, [8, 16, 16], [0, 256, 64, 192, 64, 192]).reshape(8, 16, 16)
        for band in (head[:12], head[12:38], head[38:])
    ]
    counts = np.array([cv2.GaussianBlur(np.moveaxis(band, 0, -1), (3, 3), 0.6) for band in bands]).ravel()
    return np.asarray(np.sqrt(counts / max(counts.sum(), 1)), np.float16)


def edges_of(picture: Picture, region: Region) -> Floats:
    """Square roots of histograms of oriented gradients, cell by cell: a unit vector that ignores exposure."""
    grey = cv2.cvtColor(crop_face(picture, region, _PIXELS, 1.15), cv2.COLOR_RGB2GRAY).astype(np.float32)
    grey = cv2.GaussianBlur(np.sqrt(grey), (0, 0), 0.8)
    strength, angle = cv2.cartToPolar(cv2.Sobel(grey, -1, 1, 0), cv2.Sobel(grey, -1, 0, 1))
    directions = np.linspace(0, 2 * np.pi, _DIRECTIONS, endpoint=False)
    votes = strength[..., None] * np.maximum(0, np.cos(angle[..., None] - directions)) ** 12
    cells = votes.reshape(_CELLS, -1, _CELLS, _PIXELS // _CELLS, _DIRECTIONS).sum(axis=(1, 3))
    cells /= cells.sum(axis=2, keepdims=True) + cells.mean() + 1e-6
    return np.asarray(np.sqrt(cells / max(cells.sum(), 1e-6)).ravel(), np.float32)


def hellinger(one: Floats, other: Floats) -> float:
    """The distance between two of these vectors: 0 for the same histograms, 1 for nothing in common."""
    return math.sqrt(max(0.0, 1 - float(np.dot(one.astype(np.float32), other.astype(np.float32)))))
