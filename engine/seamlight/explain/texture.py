"""The map of fine texture: the finest wavelet detail, where an edge is given the level of what lies beside it."""

from collections.abc import Iterable

import cv2
import numpy as np

from seamlight.core.arrays import Floats, Picture
from seamlight.faces.geometry import crop_transform
from seamlight.faces.records import Region
from seamlight.faces.texture import fine_texture

LEAST, MOST = 0.125, 8.0  # grey levels at the two ends of the colour scale, which is logarithmic
_SPREAD, _WIDE_SPREAD = 1.5, 4.0  # pixels, at half size
_WIDE_SHARE = 0.05


def texture_map(picture: Picture, gain: float = 1.0) -> Floats:
    """The size of the picture, on a fixed 0..1 scale."""
    return _scaled(_weighted(picture), gain)


def averaged_texture(
    faces: Iterable[tuple[Picture, Region]], region: Region, size: tuple[int, ...], gain: float
) -> Floats:
    """Each face's map is moved onto `region` in a picture of this size. Noise averages out; what stays put remains."""
    total, pixels = np.zeros((size[1], size[0], 2), np.float32), round(region.side)
    back = np.linalg.inv(np.vstack([crop_transform(region, pixels, 1), (0, 0, 1)]))
    for picture, own in faces:
        onto = back @ np.vstack([crop_transform(own, pixels, 1), (0, 0, 1)])
        total += cv2.warpAffine(_weighted(picture), onto[:2], size)
    return _scaled(total, gain)


def _weighted(picture: Picture) -> Floats:
    """The weighted detail and the weight, which add up over pixels and over frames alike."""
    detail, weight = fine_texture(picture)
    near, wide = (cv2.GaussianBlur(np.dstack([detail * weight, weight]), (0, 0), s) for s in (_SPREAD, _WIDE_SPREAD))
    both = near + _WIDE_SHARE * wide  # where there is nothing but edges, the skin further off stands in
    return cv2.resize(both, None, fx=2, fy=2)[: picture.shape[0], : picture.shape[1]]


def _scaled(weighted: Floats, gain: float) -> Floats:
    level = gain * weighted[..., 0] / (weighted[..., 1] + 1e-12)
    return np.log(level.clip(LEAST, MOST) / LEAST) / np.log(MOST / LEAST, dtype=np.float32)
