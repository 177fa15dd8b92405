"""Every face in a picture: follow the known ones with the mesh, then search for the rest."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

from seamlight.core.arrays import Floats, Picture
from seamlight.faces.geometry import region_of
from seamlight.faces.networks import Candidate, FaceNetworks
from seamlight.faces.records import Region
from seamlight.faces.tiles import Square, TileMemory, tiles_of

# A weaker detection must be repeated from close up: the mesh alone will find a face in almost anything.
_LIKELY = 0.55
# A detection that the mesh cannot confirm is kept, unscored, only if the detector is this certain.
_CERTAIN = 0.75
_SAME_FACE = 0.45
_SETTLED = 0.06


class Search(IntEnum):
    """How hard to look for faces that are not being followed already."""

    NONE = 0
    WHOLE_PICTURE = 1
    TILES = 2


@dataclass(frozen=True, slots=True)
class Face:
    region: Region
    landmarks: Floats | None  # None where the face is turned or covered too far for the mesh


class FaceFinder:
    def __init__(self) -> None:
        self._networks = FaceNetworks()

    def find(
        self,
        picture: Picture,
        known: Iterable[Region] = (),
        search: Search = Search.TILES,
        memory: TileMemory | None = None,
    ) -> list[Face]:
        """Faces from left to right. `known` gives where faces were in a nearby frame."""
        faces: list[Face] = []
        for region in known:
            if face := self._fit(picture, region):
                _add(faces, face)
            else:
                search = max(search, Search.WHOLE_PICTURE)
                self._search(picture, [_around(region.x, region.y, region.side * 5)], faces)
        height, width = picture.shape[:2]
        # A face that fills the picture is found only with room around it.
        whole, roomy, *last_resorts = (_around(width / 2, height / 2, max(height, width) * k) for k in (1, 2, 1.4, 3))
        if search is Search.WHOLE_PICTURE:
            self._search(picture, [whole], faces)
        elif search is Search.TILES:
            self._search(
                picture, [whole, roomy, *(memory.changed(picture) if memory else tiles_of(width, height))], faces
            )
            for square in last_resorts:
                if not any(face.landmarks is not None for face in faces):
                    self._search(picture, [square], faces)
        return sorted(faces, key=lambda face: face.region.x)

    def _search(self, picture: Picture, squares: Iterable[Square], faces: list[Face]) -> None:
        found: list[Candidate] = [each for square in squares for each in self._networks.detect(picture, *square)]
        for region, certainty in sorted(found, key=lambda each: -each.certainty):
            if any(face.landmarks is not None and face.region.distance(region) < _SAME_FACE for face in faces):
                continue
            face = self._fit(picture, region)
            if face and face.region.distance(region) < _SAME_FACE:
                if certainty >= _LIKELY or self._seen_close_up(picture, face.region):
                    _add(faces, face)
            elif certainty >= _CERTAIN:
                _add(faces, Face(region, None))

    def _seen_close_up(self, picture: Picture, region: Region) -> bool:
        again = self._networks.detect(picture, *_around(region.x, region.y, region.side * 4))
        return any(each.certainty >= _LIKELY and each.region.distance(region) < _SAME_FACE for each in again)

    def _fit(self, picture: Picture, near: Region) -> Face | None:
        """Refit until the mesh stops moving, so that the crop hardly depends on where the search began."""
        for _ in range(4):
            landmarks = self._networks.landmarks(picture, near)
            if landmarks is None:
                return None
            region = region_of(landmarks)
            moved = region.distance(near) + abs(math.log(region.side / near.side))
            near = region
            if moved < _SETTLED:
                break
        return Face(near, landmarks)


def _add(faces: list[Face], new: Face) -> None:
    for index, face in enumerate(faces):
        if face.region.distance(new.region) < _SAME_FACE:
            if face.landmarks is None and new.landmarks is not None:
                faces[index] = new
            return
    faces.append(new)


def _around(x: float, y: float, side: float) -> Square:
    return x - side / 2, y - side / 2, side
