"""Smooth warps and soft masks, driven by the face mesh."""

import cv2
import numpy as np
from numpy.random import Generator
from scipy.interpolate import RBFInterpolator

from seamlight.core.arrays import Floats, Picture
from seamlight.datasets.portraits import Portrait
from seamlight.faces.mesh import KEY_POINTS, OVAL

_GRID = 28


def warp_points(picture: Picture, source: Floats, target: Floats, shape: tuple[int, ...]) -> Picture:
    """A thin-plate warp that carries the `source` points of the picture to the `target` points."""
    height, width = shape[:2]
    steps = (np.arange(_GRID) + 0.5) / _GRID
    grid = np.stack(np.meshgrid(steps * width - 0.5, steps * height - 0.5), axis=-1).reshape(-1, 2)
    spline = RBFInterpolator(target[:, :2], source[:, :2], smoothing=20.0)
    coarse = spline(grid).reshape(_GRID, _GRID, 2).astype(np.float32)
    lookup = cv2.resize(coarse, (width, height), interpolation=cv2.INTER_LINEAR)
    return cv2.remap(picture, lookup[..., 0], lookup[..., 1], cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)


def fit_onto(donor: Portrait, target: Portrait, keep_shape: float = 0.0) -> Picture:
    """The donor's face in the target's pose. `keep_shape` is the share of its own proportions that it keeps."""
    shrink = target.region.side / donor.region.side
    if shrink < 0.8:
        donor = donor.scaled(shrink)
    source, goal = donor.landmarks[KEY_POINTS, :2], target.landmarks[KEY_POINTS, :2]
    weight = np.full((len(goal), 1), keep_shape)
    weight[: len(OVAL)] = 0
    return warp_points(donor.picture, source, goal + weight * (_aligned(source, goal) - goal), target.picture.shape)


def with_expression(face: Portrait, other: Portrait, strength: float) -> Picture:
    """The face's own pixels, with its features moved towards where the other's are."""
    source = face.landmarks[KEY_POINTS, :2]
    goal = source + strength * (_aligned(other.landmarks[KEY_POINTS, :2], source) - source)
    return warp_points(face.picture, source, goal, face.picture.shape)


def _aligned(points: Floats, onto: Floats) -> Floats:
    padded = np.column_stack([points, np.ones(len(points))])
    return np.asarray(padded @ np.linalg.lstsq(padded, onto, rcond=None)[0])


def smooth_noise(rng: Generator, shape: tuple[int, ...], cells: int, channels: int = 1) -> Floats:
    """Unit noise that varies `cells` times across the picture, as height x width x channels."""
    coarse = rng.standard_normal((cells, cells, channels), np.float32)
    return np.atleast_3d(cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC))


def wobble(rng: Generator, picture: Picture, reach: float, cells: int = 6) -> Picture:
    height, width = picture.shape[:2]
    shift = smooth_noise(rng, picture.shape, cells, 2) * np.float32(reach)
    xs, ys = np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32))
    return cv2.remap(picture, xs + shift[..., 0], ys + shift[..., 1], cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)


def hull_mask(portrait: Portrait, points: list[int], scale: float = 1.0) -> Floats:
    outline = portrait.landmarks[points, :2]
    centre = outline.mean(axis=0)
    hull = cv2.convexHull(np.round(centre + (outline - centre) * scale).astype(np.int32))
    return np.asarray(cv2.fillConvexPoly(np.zeros(portrait.picture.shape[:2], np.float32), hull, 1.0))


def soft_mask(rng: Generator, portrait: Portrait, points: list[int]) -> Floats:
    side = portrait.region.side
    mask = wobble(rng, hull_mask(portrait, points, rng.uniform(0.86, 1.02)), side * rng.uniform(0, 0.02))
    feather = side * np.exp(rng.uniform(np.log(0.006), np.log(0.05)))
    return np.asarray(np.clip(cv2.GaussianBlur(mask, (0, 0), feather), 0, 1))
