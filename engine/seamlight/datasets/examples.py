"""From a face to a training crop. One seed gives both faces of a pair the same treatment."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from seamlight.core.arrays import Floats, Picture
from seamlight.datasets import warps
from seamlight.datasets.degradations import h264, jpeg, relight, transmit
from seamlight.datasets.pairs import Pair
from seamlight.datasets.portraits import Portrait
from seamlight.datasets.treatments import TREATMENTS
from seamlight.faces.geometry import crop_face
from seamlight.faces.records import Region


class Example(NamedTuple):
    crop: Picture
    mask: Floats


def treated(seed: int, pair: Pair, treatment: str) -> Pair:
    """Both faces treated alike. A forgery that the treatment would all but hide is left as it is."""
    genuine, forged = (
        Portrait(TREATMENTS[treatment](np.random.default_rng(seed), face), face.landmarks) for face in pair[:2]
    )
    if pair.mask is None:
        return Pair(genuine, forged, None)
    mask = pair.mask * ((genuine.picture != forged.picture) | (pair.genuine.picture == pair.forged.picture)).any(axis=2)
    return Pair(genuine, forged, mask) if mask.sum() > pair.mask.sum() / 2 else pair._replace(genuine=genuine)


def as_filmed(seed: int, face: Portrait, mask: Floats | None, pixels: int, margin: float, motion: float = 0) -> Example:
    """The crop that the detector would get had this face been filmed and shared."""
    rng = np.random.default_rng(seed)
    picture, region = face.picture, face.region
    if mask is None:
        mask = np.zeros(picture.shape[:2], np.float32)
    if rng.random() < 0.08:
        picture, mask = _occlude(rng, picture, mask, region)
    if rng.random() < 0.6:
        picture = relight(rng, picture)
    shrink = min(1.0, rng.uniform(56, 170) / region.side) if rng.random() < 0.3 else 1.0
    if shrink < 1:
        picture, mask = (
            cv2.resize(each, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA) for each in (picture, mask)
        )
    region = Region(region.x * shrink, region.y * shrink, region.side * shrink, region.angle)
    picture = transmit(rng, picture, region if motion and rng.random() < motion else None)
    x, y, side, _ = region = _jittered(rng, region)
    if rng.random() < 0.4:
        # A face at the frame's edge, or a still that was already cropped tightly.
        left, top, right, bottom = (rng.uniform(0.4, 0.6, 4) * side * (-1, -1, 1, 1) + (x, y, x, y)).clip(0).astype(int)
        picture, mask = picture[top:bottom, left:right], mask[top:bottom, left:right]
        region = region._replace(x=x - left, y=y - top)
    return _cropped(rng, picture, mask, region, pixels, margin)


def as_saved(seed: int, face: Portrait, mask: Floats | None, pixels: int, margin: float) -> Example:
    """The crop of a good copy: perhaps relit, and encoded once more with little loss."""
    rng = np.random.default_rng(seed)
    picture = relight(rng, face.picture) if rng.random() < 0.5 else face.picture
    picture = (
        h264(picture, int(rng.integers(16, 27))) if rng.random() < 0.7 else jpeg(picture, int(rng.integers(75, 98)))
    )
    return as_framed(int(rng.integers(1 << 30)), Portrait(picture, face.landmarks), mask, pixels, margin)


def as_framed(seed: int, face: Portrait, mask: Floats | None, pixels: int, margin: float) -> Example:
    """The face's own pixels, only framed a little differently and perhaps mirrored."""
    rng = np.random.default_rng(seed)
    mask = np.zeros(face.picture.shape[:2], np.float32) if mask is None else mask
    return _cropped(rng, face.picture, mask, _jittered(rng, face.region), pixels, margin)


def _jittered(rng: Generator, region: Region) -> Region:
    x, y = np.array([region.x, region.y]) + rng.normal(0, 0.015 * region.side, 2)
    return Region(x, y, region.side * rng.uniform(0.95, 1.06), region.angle + rng.normal(0, 2))


def _cropped(rng: Generator, picture: Picture, mask: Floats, region: Region, pixels: int, margin: float) -> Example:
    crop, mask = crop_face(picture, region, pixels, margin), crop_face(mask, region, pixels, margin).clip(0, 1)
    return Example(crop[:, ::-1], mask[:, ::-1]) if rng.random() < 0.5 else Example(crop, mask)


def _occlude(rng: Generator, picture: Picture, mask: Floats, region: Region) -> tuple[Picture, Floats]:
    """A hand, a microphone or hair in front of the face has an edge too, and is no forgery."""
    direction = rng.uniform(0, 2 * np.pi)
    centre = (region.x, region.y) + region.side * rng.uniform(0.3, 0.55) * np.array(
        [np.cos(direction), np.sin(direction)]
    )
    axes = region.side * rng.uniform((0.15, 0.04), (0.35, 0.16))
    cover = np.zeros(mask.shape, np.float32)
    cv2.ellipse(cover, centre.astype(int), axes.astype(int), np.degrees(direction) + rng.normal(0, 30), 0, 360, 1.0, -1)
    cover = cv2.GaussianBlur(warps.wobble(rng, cover, region.side * 0.02, 10).clip(0, 1), (0, 0), rng.uniform(0.6, 2))
    tone = picture[*(rng.random(2) * picture.shape[:2]).astype(int)] * rng.uniform(0.4, 1.1)
    thing = tone * (1 + 0.12 * warps.smooth_noise(rng, picture.shape, 20))
    covered = picture + cover[..., None] * (thing - picture)
    return np.clip(covered, 0, 255).astype(np.uint8), mask * (1 - cover)
