"""Confirming a detection: with the mesh, and with the detector from close up."""

import math

from seamlight.core.arrays import Picture
from seamlight.faces.finder import Face
from seamlight.faces.networks import FaceNetworks
from seamlight.faces.records import Region
from seamlight.faces.tiles import square_around

# A weaker detection must be repeated from close up: the mesh alone will find a face in almost anything.
LIKELY = 0.55
SAME_FACE = 0.45  # face heights between centres
_SETTLED = 0.06


def fit_mesh(networks: FaceNetworks, picture: Picture, near: Region) -> Face | None:
    """Refit until the mesh stops moving, so that the crop hardly depends on where the search began."""
    for _ in range(4):
        face = networks.mesh(picture, near)
        if face is None or face.region.distance(near) + abs(math.log(face.region.side / near.side)) < _SETTLED:
            break
        near = face.region
    return face


def detect_close_up(networks: FaceNetworks, picture: Picture, region: Region, angle: float = 0.0) -> Region | None:
    """The detector's own box for a face at `region` that is tilted by about `angle`, if it finds one likely."""
    found = networks.detect(picture, *square_around(region.x, region.y, region.side * 4), angle)
    return next((box for box, certainty in found if certainty >= LIKELY and box.distance(region) < SAME_FACE), None)
