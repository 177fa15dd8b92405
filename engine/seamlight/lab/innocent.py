"""Innocent reasons for a face to look odd. Posed portraits lack them, so a detector would take them for forgery."""

import cv2
import numpy as np
from numpy.random import Generator

from seamlight.lab import warps
from seamlight.lab.portraits import Portrait
from seamlight.pictures import Floats

# Corners, then the middles of the upper and lower lids.
_EYES = ((33, 133, 159, 145), (362, 263, 386, 374))
_LIP_OUTLINE = [61, 40, 37, 0, 267, 270, 291, 321, 314, 17, 84, 91]


def vary(rng: Generator, face: Portrait) -> Portrait:
    if rng.random() < 0.25:
        face = made_up(rng, face)
    if rng.random() < 0.4:
        face = speaking(rng, face)
    return blinking(rng, face) if rng.random() < 0.15 else face


def speaking(rng: Generator, face: Portrait) -> Portrait:
    side, moved = face.region.side, face.landmarks.copy()
    mouth = [*warps.OUTER_LIPS, *warps.INNER_LIPS]
    centre = moved[mouth].mean(axis=0)
    moved[mouth] = centre + (moved[mouth] - centre) * (rng.uniform(0.68, 1.05), rng.uniform(0.8, 1.5), 1)
    moved[warps.BROWS, 1] += rng.normal(-0.005, 0.012) * side
    moved[warps.OUTER_LIPS] += rng.normal(0, 0.005 * side, (len(warps.OUTER_LIPS), 3))
    points = warps.KEY_POINTS
    return Portrait(warps.warp_points(face.picture, face.landmarks[points], moved[points], face.picture.shape), moved)


def blinking(rng: Generator, face: Portrait) -> Portrait:
    """Draws the skin above each eye down over it."""
    height, width = face.picture.shape[:2]
    xs, ys = np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32))
    lookup, closure = ys.copy(), rng.uniform(0.6, 1.05)
    for eye in _EYES:
        one, other, top, bottom = face.landmarks[list(eye), :2]
        middle, half = (one + other) / 2, max(abs(other[0] - one[0]) / 2, 1)
        opening = max(bottom[1] - top[1], 1)
        below = ys - bottom[1] - (xs - middle[0]) * (other[1] - one[1]) / (2 * half)
        profile = np.interp(below, (-3.2 * opening, -0.15 * opening, 0.25 * opening), (0, 1, 0))
        lookup -= (closure * opening * profile * np.clip(1.1 - ((xs - middle[0]) / half) ** 2 * 0.8, 0, 1)).astype(
            np.float32
        )
    return Portrait(cv2.remap(face.picture, xs, lookup, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT), face.landmarks)


def made_up(rng: Generator, face: Portrait) -> Portrait:
    """Foundation, lipstick and eye shadow."""
    side = face.region.side
    skin = cv2.bilateralFilter(face.picture, 7, rng.uniform(10, 40), side / 50).astype(np.float32)
    lips = np.zeros(skin.shape[:2], np.float32)
    cv2.fillPoly(lips, [face.landmarks[_LIP_OUTLINE, :2].round().astype(np.int32)], 1.0)
    cv2.fillPoly(lips, [face.landmarks[warps.INNER_LIPS, :2].round().astype(np.int32)], 0.0)
    skin = _tint(skin, lips, side / 150, rng.uniform((0.85, 0.45, 0.55), (1.15, 0.95, 1.05)))
    lids = np.zeros_like(lips)
    for one, other, top, _ in _EYES:
        line = face.landmarks[[one, top, other], :2] - (0, side * 0.012)
        cv2.polylines(lids, [line.round().astype(np.int32)], False, 1.0, max(1, round(side * rng.uniform(0.02, 0.04))))
    skin = _tint(skin, lids, side / 70, rng.uniform(0.5, 1) * rng.uniform(0.92, 1.08, 3))
    return Portrait(np.clip(skin + 0.5, 0, 255).astype(np.uint8), face.landmarks)


def _tint(picture: Floats, mask: Floats, feather: float, gains: Floats) -> Floats:
    return np.asarray(picture * (1 + cv2.GaussianBlur(mask, (0, 0), feather)[..., None] * (gains - 1)), np.float32)
