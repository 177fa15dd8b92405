"""Which frame of the reference goes with each sampled frame of the questioned file."""

from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
from scipy.ndimage import minimum_filter1d

from seamlight.comparison.geometry import bounds, covered, detail, warp
from seamlight.comparison.skim import Skim
from seamlight.core.arrays import Floats, Indices, Picture, nearest
from seamlight.runtime.worker import heartbeat

# Costs are logarithms of the mismatch, so these hold for good copies and poor ones alike.
_CUT, _WORSE_SEGMENT = 3.0, 0.7
_OUTSIDE = 0.35, 1.0  # above the sample's own best match, and above the file's good matches
_LEAST_MISMATCH = 0.002
_LEAST_PIXELS = 100
_BLOCK = 256
_MOST_SHIFT, _MOST_POLISHING = 6, 40  # frames, and samples


class Overlap:
    """Thumbnails of both files as unit vectors, over the area that they share."""

    def __init__(self, questioned: Skim, reference: Skim, transform: Floats) -> None:
        self._questioned, self._reference, self._back = questioned, reference, np.linalg.inv(transform)
        self._size = reference.thumbnails.shape[:0:-1]
        self._mask = covered(questioned.content, self._back, reference.whole, self._size, 2)
        self._mask &= covered(reference.content, np.eye(3), reference.whole, self._size, 2)
        self.area = bounds(self._back, reference.content, questioned.content)
        self.usable = bool(self._mask.sum() >= _LEAST_PIXELS and min(self.area[2:]) >= 16)

    def questioned(self, frames: Indices) -> Floats:
        views = map(self._questioned.view, frames)
        return self._vectors([warp(view, self._back, self._reference.whole, self._size) for view in views])

    def reference(self, frames: Indices) -> Floats:
        return self._vectors([self._reference.view(frame).pixels for frame in frames])

    def mismatches(self, frames: Indices) -> Floats:
        """One less the correlation of each of these questioned frames with every frame of the reference."""
        ours, count = self.questioned(frames), len(self._reference.times)
        table = np.empty((len(frames), count), np.float16)
        for first in range(0, count, _BLOCK):
            heartbeat()
            table[:, first : first + _BLOCK] = 1 - ours @ self.reference(np.arange(count)[first : first + _BLOCK]).T
        return table

    def _vectors(self, pictures: list[Picture]) -> Floats:
        rows = np.array([detail(picture)[self._mask] for picture in pictures])
        return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6)


@dataclass(frozen=True)
class Timing:
    """For each sample. Those that the reference lacks have a NaN offset."""

    speed: float
    offsets: Floats
    frames: Indices
    mismatches: Floats
    cost: float


def speeds(questioned: Skim, reference: Skim) -> list[float]:
    """Another frame rate comes of dropping or repeating frames, or of playing the same ones faster."""
    if not reference.moves:
        return [0.0]
    ratio = reference.step / questioned.step
    return [1.0, ratio] if questioned.moves and 0.0005 < abs(ratio - 1) < 1.5 else [1.0]


def best_timing(times: Floats, table: Floats, questioned: Skim, reference: Skim) -> Timing:
    first, *others = (_timing(times, table, reference, speed) for speed in speeds(questioned, reference))
    return next((other for other in others if other.cost < first.cost - _CUT / 2), first)


