"""A face with its surroundings and landmarks: the raw material of training."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from seamlight.core.arrays import Floats, Picture
from seamlight.faces.geometry import crop_face, region_of
from seamlight.faces.records import NO_MOTION, FaceInput, Region
from seamlight.models.card import Crop

_CONTEXT = 1.6
_LARGEST_FACE = 220


@dataclass(frozen=True, slots=True)
class Portrait:
    picture: Picture
    landmarks: Floats
    twin: Picture | None = None  # the same pixels from a more compressed copy of the file, or an autoencoder
    motion: Floats = field(default_factory=NO_MOTION.view)

    @property
    def region(self) -> Region:
        return region_of(self.landmarks)

    def as_input(self, crop: Crop) -> FaceInput:
        return FaceInput(crop_face(self.picture, self.region, crop.pixels, crop.margin), self.motion)

    def scaled(self, factor: float) -> Portrait:
        kernel = cv2.INTER_CUBIC if factor > 1 else cv2.INTER_AREA
        picture = cv2.resize(self.picture, None, fx=factor, fy=factor, interpolation=kernel)
        return Portrait(picture, self.landmarks * np.float32(factor))


def cut_portrait(picture: Picture, landmarks: Floats) -> Portrait:
    """Keeps the original pixels unless the face is larger than any detector's input."""
    region = region_of(landmarks)
    reach = region.side * _CONTEXT / 2
    left, top = max(0, int(region.x - reach)), max(0, int(region.y - reach))
    cut = picture[top : int(region.y + reach), left : int(region.x + reach)].copy()
    portrait = Portrait(cut, landmarks - np.array([left, top, 0], np.float32))
    return portrait.scaled(_LARGEST_FACE / region.side) if region.side > _LARGEST_FACE else portrait
