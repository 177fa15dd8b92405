"""Whether something hides a face's eyes or mouth. The mesh fits such a face regardless, and its score goes astray."""

import cv2
import numpy as np

from seamlight.core.arrays import Floats, Indices, Picture
from seamlight.faces import mesh
from seamlight.faces.finder import Face
from seamlight.faces.geometry import crop_face, crop_transform, transform_points

_PIXELS = 64
# Median slope of brightness, as a share of the mean over the face. About 1 bare face in 1,000 is under either.
_LEAST_IN_EYES, _LEAST_IN_MOUTH = 0.15, 0.11


def is_covered(picture: Picture, face: Face) -> bool:
    """Eyes and lips have edges where a mask, dark glasses or a sticker is flat. Colour plays no part."""
    assert face.landmarks is not None
    grey = cv2.cvtColor(crop_face(picture, face.region, _PIXELS, 1), cv2.COLOR_RGB2GRAY).astype(np.float32)
    grey = cv2.GaussianBlur(grey, (0, 0), 0.7)
    points = transform_points(face.landmarks, crop_transform(face.region, _PIXELS, 1))
    across, down = (abs(cv2.Sobel(grey, -1, *order)) for order in ((1, 0), (0, 1)))
    slope, oval = np.hypot(across, down), points[mesh.OVAL]
    usual = slope[_inside(0.9 * oval + 0.1 * oval.mean(axis=0))].mean() + 1
    eyes = slope[_inside(points[mesh.EYES[:4]]) | _inside(points[mesh.EYES[4:]])]
    mouth = across[_inside(points[mesh.NOSTRILS_AND_LIPS])]  # a mask's pleats run level, as lips do
    zones = (eyes, _LEAST_IN_EYES), (mouth, _LEAST_IN_MOUTH)
    return any(np.median(zone) + 0.5 < least * usual for zone, least in zones)


def _inside(outline: Floats) -> Indices:
    hull = cv2.convexHull(outline.round().clip(0, _PIXELS - 1).astype(np.int32))
    return cv2.fillConvexPoly(np.zeros((_PIXELS, _PIXELS), np.uint8), hull, 1) > 0
