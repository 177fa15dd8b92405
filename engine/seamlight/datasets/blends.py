"""Forgeries made from genuine faces, each imitating how one family of tools fails.

Self-blending follows Shiohara and Yamasaki, "Detecting Deepfakes with Self-Blended Images".
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from seamlight.core.arrays import Floats, Picture, as_picture
from seamlight.datasets import warps
from seamlight.datasets.degradations import resample, sharpen
from seamlight.datasets.portraits import Portrait
from seamlight.faces import mesh


class Forgery(NamedTuple):
    genuine: Picture  # the fair comparison: whatever was done to the whole picture, without the forgery
    picture: Picture
    mask: Floats  # 0..1: how much of each pixel was replaced


def self_blend(rng: Generator, face: Portrait, donors: Sequence[Portrait]) -> Forgery:
    """Two versions of one picture, one inside the face and one around it. Either may be the softer."""
    region = face.region
    altered = _soften(rng, _recolour(rng, face.picture.astype(np.float32), rng.uniform(0.8, 1.8)), region.side)
    layer = altered
    if rng.random() < 0.4:
        layer, face = face.picture.astype(np.float32), Portrait(as_picture(altered), face.landmarks)
    move = cv2.getRotationMatrix2D((region.x, region.y), rng.normal(0, 1), rng.uniform(0.94, 1.06))
    move[:, 2] += rng.uniform(-1, 1, 2) * region.side * (0.04, 0.025)
    layer = cv2.warpAffine(layer, move, layer.shape[1::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    layer = warps.wobble(rng, layer, region.side * rng.uniform(0, 0.008), 10)
    return _paste(face, layer, _mask(rng, face, mesh.WHOLE_FACE, mesh.BELOW_BROWS, mesh.BELOW_BROWS, mesh.INNER_FACE))


def swap(rng: Generator, face: Portrait, donors: Sequence[Portrait]) -> Forgery:
    """Another person's face, warped to the pose and matched in colour, as graphics-based tools do."""
    mask = _mask(rng, face, mesh.BELOW_BROWS, mesh.BELOW_BROWS, mesh.INNER_FACE, mesh.WHOLE_FACE)
    layer = warps.fit_onto(donors[0], face, rng.uniform(0.2, 1)).astype(np.float32)
    layer = _match_colour(rng, layer, face, mask, relit=0.3)
    if rng.random() < 0.4:
        mask *= 1 - cv2.GaussianBlur(warps.hull_mask(face, mesh.INNER_LIPS), (0, 0), 0.8)
    if rng.random() < 0.2:
        mask *= np.float32(rng.uniform(0.5, 0.9))
    if rng.random() < 0.35:  # or the detector learns that a face sharper than its surroundings is genuine
        face = Portrait(_soften(rng, face.picture, face.region.side), face.landmarks)
    return _paste(face, sharpen(layer, rng.uniform(0, 1)), mask)


def regenerate(rng: Generator, face: Portrait, donors: Sequence[Portrait]) -> Forgery:
    """An average of faces at low resolution: the smooth, generic look of an autoencoder's output."""
    mask = _mask(rng, face, mesh.BELOW_BROWS, mesh.INNER_FACE)
    layer = _smooth_skin(rng, _averaged(rng, face, donors, mask, own=rng.uniform(0.2, 0.85)))
    layer = _soften(rng, layer, face.region.side)
    if rng.random() < 0.4:
        layer = sharpen(layer, rng.uniform(0.5, 1.5), face.region.side / 80)
    return _paste(face, _recolour(rng, layer, rng.uniform(0, 1)), mask)


def reenact(rng: Generator, face: Portrait, donors: Sequence[Portrait]) -> Forgery:
    """The same person as a renderer draws them: waxy skin, features slightly astray, and a borrowed mouth."""
    side, mask = face.region.side, _mask(rng, face, mesh.WHOLE_FACE, mesh.BELOW_BROWS)
    layer = _averaged(rng, face, donors, mask, own=rng.uniform(0.6, 0.9))
    if rng.random() < 0.6:
        lips = warps.hull_mask(face, mesh.INNER_LIPS if rng.random() < 0.6 else mesh.OUTER_LIPS, 1.1)
        borrowed = warps.fit_onto(donors[0], face).astype(np.float32)
        borrowed = _match_colour(rng, borrowed, face, warps.hull_mask(face, mesh.MOUTH))
        layer += cv2.GaussianBlur(lips, (0, 0), side / 120)[..., None] * (borrowed - layer)
    layer = _smooth_skin(rng, warps.wobble(rng, layer, side * rng.uniform(0.004, 0.012), 14))
    layer *= 1 + warps.smooth_noise(rng, layer.shape, 8) * np.float32(rng.uniform(0, 0.04))
    return _paste(face, _recolour(rng, layer, rng.uniform(0.2, 1)), mask)


def lip_sync(rng: Generator, face: Portrait, donors: Sequence[Portrait]) -> Forgery:
    """Only the mouth or the lower face redrawn."""
    side = face.region.side
    mask = _mask(rng, face, mesh.MOUTH, mesh.LOWER_FACE)
    layer = warps.wobble(rng, face.picture, side * rng.uniform(0.002, 0.008), 16).astype(np.float32)
    borrowed = _match_colour(rng, warps.fit_onto(donors[0], face, 0.5).astype(np.float32), face, mask)
    layer += np.float32(rng.uniform(0.3, 1)) * (borrowed - layer)
    if rng.random() < 0.75:
        layer = _soften(rng, _smooth_skin(rng, layer), side)
    return _paste(face, _recolour(rng, layer, rng.uniform(0.2, 1)), mask)


