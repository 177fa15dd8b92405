"""Aligning two files in space and time."""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from seamlight.comparison import geometry
from seamlight.comparison.placing import place
from seamlight.comparison.records import Alignment, Segment
from seamlight.comparison.skim import LEAST_SAMPLES, Skim
from seamlight.comparison.timing import Overlap, Timing, best_timing, by_movement
from seamlight.core.arrays import Floats, Indices, nearest
from seamlight.media.held import Reader

SAME_PICTURE = 0.5  # the most mismatch
_LEAST_MOVEMENT, _SAME_MOVEMENT = 0.02, 0.4  # an energy, and a correlation
_MOVEMENT_SECONDS, _MOST_MOVEMENTS = 0.2, 100
_REFINING_PIXELS, _REFINING_PAIRS = 800, 3


class Aligned(NamedTuple):
    alignment: Alignment
    samples: Indices  # frames of the questioned file
    partners: Indices  # the reference's frame for each, or -1
    same_movement: bool | None


def align(questioned: Skim, reference: Skim, readers: tuple[Reader, Reader]) -> Aligned | None:
    """None where the two are unrelated."""
    transform = place(questioned, reference)
    if transform is None:
        return None
    samples = np.array([*questioned.samples])
    times = questioned.times[samples]
    # Better timing gives better geometry, and the other way round.
    for last in (False, True):
        if not (overlap := Overlap(questioned, reference, transform)).usable:
            return None
        timing = best_timing(times, overlap.mismatches(samples), questioned, reference)
        timing = by_movement(timing, samples, times, overlap, reference) if reference.moves else timing
        matched = ~np.isnan(timing.offsets) & (timing.mismatches < SAME_PICTURE + 0.2 * (not last))
        matched &= questioned.sound[samples] & reference.sound[timing.frames]
        if not matched.any():
            return None
        if not last:
            transform = _refine(transform, overlap, reference, readers, samples[matched], timing.frames[matched])
    (a, b, c), (d, e, f) = transform[:2].round(6).tolist()
    segments = _segments(times, timing, matched, readers[0].source.facts.duration)
    alignment = Alignment(((a, b, c), (d, e, f)), overlap.area, segments, round(timing.speed, 6))
    movement = _same_movement(
        overlap, (questioned, reference), timing.speed, (samples[matched], timing.frames[matched])
    )
    return Aligned(alignment, samples, np.where(matched, timing.frames, -1), movement)


def _refine(
    transform: Floats, overlap: Overlap, reference: Skim, readers: tuple[Reader, Reader], ours: Indices, theirs: Indices
) -> Floats:
    pairs, area = [], overlap.area
    size = geometry.fitted(area, min(max(area[2:]), _REFINING_PIXELS))
    # From the first few seconds only, since each jump in a long video costs a run of decoding.
    for position in np.unique(np.linspace(0, min(len(ours), LEAST_SAMPLES) - 1, _REFINING_PAIRS).astype(int)):
        first, second = _grey(readers[0], int(ours[position])), _grey(readers[1], int(theirs[position]))
        pairs.append((geometry.View(geometry.warp(first, np.eye(3), area, size), area), second))
    return geometry.refined(geometry.refined(transform, pairs, reference.content), pairs, reference.content)


def _grey(reader: Reader, frame: int) -> geometry.View:
    whole = geometry.whole_of(reader.source.facts)
    size = geometry.fitted(whole, min(max(whole), 2 * _REFINING_PIXELS))
    return geometry.View(reader.frame(frame).grey(size), whole)


def _segments(times: Floats, timing: Timing, matched: Indices, duration: float) -> tuple[Segment, ...]:
    edges = np.r_[0, (times[:-1] + times[1:]) / 2, duration].round(6).tolist()
    segments = []
    for offset, run in groupby(range(len(times)), lambda each: timing.offsets[each] if matched[each] else None):
        if offset is not None:
            members = list(run)
            segments.append(Segment(edges[members[0]], edges[members[-1] + 1], round(float(offset), 6)))
    return tuple(segments)


def _same_movement(
    overlap: Overlap, skims: tuple[Skim, Skim], speed: float, frames: tuple[Indices, Indices]
) -> bool | None:
    """Two moments before one camera look alike too, and may drift alike. Only copies also accelerate alike."""
    if not (skims[0].moves and skims[1].moves):
        return None
    accelerations, every = [], 1 + len(frames[0]) // _MOST_MOVEMENTS
    for skim, vectors, chosen, pace in zip(
        skims, (overlap.questioned, overlap.reference), frames, (1, speed), strict=True
    ):
        before, now, after = (
            vectors(nearest(skim.times, skim.times[chosen[::every]] + side * pace * _MOVEMENT_SECONDS))
            for side in (-1, 0, 1)
        )
        accelerations.append(before - 2 * now + after)
    first, second = accelerations
    energies = np.square(first).sum(), np.square(second).sum()
    if min(energies) < _LEAST_MOVEMENT * len(first):
        return None
    return bool((first * second).sum() > _SAME_MOVEMENT * np.sqrt(np.prod(energies)))
