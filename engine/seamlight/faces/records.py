"""What the face layer hands on. It imports nothing heavy, so any process can read these."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from seamlight.core.arrays import Floats, Picture
from seamlight.faces.mesh import MOVING_PARTS

# A face's motion is a row of distances: the head's six degrees of freedom, then how far each part moved within the
# head, then how far each moved across the picture.
WITHIN_THE_HEAD = slice(6, 6 + len(MOVING_PARTS))
NO_MOTION = np.zeros(6 + 2 * len(MOVING_PARTS), np.float32)


class Box(NamedTuple):
    """An upright rectangle in the pixels of the picture that a player shows."""

    x: int
    y: int
    width: int
    height: int


class Region(NamedTuple):
    """A square from forehead to chin: its centre, its side, and the eye line's clockwise tilt in degrees."""

    x: float
    y: float
    side: float
    angle: float = 0.0

    def distance(self, other: Region) -> float:
        """How far apart the centres are, in face heights."""
        return math.hypot(self.x - other.x, self.y - other.y) / max(self.side, other.side)


class Decline(StrEnum):
    """Why something was not assessed."""

    NO_FACE = "no_face"
    SMALL = "too_small"
    BLURRED = "too_blurred"
    DARK = "too_dark"
    TURNED = "turned_or_covered"
    CUT_OFF = "cut_off"
    UNFAMILIAR = "unfamiliar"
    DAMAGED = "damaged_frame"
    EXCLUDED = "excluded"


class Cut(NamedTuple):
    """A change of shot, somewhere after frame `before` and no later than frame `after`."""

    before: int
    after: int


class FaceInput(NamedTuple):
    """All that a detector is given of one face in one frame."""

    crop: Picture
    motion: Floats = NO_MOTION


@dataclass(frozen=True, slots=True)
class Detection:
    """One face in one frame."""

    box: Box
    region: Region
    declined: Decline | None
    input: FaceInput | None  # None where declined
    appearance: Floats  # the colours of face, hair and collar, for telling people apart
    texture: float | None = None  # see `texture.texture_level`


@dataclass(frozen=True, slots=True)
class Survey:
    """Every face in one frame, and what was passed on the way to it."""

    frame: int
    detections: tuple[Detection, ...]
    cuts: tuple[Cut, ...]
    decoded: int
    damaged: bool
    paletted: bool = False  # it has a face to score, and only the colours of a GIF
