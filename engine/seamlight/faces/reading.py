"""Decoding chosen frames in a thread, so that the next is ready when the last has been searched for faces."""

from collections import deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from seamlight.core.arrays import Picture
from seamlight.faces.cuts import CutFinder
from seamlight.faces.motion import second_frames, second_picture
from seamlight.faces.records import Cut
from seamlight.media.source import Frame, Source
from seamlight.runtime.concurrency import ahead

_LEAD = 2  # frames


class Reading(NamedTuple):
    """A chosen frame, and what was passed on the way to it."""

    frame: int
    picture: Picture
    cuts: tuple[Cut, ...]
    decoded: int
    damaged: bool
    second: Picture | None = None  # the picture that motion is measured against


def read_frames(source: Source, frames: Sequence[int], cuts: CutFinder | None, motion: bool) -> Generator[Reading]:
    """With `cuts`, the frames between are watched too. With `motion`, each comes with its second picture.

    Close it before the source is used again.
    """
    seconds = {frame: second_frames(source.times, frame) if motion else [] for frame in frames}
    readings = _readings(source, seconds, cuts if len(frames) > 1 else None)
    with ThreadPoolExecutor(1, "decoder") as pool:
        yield from filter(None, ahead(pool, lambda _: next(readings, None), frames, _LEAD))


def _readings(source: Source, seconds: Mapping[int, Sequence[int]], cut_finder: CutFinder | None) -> Iterator[Reading]:
    needed_by = {other: frame for frame, others in seconds.items() for other in others}  # the last to need it
    held: dict[int, Frame] = {}
    waiting: deque[Reading] = deque()
    cuts: list[Cut] = []
    decoded = 0

    def completed(reading: Reading) -> Reading:
        others = [held[index] for index in seconds[reading.frame] if index in held]
        for index in [index for index in held if needed_by[index] <= reading.frame]:
            del held[index]
        return reading._replace(second=second_picture(reading.picture, others))

    for frame in source.scan(sorted({*seconds, *needed_by}), watch=bool(cut_finder)):
        decoded += 1
        if cut_finder and (cut := cut_finder.see(frame.index, frame.glimpse())):
            cuts.append(cut)
        if frame.index in seconds and frame.index in needed_by:  # converted once, for both uses
            frame = replace(frame, picture=cache(frame.picture))
        if frame.index in seconds:
            waiting.append(Reading(frame.index, frame.picture(), tuple(cuts), decoded, frame.damaged))
            cuts, decoded = [], 0
        if frame.index in needed_by:
            held[frame.index] = frame
        while waiting and all(index <= frame.index for index in seconds[waiting[0].frame]):
            yield completed(waiting.popleft())
    yield from map(completed, waiting)
