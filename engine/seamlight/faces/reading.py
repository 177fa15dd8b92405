"""Decoding chosen frames in a thread, so that the next is ready when the last has been searched for faces."""

from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from seamlight.core.arrays import Picture
from seamlight.faces.cuts import CutFinder
from seamlight.faces.records import Cut
from seamlight.media.source import Source
from seamlight.runtime.concurrency import ahead

_LEAD = 2  # frames


class Reading(NamedTuple):
    """A chosen frame, and what was passed on the way to it."""

    frame: int
    picture: Picture
    cuts: tuple[Cut, ...]
    decoded: int
    damaged: bool


def read_frames(source: Source, frames: Sequence[int], watch: bool) -> Generator[Reading]:
    """With `watch`, the frames between are checked for cuts. Close it before the source is used again."""
    readings = _readings(source, frames, watch)
    with ThreadPoolExecutor(1, "decoder") as pool:
        yield from filter(None, ahead(pool, lambda _: next(readings, None), frames, _LEAD))


def _readings(source: Source, frames: Sequence[int], watch: bool) -> Iterator[Reading]:
    wanted, cut_finder, decoded = set(frames), CutFinder(), 0
    cuts: list[Cut] = []
    for frame in source.scan(frames, watch):
        decoded += 1
        if watch and len(frames) > 1 and (cut := cut_finder.see(frame.index, frame.glimpse())):
            cuts.append(cut)
        if frame.index in wanted:
            yield Reading(frame.index, frame.picture(), tuple(cuts), decoded, frame.damaged)
            cuts, decoded = [], 0
