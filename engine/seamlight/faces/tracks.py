"""Linking detections into tracks. Breaking one person's track is harmless; joining two people's is not."""

import math
from bisect import bisect, bisect_left, insort
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
lazy from scipy.optimize import linear_sum_assignment

from seamlight.core.arrays import Floats
from seamlight.faces.records import Cut, Detection, Region
lazy from seamlight.faces.likeness import hellinger

_LONGEST_GAP = 3.0  # seconds
# One person stays within about 0.25 over a second. Two people before one backdrop are seldom under 0.32.
_CLEARLY_ALIKE = 0.25
_MOST_UNLIKE = (0.30, 0.38)  # at once, and after a second

_Costs = dict[tuple[int, int], float]  # by detection and track, for the pairs that could be one face


class _Position(NamedTuple):
    frame: int
    time: float
    region: Region


class Tracker:
    """Takes frames in any order, so that a later, denser pass joins the tracks of the first."""

    def __init__(self, cuts: Iterable[Cut] = (), greedy: bool = False) -> None:
        """`greedy` pairs detections with tracks as the first edition of the rules did."""
        self.cuts = list(cuts)
        self._assign = _greedy_assignment if greedy else _optimal_assignment
        self._tracks: dict[int, list[_Position]] = defaultdict(list)
        self._appearances: dict[int, tuple[float, Floats]] = {}
        self._by_period: dict[int, set[int]] = defaultdict(set)

    def place(self, track: int, frame: int, time: float, region: Region) -> None:
        insort(self._tracks[track], _Position(frame, time, region))
        self._by_period[int(time // _LONGEST_GAP)].add(track)

    def regions_near(self, frame: int, time: float, within: float) -> list[Region]:
        return [each.region for each in self._nearest(frame, time).values() if abs(each.time - time) <= within]

    def link(self, frame: int, time: float, detections: Sequence[Detection]) -> list[int]:
        """The track of each detection, counting from 1."""
        costs = {
            (index, track): cost
            for track, position in self._nearest(frame, time).items()
            for index, detection in enumerate(detections)
            if (cost := self._cost(track, position, time, detection)) is not None
        }
        chosen = self._assign(costs)
        for index, detection in enumerate(detections):
            track = chosen.setdefault(index, len(self._tracks) + 1)
            self.place(track, frame, time, detection.region)
            self._appearances[track] = time, detection.appearance
        return [chosen[index] for index in range(len(detections))]

    def _nearest(self, frame: int, time: float) -> dict[int, _Position]:
        """For each track that this frame could belong to, its closest position in time."""
        period = int(time // _LONGEST_GAP)
        nearest = {}
        for track in sorted(self._by_period[period - 1] | self._by_period[period] | self._by_period[period + 1]):
            positions = self._tracks[track]
            after = bisect(positions, frame, key=lambda each: each.frame)
            position = min(positions[max(0, after - 1) : after + 1], key=lambda each: abs(each.time - time))
            span = min(frame, positions[0].frame), max(frame, positions[-1].frame)
            if abs(position.time - time) <= _LONGEST_GAP and not self._holds_cut(*span):
                nearest[track] = position
        return nearest

    def may_be_cut(self, first: int, last: int) -> bool:
        """Whether the frames among which a cut is known to lie reach into this span."""
        following = bisect(self.cuts, first, key=lambda cut: cut.after)
        return following < len(self.cuts) and self.cuts[following].before < last

    def _holds_cut(self, first: int, last: int) -> bool:
        following = bisect_left(self.cuts, first, key=lambda cut: cut.before)
        return following < len(self.cuts) and self.cuts[following].after <= last

    def _cost(self, track: int, position: _Position, time: float, detection: Detection) -> float | None:
        elapsed = min(abs(time - position.time), 1.0)
        moved = position.region.distance(detection.region) / (0.5 + 0.7 * elapsed)
        grew = abs(math.log(detection.region.side / position.region.side)) / (0.3 + 0.3 * elapsed)
        if moved > 2.5 or grew > 1:
            return None
        unlike = _CLEARLY_ALIKE
        if track in self._appearances and abs(self._appearances[track][0] - time) <= _LONGEST_GAP:
            unlike = hellinger(self._appearances[track][1], detection.appearance)
        if unlike > np.interp(elapsed, (0, 1), _MOST_UNLIKE) or (moved > 1 and unlike >= _CLEARLY_ALIKE):
            return None
        return moved + grew / 2 + 8 * unlike + abs(time - position.time)


def _optimal_assignment(costs: _Costs) -> dict[int, int]:
    """The track for each detection that gets one. Affinities are summed, so two poor links never oust a good one."""
    detections, tracks = (sorted({pair[side] for pair in costs}) for side in (0, 1))
    if len(detections) == len(tracks) == len(costs):  # no rivals, so no need to wait for SciPy to load
        return dict(costs.keys())
    affinities = np.exp(-np.array([[costs.get((index, track), np.inf) for track in tracks] for index in detections]))
    pairs = zip(*linear_sum_assignment(affinities, maximize=True), strict=True)
    return {detections[row]: tracks[column] for row, column in pairs if affinities[row, column]}


def _greedy_assignment(costs: _Costs) -> dict[int, int]:
    chosen: dict[int, int] = {}
    for index, track in sorted(costs, key=lambda pair: (costs[pair], pair[::-1])):
        if index not in chosen and track not in chosen.values():
            chosen[index] = track
    return chosen
