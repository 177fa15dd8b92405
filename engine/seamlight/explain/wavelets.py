"""High-frequency maps: where a picture holds fine detail, and where it lacks it."""

import cv2
import numpy as np
import pywt

from seamlight.core.arrays import Floats, Picture
from seamlight.explain.settings import BANDS, TEXTURE, WaveletSettings
from seamlight.explain.texture import texture_map

FULL_SCALE = 16.0  # the detail, in grey levels, that fills the colour scale at a gain of 1


def detail_map(picture: Picture, settings: WaveletSettings) -> Floats:
    """The one that the settings choose."""
    return (
        texture_map(picture, settings.gain)
        if settings.band == TEXTURE
        else wavelet_maps(picture, settings)[settings.band]
    )


def wavelet_maps(picture: Picture, settings: WaveletSettings) -> dict[str, Floats]:
    """A map for each band, the size of the picture, on a fixed 0..1 scale so that faces can be compared."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32)
    height, width = grey.shape
    step = 2**settings.level
    # A mirrored border keeps the picture's own edge from showing as detail; periodization keeps the maps aligned.
    border = 8 * step
    padded = np.pad(grey, ((border, border + -height % step), (border, border + -width % step)), "symmetric")
    details = pywt.wavedec2(padded, settings.wavelet, "periodization", settings.level)[1]
    bands = [*np.abs(details), np.linalg.norm(details, axis=0)]
    scale = settings.gain / (step * FULL_SCALE)
    return {
        name: np.clip(band * scale, 0, 1).repeat(step, 0).repeat(step, 1)[border:, border:][:height, :width]
        for name, band in zip(BANDS, bands, strict=True)
    }