def by_movement(timing: Timing, samples: Indices, times: Floats, overlap: Overlap, reference: Skim) -> Timing:
    """Where little moves, a slight error in the framing outweighs the movement. So this ignores what stays constant."""
    offsets, frames = timing.offsets.copy(), timing.frames.copy()
    for offset in set(offsets[~np.isnan(offsets)]):
        members = np.flatnonzero(timing.offsets == offset)
        used = members[:: 1 + len(members) // _MOST_POLISHING]
        ours, steps = overlap.questioned(samples[used]), {}
        for shift in range(-_MOST_SHIFT, _MOST_SHIFT + 1):
            moments = timing.speed * times[used] + offset + shift * reference.step
            residuals = ours - overlap.reference(nearest(reference.times, moments))
            residuals[~_within(moments, reference, 0.75)] = np.nan
            steps[shift] = np.square(np.diff(residuals, axis=0)).sum(axis=1)
        ratios = {
            shift: each[both].sum() / (steps[0][both].sum() + 1e-9)
            for shift, each in steps.items()
            if (both := ~np.isnan(each + steps[0])).sum() >= max(3, 0.6 * len(used))
        }
        if ratios and ratios[shift := min(ratios, key=ratios.__getitem__)] < 0.95:
            moments = timing.speed * times[members] + offset + shift * reference.step
            offsets[members] = np.where(_within(moments, reference, 0.75), offset + shift * reference.step, np.nan)
            frames[members] = nearest(reference.times, moments)
    return replace(timing, offsets=offsets, frames=frames)


def _timing(times: Floats, table: Floats, reference: Skim, speed: float) -> Timing:
    step, end, rows = reference.step, reference.times[-1], np.arange(len(times))
    if not reference.moves:
        return Timing(speed, np.zeros(len(times)), np.zeros(len(times), int), table[:, 0].astype(float), 0)
    candidates = step * np.arange(np.floor(-speed * times[-1] / step), end / step + 1)
    path, cost = _cheapest_path(speed * times, table, reference, candidates)
    offsets, frames = np.full(len(times), np.nan), np.zeros(len(times), int)
    levels = {}
    for state, run in groupby(rows, path.__getitem__):
        members = np.array(list(run))
        # The path allows a frame either way, as a change of frame rate needs. The closest frames say where exactly.
        around = nearest(reference.times, speed * times[members] + candidates[state])[:, None] + np.arange(-2, 3)
        around = around.clip(0, len(reference.times) - 1)
        frames[members] = around[np.arange(len(members)), table[members[:, None], around].argmin(1)]
        if (inside := members[_within(speed * times[members] + candidates[state], reference, 1.5)]).size:
            offset = np.median(reference.times[frames[inside]] - speed * times[inside])
            if (inside := members[_within(speed * times[members] + offset, reference, 0.75)]).size:
                offsets[inside] = offset
                levels[tuple(inside)] = np.median(_cost(table[inside, frames[inside]]))
    for segment, level in levels.items():
        # Footage that the reference lacks would otherwise be set against whatever looks most like it.
        if level > min(levels.values()) + _WORSE_SEGMENT:
            offsets[list(segment)] = np.nan
    return Timing(speed, offsets, frames, table[rows, frames].astype(float), cost)


def _cheapest_path(times: Floats, table: Floats, reference: Skim, offsets: Floats) -> tuple[Indices, float]:
    """Viterbi's algorithm over the offsets, where changing the offset is a cut."""
    total, steps, own_best = np.zeros(len(offsets)), [], _cost(table.min(1))
    absences = np.maximum(own_best + _OUTSIDE[0], np.percentile(own_best, 20) + _OUTSIDE[1])
    for time, row, absent in zip(times, table, absences, strict=True):
        heartbeat()
        costs, best = _cost(row), int(total.argmin())
        at = nearest(reference.times, time + offsets)
        inside = 0.9 * minimum_filter1d(costs, 3)[at] + 0.1 * costs[at]
        steps.append((np.packbits(total > total[best] + _CUT), best))
        total = np.minimum(total, total[best] + _CUT)
        total += np.where(_within(time + offsets, reference, 0.75), inside, absent)
    path = [int(total.argmin())]
    for cut, best in steps[:0:-1]:
        path.append(best if np.unpackbits(cut)[path[-1]] else path[-1])
    return np.array(path[::-1]), float(total.min())


def _within(moments: Floats, reference: Skim, frames: float) -> Indices:
    return (moments > -frames * reference.step) & (moments < reference.times[-1] + frames * reference.step)


def _cost(mismatches: Floats) -> Floats:
    return np.log(mismatches.astype(np.float32).clip(0) + _LEAST_MISMATCH)
