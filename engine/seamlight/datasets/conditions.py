"""Conditions of filming in which a genuine face looks forged."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from seamlight.core.arrays import Picture
from seamlight.datasets.portraits import Portrait
from seamlight.datasets.warps import smooth_noise

Condition = Callable[[Generator, Portrait], Picture]


def grain(rng: Generator, face: Portrait) -> Picture:
    """Old film, or a camera in poor light: soft under heavy grain, and often grey."""
    picture = face.picture
    if rng.random() < 0.5:
        picture = cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    soft = cv2.GaussianBlur(picture, (0, 0), face.region.side * rng.uniform(0.002, 0.009))
    noise = rng.standard_normal((*picture.shape[:2], 3 if rng.random() < 0.2 else 1), np.float32)
    noise = np.atleast_3d(cv2.GaussianBlur(noise, (0, 0), rng.uniform(0.1, 0.9)))
    return np.asarray(np.clip(soft + noise * (rng.uniform(2, 10) / noise.std()) + 0.5, 0, 255).astype(np.uint8))


def coloured_light(rng: Generator, face: Portrait) -> Picture:
    """A stage, a screen or a neon sign: patches of colour, much like those of a badly matched swap."""
    light = np.exp(smooth_noise(rng, face.picture.shape, int(rng.integers(2, 9)), 3) * rng.uniform(0.1, 0.3))
    return np.asarray(np.clip(face.picture * light, 0, 255).astype(np.uint8))


CONDITIONS: dict[str, Condition] = {condition.__name__: condition for condition in (grain, coloured_light)}
