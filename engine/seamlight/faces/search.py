"""Every face in a picture: follow the known ones with the mesh, search for the rest, then see which way up each is."""

from collections.abc import Iterable, Sequence

from seamlight.core.arrays import Floats, Picture
from seamlight.faces.finder import Face, Search
from seamlight.faces.fitting import LIKELY, SAME_FACE, detect_close_up, fit_mesh
from seamlight.faces.networks import FaceNetworks
from seamlight.faces.orientation import with_rotated_faces, with_rotated_search
from seamlight.faces.records import Region
from seamlight.faces.tiles import Square, TileMemory, square_around, tiles_of

# A detection that the mesh cannot confirm is kept, unscored, only if the detector is this certain.
_CERTAIN = 0.75


class MeshFinder:
    """A `FaceFinder` in which a box detector proposes and the face mesh confirms."""

    def __init__(self, networks: FaceNetworks, any_angle: bool) -> None:
        self._networks, self._any_angle = networks, any_angle

    def find(
        self,
        picture: Picture,
        known: Sequence[Region] = (),
        search: Search = Search.TILES,
        memory: TileMemory | None = None,
    ) -> list[Face]:
        found = _UprightSearch(self._networks, picture)
        for region in known:
            if face := fit_mesh(self._networks, picture, region):
                found.add(face)
            else:
                search = max(search, Search.WHOLE_PICTURE)
                found.search([square_around(region.x, region.y, region.side * 5)])
        height, width = picture.shape[:2]
        # A face that fills the picture is found only with room around it.
        whole, roomy, *last_resorts = (
            square_around(width / 2, height / 2, max(height, width) * k) for k in (1, 2, 1.4, 3)
        )
        if search is Search.WHOLE_PICTURE:
            found.search([whole])
        elif search is Search.TILES:
            found.search([whole, roomy, *(memory.changed(picture) if memory else tiles_of(width, height))])
            for square in last_resorts:
                if not any(face.landmarks is not None for face in found.faces):
                    found.search([square])
        faces = found.faces
        if self._any_angle:
            # While faces are being followed, a new one at an angle waits for the tiles, as a new small one does.
            waits = search is not Search.TILES and 0 < len(known) <= len(faces)
            faces = with_rotated_faces(self._networks, picture, faces, () if waits else found.rejected, waits)
            if search is Search.TILES:
                faces = with_rotated_search(self._networks, picture, faces, roomy)
        return sorted(faces, key=lambda face: face.region.x)

    def landmarks(self, picture: Picture, region: Region) -> Floats | None:
        face = self._networks.mesh(picture, region)
        return face.landmarks if face else None


class _UprightSearch:
    def __init__(self, networks: FaceNetworks, picture: Picture) -> None:
        self._networks, self._picture = networks, picture
        self.faces: list[Face] = []
        self.rejected: list[Face] = []

    def search(self, squares: Iterable[Square]) -> None:
        networks, picture = self._networks, self._picture
        candidates = [each for square in squares for each in networks.detect(picture, *square)]
        for region, certainty in sorted(candidates, key=lambda each: -each.certainty):
            if any(face.landmarks is not None and face.region.distance(region) < SAME_FACE for face in self.faces):
                continue
            face = fit_mesh(networks, picture, region)
            if face and face.region.distance(region) < SAME_FACE:
                if certainty >= LIKELY or detect_close_up(networks, picture, face.region):
                    self.add(face)
                else:
                    self.rejected.append(face)
            elif certainty >= _CERTAIN:
                self.add(Face(region, None))
            else:
                self.rejected.append(Face(region, None))

    def add(self, new: Face) -> None:
        for index, face in enumerate(self.faces):
            if face.region.distance(new.region) < SAME_FACE:
                if face.landmarks is None and new.landmarks is not None:
                    self.faces[index] = new
                return
        self.faces.append(new)
