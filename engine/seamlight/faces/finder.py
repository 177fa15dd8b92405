"""The interface to face finding. Nothing outside this package depends on which networks are behind it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Protocol

from seamlight.core.arrays import Floats, Picture
from seamlight.faces.records import Region
from seamlight.faces.tiles import TileMemory


class Search(IntEnum):
    """How hard to search for faces that are not being followed already."""

    NONE = 0
    WHOLE_PICTURE = 1
    TILES = 2


@dataclass(frozen=True, slots=True)
class Face:
    region: Region
    landmarks: Floats | None  # indexed as in `mesh`; None where the face is turned away or covered too far
    presence: float = 0.0  # the landmark network's log-odds that it was shown a face


class FaceFinder(Protocol):
    def find(
        self,
        picture: Picture,
        known: Sequence[Region] = (),
        search: Search = Search.TILES,
        memory: TileMemory | None = None,
    ) -> list[Face]:
        """Faces from left to right. `known` gives where faces were in a nearby frame."""

    def landmarks(self, picture: Picture, region: Region) -> Floats | None:
        """Those of a face that is known to be at `region`, in a single look."""
