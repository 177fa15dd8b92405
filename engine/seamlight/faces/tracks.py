"""Linking detections into tracks. Breaking one person's track is harmless; joining two people's is not."""

import math
from bisect import bisect, bisect_left, insort
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from seamlight.core.arrays import Floats
from seamlight.faces.records import Cut, Detection, Region

_LONGEST_GAP = 3.0  # seconds
# One person stays within about 0.25 over a second. Two people before one backdrop are seldom under 0.32.
_CLEARLY_ALIKE = 0.25
_MOST_UNLIKE = (0.30, 0.38)  # at once, and after a second


class _Spot(NamedTuple):
    frame: int
    time: float
    region: Region


class Tracker:
    """Takes frames in any order, so that a later, denser pass joins the tracks of the first."""

    def __init__(self, cuts: Iterable[Cut] = ()) -> None:
        self.cuts = list(cuts)
        self._tracks: dict[int, list[_Spot]] = defaultdict(list)
        self._looks: dict[int, tuple[float, Floats]] = {}
        self._by_period: dict[int, set[int]] = defaultdict(set)

    def place(self, track: int, frame: int, time: float, region: Region) -> None:
        insort(self._tracks[track], _Spot(frame, time, region))
        self._by_period[int(time // _LONGEST_GAP)].add(track)

    def regions_near(self, frame: int, time: float, within: float) -> list[Region]:
        return [spot.region for spot in self._nearest(frame, time).values() if abs(spot.time - time) <= within]

    def link(self, frame: int, time: float, detections: Sequence[Detection]) -> list[int]:
        """The track of each detection, counting from 1. The likeliest pairings are settled first."""
        pairings = sorted(
            (cost, track, index)
            for track, spot in self._nearest(frame, time).items()
            for index, detection in enumerate(detections)
            if (cost := self._cost(track, spot, time, detection)) is not None
        )
        chosen: dict[int, int] = {}
        for _, track, index in pairings:
            if index not in chosen and track not in chosen.values():
                chosen[index] = track
        for index, detection in enumerate(detections):
            track = chosen.setdefault(index, len(self._tracks) + 1)
            self.place(track, frame, time, detection.region)
            self._looks[track] = time, detection.look
        return [chosen[index] for index in range(len(detections))]

    def _nearest(self, frame: int, time: float) -> dict[int, _Spot]:
        """For each track that this frame could belong to, its closest spot in time."""
        period = int(time // _LONGEST_GAP)
        nearest = {}
        for track in sorted(self._by_period[period - 1] | self._by_period[period] | self._by_period[period + 1]):
            spots = self._tracks[track]
            after = bisect(spots, frame, key=lambda spot: spot.frame)
            spot = min(spots[max(0, after - 1) : after + 1], key=lambda spot: abs(spot.time - time))
            span = min(frame, spots[0].frame), max(frame, spots[-1].frame)
            if abs(spot.time - time) <= _LONGEST_GAP and not self._holds_cut(*span):
                nearest[track] = spot
        return nearest

    def _holds_cut(self, first: int, last: int) -> bool:
        following = bisect_left(self.cuts, first, key=lambda cut: cut.before)
        return following < len(self.cuts) and self.cuts[following].after <= last

    def _cost(self, track: int, spot: _Spot, time: float, detection: Detection) -> float | None:
        elapsed = min(abs(time - spot.time), 1.0)
        moved = spot.region.distance(detection.region) / (0.5 + 0.7 * elapsed)
        grew = abs(math.log(detection.region.side / spot.region.side)) / (0.3 + 0.3 * elapsed)
        if moved > 2.5 or grew > 1:
            return None
        unlike = _CLEARLY_ALIKE
        if track in self._looks and abs(self._looks[track][0] - time) <= _LONGEST_GAP:
            unlike = unlikeness(self._looks[track][1], detection.look)
        if unlike > np.interp(elapsed, (0, 1), _MOST_UNLIKE) or (moved > 1 and unlike >= _CLEARLY_ALIKE):
            return None
        return moved + grew / 2 + 8 * unlike + abs(time - spot.time)


def unlikeness(one: Floats, other: Floats) -> float:
    """The Hellinger distance between two looks: 0 for the same colours, 1 for none in common."""
    return math.sqrt(max(0.0, 1 - float(np.dot(one.astype(np.float32), other.astype(np.float32)))))
