"""Painting maps. Both scales rise steadily in lightness, so they read the same to the colour-blind and in print."""

import cv2
import numpy as np

from seamlight.core.arrays import Floats, Picture

HEAT, DETAIL = cv2.COLORMAP_INFERNO, cv2.COLORMAP_CIVIDIS


def paint(values: Floats, scale: int) -> Picture:
    return cv2.cvtColor(cv2.applyColorMap((values * 255).astype(np.uint8), scale), cv2.COLOR_BGR2RGB)


def legend(scale: int) -> Picture:
    return paint(np.linspace(0, 1, 256)[None].repeat(8, 0), scale)


def heat_layer(heat: Floats) -> Picture:
    """RGBA that is clear where the map is cold."""
    return np.dstack([paint(heat, HEAT), (np.sqrt(heat) * 255).astype(np.uint8)])


def over_grey(picture: Picture, layer: Picture) -> Picture:
    """Over a grey copy of the face, so that no colour in the figure comes from the skin."""
    grey, opacity = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)[..., None] * 0.85, layer[..., 3:] / 255 * 0.7
    return np.asarray(grey * (1 - opacity) + layer[..., :3] * opacity, np.uint8)
