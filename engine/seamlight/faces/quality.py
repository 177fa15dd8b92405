"""Whether a face is fit to be scored. A score on a face that the detector cannot read would be noise."""

import math

import cv2
import numpy as np

from seamlight.core.arrays import Floats, Picture
from seamlight.faces.finder import Face
from seamlight.faces.geometry import crop_face
from seamlight.faces.mesh import CHEEKS
from seamlight.faces.occlusion import is_covered
from seamlight.faces.records import Decline

SMALLEST_FACE = 34  # pixels from forehead to chin
_MOST_TURN = 65  # degrees
_LEAST_INSIDE = 0.7
_DARKEST_HIGHLIGHT = 18
_LEAST_CONTRAST = 6
_LEAST_DETAIL = 0.06
# Compression smears a small face's features away long before it is as soft as that, and then it looks generated.
_SMALL_FACE, _LEAST_DETAIL_IF_SMALL = 60, 0.12
_PROBE_PIXELS = 64


def reason_to_decline(picture: Picture, face: Face, *, if_covered: bool = False) -> Decline | None:
    """Training learns from covered faces, and the first edition of the rules scored them."""
    if face.region.side < SMALLEST_FACE:
        return Decline.SMALL
    if face.landmarks is None:
        return Decline.TURNED
    if yaw(face.landmarks) > _MOST_TURN:
        return Decline.TURNED
    points = face.landmarks[:, :2]
    if ((points >= 0) & (points < picture.shape[1::-1])).all(axis=1).mean() < _LEAST_INSIDE:
        return Decline.CUT_OFF
    grey = cv2.cvtColor(crop_face(picture, face.region, _PROBE_PIXELS, 0.7), cv2.COLOR_RGB2GRAY).astype(np.float32)
    shadow, highlight = np.percentile(grey, (5, 95))
    if highlight < _DARKEST_HIGHLIGHT or highlight - shadow < _LEAST_CONTRAST:
        return Decline.DARK
    least = _LEAST_DETAIL_IF_SMALL if face.region.side < _SMALL_FACE else _LEAST_DETAIL
    if detail(grey) < least:
        return Decline.BLURRED
    return Decline.TURNED if if_covered and is_covered(picture, face) else None


def yaw(landmarks: Floats) -> float:
    """Degrees from facing the camera, to either side."""
    across = landmarks[CHEEKS[1]] - landmarks[CHEEKS[0]]
    return math.degrees(math.atan2(abs(across[2]), math.hypot(across[0], across[1])))


def detail(grey: Picture) -> float:
    """Fine structure as a share of all contrast, so that exposure does not matter."""
    return float((grey - cv2.GaussianBlur(grey, (0, 0), 1.2)).std() / grey.std())
