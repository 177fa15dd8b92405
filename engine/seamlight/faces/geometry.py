"""Where a face is, and the one crop that training, scoring, the viewer and the report all use."""

import math

import cv2
import numpy as np

from seamlight.core.arrays import Floats, Picture
from seamlight.faces.mesh import CHIN, EYE_CORNERS, FOREHEAD
from seamlight.faces.records import Box, Region

# A face is about this many times as tall as its mesh's root-mean-square radius.
_HEIGHT_PER_RADIUS = 3.1


def region_of(landmarks: Floats) -> Region:
    """The radius of the whole 3-D mesh barely changes with speech or a turn, so crops hold steady."""
    radius = math.sqrt(landmarks.var(axis=0).sum())
    across = landmarks[EYE_CORNERS[1]] - landmarks[EYE_CORNERS[0]]
    down = landmarks[CHIN] - landmarks[FOREHEAD]
    # Near profile the eye line shrinks to nothing, and the line from forehead to chin takes over.
    tilt = math.atan2(across[1] - down[0] / 2, across[0] + down[1] / 2)
    axes = np.array([[math.cos(tilt), math.sin(tilt)], [-math.sin(tilt), math.cos(tilt)]])
    level = landmarks[:, :2] @ axes.T
    x, y = (level.min(axis=0) + level.max(axis=0)) / 2 @ axes
    return Region(float(x), float(y), radius * _HEIGHT_PER_RADIUS, math.degrees(tilt))


def box_of(points: Floats, width: int, height: int) -> Box:
    left, top = np.clip(np.floor(points[:, :2].min(axis=0)), 0, (width - 1, height - 1))
    right, bottom = np.clip(np.ceil(points[:, :2].max(axis=0)), (left + 1, top + 1), (width, height))
    return Box(int(left), int(top), int(right - left), int(bottom - top))


def crop_transform(region: Region, pixels: int, margin: float) -> Floats:
    """The 2 x 3 matrix that takes picture coordinates to those of the crop."""
    matrix = cv2.getRotationMatrix2D((region.x, region.y), region.angle, pixels / (region.side * margin))
    matrix[:, 2] += ((pixels - 1) / 2 - region.x, (pixels - 1) / 2 - region.y)
    return np.asarray(matrix, np.float64)


def transform_points(points: Floats, matrix: Floats) -> Floats:
    return np.asarray(points[:, :2] @ matrix[:, :2].T + matrix[:, 2], np.float32)


def crop_face(picture: Picture, region: Region, pixels: int, margin: float) -> Picture:
    """A level square of `margin` face heights, `pixels` wide. Whatever lies outside the picture is black."""
    # A warp only samples, so a large face is cut near its own size and then averaged down.
    cut = max(pixels, min(round(region.side * margin), 6 * pixels))
    crop = cv2.warpAffine(picture, crop_transform(region, cut, margin), (cut, cut), flags=cv2.INTER_CUBIC)
    return crop if cut == pixels else cv2.resize(crop, (pixels, pixels), interpolation=cv2.INTER_AREA)
