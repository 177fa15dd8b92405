"""Ordinary things that happen to a genuine picture without forging it."""

from functools import partial

import cv2
import numpy as np
from PIL import Image

from seamlight.datasets.degradations import h264, jpeg


def shrunk(picture, side):
    return cv2.resize(picture, None, None, *[side / max(picture.shape)] * 2, cv2.INTER_AREA)


def as_bytes(layer):
    return np.clip(layer, 0, 255).astype(np.uint8)


def sepia(picture):
    ys, xs = np.indices(picture.shape[:2]) / np.reshape(picture.shape[:2], (2, 1, 1)) - 0.5
    return as_bytes((picture.mean(axis=2) * (1 - 1.4 * (xs**2 + ys**2)))[..., None] * (1.15, 0.95, 0.7) + 15)


def sharpened(picture):
    return cv2.addWeighted(picture, 2.5, cv2.GaussianBlur(picture, (0, 0), 2), -1.5, 0)


def denoised(picture):
    return cv2.fastNlMeansDenoisingColored(picture, None, 6, 6, 5, 11)


def filmed_off_a_screen(picture):
    height, width = picture.shape[:2]
    corners = np.float32([[0, 0], [width, 0], [width, height], [0, height]])
    view = cv2.getPerspectiveTransform(corners, corners + np.float32([[8, 4], [-3, 10], [-6, -9], [2, -2]]))
    ys, xs = np.indices((height, width))
    banded = picture * (0.9 + 0.1 * np.sin(1.7 * ys + 0.35 * xs))[..., None] * (0.9, 0.97, 1.1) + 12
    return jpeg(cv2.warpPerspective(as_bytes(banded), view, (width, height), borderMode=cv2.BORDER_REFLECT), 80)


def interlaced(picture):
    combed = picture.copy()
    combed[::2] = np.roll(picture, 3, axis=1)[::2]
    return combed


def through_a_wide_lens(picture):
    height, width = picture.shape[:2]
    camera = np.array([[width, 0, width / 2], [0, width, height / 2], [0, 0, 1]])
    return cv2.undistort(picture, camera, np.array([0.9, 0, 0, 0]))


def watermarked(picture):
    grid = picture.copy()
    for start in range(-len(picture), picture.shape[1], 45):
        cv2.line(grid, (start, 0), (start + len(picture), len(picture)), (255, 255, 255), 3, cv2.LINE_AA)
    return cv2.addWeighted(grid, 0.35, picture, 0.65, 0)


def newsprint(picture):
    dots = Image.fromarray(picture).convert("L").resize((2 * picture.shape[1], 2 * len(picture))).convert("1")
    return np.asarray(dots.convert("RGB").reduce(2))


def in_a_round_frame(picture):
    """As a profile picture is shown."""
    height, width = picture.shape[:2]
    centre, outside = (width // 2, height // 2), np.full_like(picture, 255)
    return cv2.add(picture, cv2.circle(outside, centre, min(centre), (0, 0, 0), -1, cv2.LINE_AA))


DEGRADATIONS = {
    "as they are": np.asarray,
    "H.264, quantiser 28": partial(h264, quantiser=28),
    "H.264, quantiser 40": partial(h264, quantiser=40),
    "JPEG, quality 30": partial(jpeg, quality=30),
    "128 px, JPEG quality 70": lambda picture: jpeg(shrunk(picture, 128), 70),
    "64 px": partial(shrunk, side=64),
    "a quarter as bright, JPEG quality 80": lambda picture: jpeg(picture // 4, 80),
}
NEVER_TRAINED_ON = {
    each.__name__.replace("_", " "): each
    for each in (
        sepia,
        sharpened,
        denoised,
        filmed_off_a_screen,
        interlaced,
        through_a_wide_lens,
        watermarked,
        newsprint,
        in_a_round_frame,
    )
}
