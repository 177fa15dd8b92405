"""Which frames to score."""

import math
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np

from seamlight.analysis.results import Rules, Sample, Sampling, Settings
from seamlight.core.arrays import Floats, nearest
from seamlight.core.log_odds import to_log_odds, to_score
from seamlight.models.card import Thresholds

_NEIGHBOURHOOD_SECONDS = 3.0
_FEW_SAMPLES = 2
QUICK_GAPS = 4.0, 10.0  # seconds: the least between a quick pass's frames, and the most


def first_pass(times: Floats, sampling: Sampling) -> list[int]:
    """Evenly spaced in time, from the first frame to the last."""
    count = max(sampling.at_least, math.ceil(times[-1] * sampling.per_second) + 2)
    # Damaged timestamps can claim years, so the grid never has many more points than there are frames.
    frames = _nearest(times, np.linspace(0, times[-1], min(count, 64 * len(times))))
    if len(frames) < sampling.at_least:  # a variable rate can crowd most frames into a moment
        frames |= set(np.linspace(0, len(times) - 1, sampling.at_least).round().astype(int).tolist())
    return sorted(frames)


def quick_pass(times: Floats, key_frames: Sequence[int]) -> list[int]:
    """Key frames, which decode by themselves, and other frames only where those lie too far apart."""
    least, most = QUICK_GAPS
    frames = [0]
    for frame in key_frames:
        if times[frame] - times[frames[-1]] >= least:
            frames.append(frame)
    chosen = set(frames)
    # A clip with one key frame gets its last frame too.
    last = len(times) - 1
    ends = [*frames, last] if len(frames) == 1 or times[last] - times[frames[-1]] > most else frames
    for before, after in pairwise(ends):
        gaps = min(math.ceil((times[after] - times[before]) / most), after - before)
        chosen |= _nearest(times, np.linspace(times[before], times[after], gaps + 1))
    return sorted(chosen)


def closer_looks(
    times: Floats, examined: Collection[int], tracks: Mapping[int, Sequence[Sample]], settings: Settings
) -> Iterator[set[int]]:
    """Further passes. `examined` and `tracks` are the caller's own, and take in each pass before the next is chosen."""
    yield around_suspicion(times, sorted(examined), tracks.values(), settings.sampling, settings.thresholds)
    if settings.rules > Rules.FIRST:
        yield around_lone_samples(times, sorted(examined), tracks.values(), settings.sampling, settings.thresholds)


def around_suspicion(
    times: Floats, examined: Sequence[int], tracks: Iterable[Sequence[Sample]], sampling: Sampling, limits: Thresholds
) -> set[int]:
    """More frames on both sides of high scores, except deep inside a stretch, where they would tell nothing new."""
    suspicious = to_score(to_log_odds(limits.upper) - limits.spread / 4)
    position = {frame: index for index, frame in enumerate(examined)}
    gaps: set[int] = set()
    for samples in tracks:
        calm = np.array([sample.time for sample in samples if (sample.score or 0) < suspicious] + [math.inf])
        brief = samples[-1].time - samples[0].time < _NEIGHBOURHOOD_SECONDS < times[-1]
        for sample in samples:
            next_calm = calm[np.searchsorted(calm, sample.time - _NEIGHBOURHOOD_SECONDS)]
            if (sample.score or 0) >= suspicious and (brief or next_calm <= sample.time + _NEIGHBOURHOOD_SECONDS):
                gaps |= {position[sample.frame] - 1, position[sample.frame]}
    return _filled(times, examined, gaps, sampling.dense_per_second)


def around_lone_samples(
    times: Floats, examined: Sequence[int], tracks: Iterable[Sequence[Sample]], sampling: Sampling, limits: Thresholds
) -> set[int]:
    """Frames nearer still, where a track has only one or two high scores. They confirm those or leave them alone."""
    gaps: set[int] = set()
    for samples in tracks:
        high = [bisect_left(examined, sample.frame) for sample in samples if (sample.score or 0) >= limits.upper]
        if len(high) <= _FEW_SAMPLES:
            gaps |= {position - side for position in high for side in (0, 1)}
    return _filled(times, examined, gaps, 2 * sampling.dense_per_second)


def _filled(times: Floats, examined: Sequence[int], gaps: set[int], per_second: float) -> set[int]:
    """Frames across each gap, which is named by the position in `examined` of the frame before it."""
    frames: set[int] = set()
    for gap in gaps - {-1, len(examined) - 1}:
        first, last = examined[gap], examined[gap + 1]
        parts = min(math.ceil((times[last] - times[first]) * per_second), last - first)
        frames |= _nearest(times, np.linspace(times[first], times[last], parts + 1))
    return frames


def spans(times: Floats, duration: float, frames: Sequence[int]) -> dict[int, tuple[float, float]]:
    """The time that each of `frames` stands for: its own, and half of that of the frames skipped on either side."""
    index = np.array(frames, int)
    starts, ends = times[index], np.append(times[1:], duration)[index]
    edges = np.concatenate([starts[:1], (ends[:-1] + starts[1:]) / 2, ends[-1:]]).round(6).tolist()
    return {frame: (edges[position], edges[position + 1]) for position, frame in enumerate(frames)}


def _nearest(times: Floats, moments: Floats) -> set[int]:
    return set(nearest(times, moments).tolist())
