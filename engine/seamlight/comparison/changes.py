"""From difference maps to the stretches and regions that differ."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from seamlight.comparison import geometry
from seamlight.comparison.differences import LISTED, difference_map
from seamlight.comparison.pairing import Pair
from seamlight.comparison.records import Change
from seamlight.faces.finder import Search
from seamlight.faces.records import Box, Region
from seamlight.faces.survey import shared_finder

_OUTLINE = 0.6  # of the listed level: how far a region reaches from its peak
_ALONE = 2.0  # times the listed level, for a region in one sample of a video only
_ELSEWHERE = 1.5  # the same outside a face, since the rest of a picture offers many more chances
_TILE_EVERY = 4  # samples, while something goes on differing
_IN_FACE = 0.6  # face heights from its centre


class Spot(NamedTuple):
    """A region that differs in one frame."""

    box: Box
    in_face: bool
    strength: float


class SpotFinder:
    """It follows the faces from one sample to the next, and looks for them only where something differs."""

    def __init__(self) -> None:
        self._faces: list[Region] = []
        self._in_a_row = 0

    def spots(self, pair: Pair) -> list[Spot]:
        strength = difference_map(pair) / LISTED
        if strength.max() < 1:
            self._in_a_row = 0
            return []
        joined = cv2.morphologyEx((strength > _OUTLINE).astype(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
        _, labels = cv2.connectedComponents(joined)
        to_full, zoom = geometry.View(labels, pair.box).edges_to_full, len(pair.valid) / len(labels)
        strong = {label: np.argwhere((labels == label) & (strength >= 1)) for label in np.unique(labels[strength >= 1])}
        places = {label: (points[:, ::-1] + 0.5) * zoom for label, points in strong.items()}
        finder, search = shared_finder(), Search.WHOLE_PICTURE if self._in_a_row % _TILE_EVERY else Search.TILES
        self._in_a_row += 1
        self._faces = [face.region for face in finder.find(pair.questioned, self._faces, Search.NONE)]
        for picture in (pair.questioned, pair.reference):  # a face may have been blotted out
            if all(self._face_at(points) is None for points in places.values()):
                self._faces += [face.region for face in finder.find(picture, (), search)]
        found: dict[object, list[Spot]] = {}
        for label, points in places.items():
            face, own = self._face_at(points), strength * (labels == label)
            # A stark difference has a halo, which is no part of it.
            x, y, width, height = cv2.boundingRect((own > max(_OUTLINE, own.max() / 3)).astype(np.uint8))
            box = geometry.bounds(to_full, Box(x, y, width, height), pair.box)
            spot = Spot(box, face is not None, float(own.max()))
            found.setdefault(face or label, []).append(spot)
        return [max(each, key=_strength)._replace(box=_around(spot.box for spot in each)) for each in found.values()]

    def _face_at(self, points: np.ndarray) -> Region | None:
        """The face in which a good part of these points lie."""
        inside = (f for f in self._faces if (np.hypot(*(points - f[:2]).T) < _IN_FACE * f.side).mean() >= 1 / 3)
        return next(inside, None)


def changes_in(spots: dict[int, list[Spot]], spans: dict[int, tuple[float, float]]) -> tuple[Change, ...]:
    """`spots` has every frame that was compared, in order. A region is followed from each to the next."""
    chains: list[dict[int, Spot]] = []
    open_chains: list[dict[int, Spot]] = []
    for frame, here in spots.items():
        waiting = [chain for chain in open_chains if spans[max(chain)][1] >= spans[frame][0]]
        open_chains = []
        for spot in sorted(here, key=_strength, reverse=True):
            if chain := next((each for each in waiting if _continues(each[max(each)], spot)), {}):
                waiting.remove(chain)
            else:
                chains.append(chain)
            chain[frame] = spot
            open_chains.append(chain)
    changes = []
    for chain in chains:
        frame = max(chain, key=lambda each: chain[each].strength)
        box, (_, in_face, strength) = _around(spot.box for spot in chain.values()), chain[frame]
        if strength >= (_ALONE if len(chain) == 1 < len(spots) else 1 if in_face else _ELSEWHERE):
            changes.append(Change(spans[min(chain)][0], spans[max(chain)][1], box, in_face, frame, round(strength, 2)))
    return tuple(changes)


def _continues(before: Spot, after: Spot) -> bool:
    """A face may move by its own size between samples."""
    first, second = before.box, after.box
    both, slack = _around([first, second]), max(*first[2:], *second[2:]) * before.in_face
    near = both.width <= first.width + second.width + slack and both.height <= first.height + second.height + slack
    return near and before.in_face == after.in_face


def _around(boxes: Iterable[Box]) -> Box:
    corners: Sequence[tuple[int, ...]] = list(
        zip(*((b.x, b.y, b.x + b.width, b.y + b.height) for b in boxes), strict=True)
    )
    left, top = min(corners[0]), min(corners[1])
    return Box(left, top, max(corners[2]) - left, max(corners[3]) - top)


def _strength(spot: Spot) -> float:
    return spot.strength
