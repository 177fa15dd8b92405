"""Where a face is in any frame, sampled or not."""

from bisect import bisect_left
from dataclasses import dataclass

from seamlight.analysis.results import Sample, Track
from seamlight.faces.records import Region


@dataclass(frozen=True)
class Position:
    """Between samples it is interpolated, and has no score."""

    box: tuple[float, ...]
    region: Region
    sample: Sample | None


def position_at(track: Track, frame: int, time: float) -> Position | None:
    samples = track.samples
    index = bisect_left(samples, frame, key=lambda sample: sample.frame)
    before, after = samples[max(index - 1, 0)], samples[min(index, len(samples) - 1)]
    if after.frame == frame:
        return Position(after.box, after.region, after)
    if before is not after and before.end >= after.start:
        share = (time - before.time) / max(after.time - before.time, 1e-9)
        turn = (after.region.angle - before.region.angle + 180) % 360 - 180  # the short way round
        goal = after.box + after.region._replace(angle=before.region.angle + turn)
        mixed = [a + (b - a) * share for a, b in zip(before.box + before.region, goal, strict=True)]
        return Position(tuple(mixed[:4]), Region(*mixed[4:]), None)
    return next((Position(s.box, s.region, None) for s in (before, after) if s.start <= time < s.end), None)
