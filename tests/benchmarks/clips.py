"""Footage to time on. It is made once and kept, in the cache folder."""

from pathlib import Path

import cv2
import numpy as np

from seamlight.storage import cache, staged
from tests import footage

# x264's own defaults for what decides the cost of decoding and seeking: B-frames, CABAC and long groups of pictures.
ORDINARY = {"crf": "23", "preset": "veryfast", "g": "250"}


def talking_head(seconds: int, size: tuple[int, int] = (1920, 1080)) -> Path:
    """One face before a detailed scene, from a camera that never stops moving: the worst case for tiling."""
    path = cache() / "benchmarks" / f"head-{seconds}s-{size[1]}p.mp4"
    if not path.exists():
        rng, (width, height) = np.random.default_rng(0), size
        wide = (width + 400, height + 100)
        scene = sum(cv2.resize(rng.integers(0, 80, (n, 2 * n, 3), np.uint8), wide) for n in (6, 50, 300))
        face = footage.scene((wide[0] / 2, wide[1] / 2, height / 4, False), size=wide, backdrop=(0, 0, 0))
        scene = np.where(face.any(axis=2, keepdims=True), face, scene)
        corners = ((round(200 + 190 * np.sin(n / 50)), round(50 + 45 * np.cos(n / 37))) for n in range(seconds * 30))
        with staged(path) as draft:
            footage.write_video(
                draft, (scene[y : y + height, x : x + width].copy() for x, y in corners), 30, options=ORDINARY
            )
    return path
