"""Fine texture, with edges suppressed, and how much of it a face has against its surroundings."""

import math

import cv2
import numpy as np

from seamlight.core.arrays import Floats, Picture
from seamlight.faces.records import Region

_EDGE = 1.5  # grey levels a pixel, at a coarser scale
_FLOOR = 0.05  # grey levels
_INNER, _RING = 0.35, (0.6, 0.85)  # face heights from its centre


def fine_texture(picture: Picture) -> tuple[Floats, Floats]:
    """The finest Haar detail in grey levels, at half size, and a weight that falls to nothing on an edge."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32)
    grey = np.pad(grey, [(0, side % 2) for side in grey.shape], "edge")
    a, b, c, d = (grey[row::2, column::2] for row in (0, 1) for column in (0, 1))
    coarse = cv2.GaussianBlur((a + b + c + d) / 4, (0, 0), 0.8)
    across, down = (cv2.Sobel(coarse, -1, *order, scale=1 / 16) for order in ((1, 0), (0, 1)))
    # Smooth shading has first differences too, so its slope is taken out of those two bands.
    bands = (b + d - a - c) / 4 - across / 2, (c + d - a - b) / 4 - down / 2, (a + d - b - c) / 4
    steepness = cv2.dilate(across**2 + down**2, np.ones((3, 3)))
    return np.sqrt(sum(band**2 for band in bands)), 1 / (1 + steepness / _EDGE**2) ** 2


def texture_level(picture: Picture, region: Region) -> float | None:
    """In decibels: negative where the face is smoother than what is around it. None if little is around it."""
    reach = _RING[1] * region.side
    left, top = (max(0, int(centre - reach)) for centre in region[:2])
    detail, weight = fine_texture(picture[top : int(region.y + reach), left : int(region.x + reach)])
    return face_against_surroundings(detail, weight, region._replace(x=region.x - left, y=region.y - top))


def face_against_surroundings(detail: Floats, weight: Floats, region: Region) -> float | None:
    """For maps at half size."""
    rows, columns = np.ogrid[: detail.shape[0], : detail.shape[1]]
    distance = np.hypot(2 * columns + 0.5 - region.x, 2 * rows + 0.5 - region.y) / region.side
    inner, ring = distance < _INNER, (distance > _RING[0]) & (distance < _RING[1])
    if not 0 < inner.sum() < 2 * ring.sum():
        return None
    face, around = (np.average(detail[zone], weights=weight[zone]) + _FLOOR for zone in (inner, ring))
    return round(20 * math.log10(face / around), 2)
