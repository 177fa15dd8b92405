"""One pass over a file, which keeps a thumbnail of every frame and the keypoints of a few."""

import tempfile
from dataclasses import dataclass

import numpy as np

from seamlight.comparison.geometry import Keypoints, View, fitted, keypoints, whole_of, without_bars
from seamlight.core.arrays import Floats, Indices, Picture
from seamlight.core.progress import OnProgress, Progress
from seamlight.core.storage import cache
from seamlight.errors import MediaError
from seamlight.faces.records import Box
from seamlight.media.source import Source

KEY_SECONDS = 3.0
_THUMBNAIL_PIXELS = 128
_KEY_PIXELS = 256, 448  # least and most


@dataclass(frozen=True)
class Skim:
    times: Floats
    whole: Box
    content: Box  # without bars
    thumbnails: Picture
    sound: Indices  # which frames were decoded cleanly
    keys: dict[int, Keypoints]  # of a reference
    probes: dict[int, View]  # of a questioned file: the frames that are looked for in the reference

    def view(self, frame: int) -> View:
        return View(np.asarray(self.thumbnails[frame]), self.whole)

    @property
    def step(self) -> float:
        """The usual time from one frame to the next. Damaged timestamps cannot make it tiny against the whole."""
        return max(float(np.median(np.diff(self.times))), self.times[-1] / len(self.times) / 4) if self.moves else 1.0

    @property
    def moves(self) -> bool:
        return len(self.times) > 1


def nearest(times: Floats, moments: Floats | float) -> Indices:
    return np.asarray(np.searchsorted((times[:-1] + times[1:]) / 2, moments))


def skim(source: Source, probe_count: int | None, on_progress: OnProgress) -> Skim:
    """A reference has no `probe_count`."""
    is_reference = probe_count is None
    facts, times = source.facts, source.times
    whole = whole_of(facts)
    small, large = fitted(whole, _THUMBNAIL_PIXELS), fitted(whole, float(np.clip(max(whole), *_KEY_PIXELS)))
    count = min(facts.frames, probe_count or max(3, round(facts.duration / KEY_SECONDS)))
    chosen = set(((np.arange(count) + 0.5) * facts.frames / count).astype(int).tolist())
    with tempfile.TemporaryFile(dir=cache()) as file:  # an hour of thumbnails is a gigabyte
        thumbnails = np.memmap(file, np.uint8, "w+", shape=(facts.frames, *small[::-1]))
    sound, brightest, keys, probes = np.zeros(facts.frames, bool), np.zeros(large[::-1], np.uint8), {}, {}
    for frame in source.scan(range(facts.frames)):
        if frame.index % 25 == 0:
            stage = f"Reading the {'reference' if is_reference else 'questioned file'}"
            on_progress(Progress(stage, frame.index, facts.frames))
        thumbnails[frame.index], sound[frame.index] = frame.grey(small), not frame.damaged
        if frame.index in chosen:
            view = View(frame.grey(large), whole)
            brightest = np.maximum(brightest, view.pixels)
            if is_reference:
                keys[frame.index] = keypoints(view)
            else:
                probes[frame.index] = view
    if not sound.any():
        raise MediaError("no frame can be decoded cleanly")
    return Skim(times, whole, without_bars(View(brightest, whole)), thumbnails, sound, keys, probes)
