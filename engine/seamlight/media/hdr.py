"""HDR (ITU-R BT.2100) to standard range. FFmpeg's scaler can do this too, but spends seconds on a look-up table."""

from functools import cache

import cv2
import numpy as np
from av.video.reformatter import ColorTrc

from seamlight.core.arrays import Floats, Picture

TRANSFERS = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)

_WHITE_NITS = 203  # reference white, from ITU-R BT.2408
_BT2020_TO_BT709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])
_KNEE = 0.4  # light below this share of white, where skin lies, is left as it is
_BRIGHTEST = 6.0  # times white
_LEVELS = 65535


def to_standard_range(rgb48: Picture, transfer: int) -> Picture:
    light = cv2.transform(_to_light(transfer).take(rgb48), _BT2020_TO_BT709)
    return _to_display().take(light)


@cache
def _to_light(transfer: int) -> Picture:
    """For each 16-bit code, its light as a 16-bit share of `_BRIGHTEST`."""
    signal = np.linspace(0, 1, _LEVELS + 1)
    nits = _pq(signal) if transfer == ColorTrc.SMPTE2084 else _hlg(signal)
    return np.round(np.clip(nits / _WHITE_NITS / _BRIGHTEST, 0, 1) * _LEVELS).astype(np.uint16)


@cache
def _to_display() -> Picture:
    light = np.linspace(0, _BRIGHTEST, _LEVELS + 1)
    above = np.maximum(light - _KNEE, 0)
    rolled_off = np.minimum(light, _KNEE) + above / (1 + above / (1 - _KNEE))
    return np.round(255 * rolled_off ** (1 / 2.4)).astype(np.uint8)


def _pq(signal: Floats) -> Floats:
    power = signal ** (1 / 78.84375)
    return 10_000 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125)


def _hlg(signal: Floats) -> Floats:
    """As a display of 1,000 nits shows it."""
    scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    return 1000 * scene**1.2