def retexture(rng: Generator, face: Portrait, donors: Sequence[Portrait]) -> Forgery:
    """Skin averaged over frames that do not quite line up, as when a tool draws the face from a stored texture."""
    reach = face.region.side * rng.uniform(0.003, 0.008)
    layer = np.array([warps.wobble(rng, face.picture, reach, 14) for _ in range(4)], np.float32).mean(axis=0)
    return _paste(face, layer, _mask(rng, face, mesh.WHOLE_FACE, mesh.BELOW_BROWS))


def decoded_picture(rng: Generator, face: Portrait, donors: Sequence[Portrait]) -> Forgery:
    """All of it through a diffusion model's autoencoder, as in generated video and animated photographs."""
    assert face.twin is not None
    return Forgery(face.picture, face.twin, np.ones(face.picture.shape[:2], np.float32))


def decoded_face(rng: Generator, face: Portrait, donors: Sequence[Portrait]) -> Forgery:
    assert face.twin is not None
    return _paste(face, face.twin.astype(np.float32), _mask(rng, face, mesh.WHOLE_FACE, mesh.BELOW_BROWS))


def decoded_mouth(rng: Generator, face: Portrait, donors: Sequence[Portrait]) -> Forgery:
    assert face.twin is not None
    return _paste(face, face.twin.astype(np.float32), _mask(rng, face, mesh.LOWER_FACE))


def animated(rng: Generator, face: Portrait, donors: Sequence[Portrait]) -> Forgery:
    """A photograph pulled towards another's expression, and redrawn by a decoder."""
    assert face.twin is not None
    layer = warps.with_expression(Portrait(face.twin, face.landmarks), donors[0], rng.uniform(0.4, 1.2))
    if rng.random() < 0.5:
        layer = as_picture(_smooth_skin(rng, layer))
    # The genuine picture is interpolated too, or that alone would tell the two apart.
    return Forgery(warps.wobble(rng, face.picture, 0.6, 3), layer, np.ones(face.picture.shape[:2], np.float32))


_ON_ANY_FACE = (self_blend, swap, regenerate, reenact, lip_sync, retexture)
_ON_RECONSTRUCTIONS = (decoded_picture, decoded_face, decoded_mouth, animated)
BLENDS: dict[str, Callable[[Generator, Portrait, Sequence[Portrait]], Forgery]] = {
    blend.__name__: blend for blend in (*_ON_ANY_FACE, *_ON_RECONSTRUCTIONS)
}
PLAIN = dict.fromkeys((blend.__name__ for blend in _ON_ANY_FACE), 1.0)  # in equal shares
DECODED = frozenset(blend.__name__ for blend in _ON_RECONSTRUCTIONS)


def _mask(rng: Generator, face: Portrait, *outlines: list[int]) -> Floats:
    return warps.soft_mask(rng, face, outlines[rng.integers(len(outlines))])


def _paste(face: Portrait, layer: Floats, mask: Floats) -> Forgery:
    return Forgery(face.picture, as_picture(face.picture + mask[..., None] * (layer - face.picture)), mask)


def _averaged(rng: Generator, face: Portrait, donors: Sequence[Portrait], mask: Floats, own: float) -> Floats:
    shape = rng.uniform(0, 0.5)
    others = [_match_colour(rng, warps.fit_onto(each, face, shape).astype(np.float32), face, mask) for each in donors]
    return np.asarray(own * face.picture + (1 - own) * np.mean(others, axis=0), np.float32)


def _recolour(rng: Generator, layer: Floats, strength: float) -> Floats:
    grey = cv2.transform(layer, np.full((3, 3), 1 / 3))
    saturation, contrast, brightness = (1 + strength * rng.uniform(-1, 1, 3) * (0.2, 0.12, 0.08)).astype(np.float32)
    level = grey.mean()
    tint = (1 + strength * rng.uniform(-0.05, 0.05, 3)).astype(np.float32)
    return np.asarray(((grey + (layer - grey) * saturation - level) * contrast + level) * brightness * tint)


def _soften(rng: Generator, layer: Floats, side: float) -> Floats:
    """As if drawn by a generator whose output is 45 to 110 pixels across the face."""
    return resample(rng, layer, min(0.75, rng.uniform(45, 110) / side))


def _smooth_skin(rng: Generator, layer: Floats) -> Floats:
    return np.asarray(cv2.bilateralFilter(layer.astype(np.float32), 5, rng.uniform(5, 40), 2))


def _match_colour(rng: Generator, layer: Floats, face: Portrait, mask: Floats, relit: float = 0.6) -> Floats:
    """Either the overall tone or, as seamless cloning does, the local lighting too."""
    target = face.picture.astype(np.float32)
    inside = (mask > 0.5).astype(np.uint8)
    (own_mean, own_spread), (mean, spread) = (
        (value.ravel().astype(np.float32) for value in cv2.meanStdDev(each, mask=inside)) for each in (layer, target)
    )
    layer = (layer - own_mean) * np.clip(spread / (own_spread + 1), 0.4, 1.4) + mean
    if rng.random() < relit:
        reach = face.region.side * rng.uniform(0.04, 0.15)
        window = (int(reach * 2) * 2 + 1,) * 2
        weight = mask[..., None] + np.float32(1e-3)
        layer += cv2.stackBlur((target - layer) * weight, window) / cv2.stackBlur(weight, window)[..., None]
    return np.asarray(layer)
