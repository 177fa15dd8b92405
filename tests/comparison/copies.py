"""A scene in which a face and a camera move, and edited copies of it."""

from functools import cache

import cv2
import numpy as np

from tests import footage

SIZE = 320, 240


@cache
def backdrop(seed):
    rng = np.random.default_rng(seed)
    return sum(cv2.resize(rng.integers(0, 85, (n, n, 3), np.uint8), (420, 300)) for n in (4, 14, 45))


def shot(index, seed=0, altered=False):
    x, y = 210 + 30 * np.sin(index / 6 + seed), 150 + 8 * np.sin(index / 2.3)
    face = footage.scene((x, y, 100, False), size=(420, 300), backdrop=(0, 0, 0))
    if altered:  # another mouth
        mouth = face[round(y) + 14 : round(y) + 44, round(x) - 22 : round(x) + 22]
        mouth[:] = mouth[::-1].copy()
    inside = np.hypot(*(np.indices((300, 420)) - np.reshape((y, x), (2, 1, 1)))) < 62
    left, top = round(50 + 25 * np.sin(index / 11)), round(30 + 6 * np.cos(index / 4))
    return np.where(inside[..., None], face, backdrop(seed))[top : top + SIZE[1], left : left + SIZE[0]].copy()


def reposted(picture):
    """Cropped, enlarged, mirrored, graded and letterboxed."""
    picture = cv2.resize(picture[16:226, 30:300], (324, 252), interpolation=cv2.INTER_CUBIC)[:, ::-1]
    graded = (255 * (picture / 255) ** 0.8 * (1, 0.95, 0.85)).astype(np.uint8)
    return cv2.copyMakeBorder(graded, 34, 34, 0, 0, cv2.BORDER_CONSTANT)
