"""One pass over a file, which keeps a thumbnail of every frame and more of a few."""

import tempfile
from dataclasses import dataclass

import numpy as np

from seamlight.comparison.geometry import Keypoints, View, fitted, keypoints, whole_of, without_bars
from seamlight.comparison.pairing import MOST_PIXELS
from seamlight.core.arrays import Floats, Indices, Picture, nearest
from seamlight.core.progress import OnProgress, Progress
from seamlight.core.storage import cache
from seamlight.errors import MediaError
from seamlight.faces.records import Box
from seamlight.media.display import reduced
from seamlight.media.source import Source

KEY_SECONDS = 3.0
SAMPLES_PER_SECOND, LEAST_SAMPLES, MOST_SAMPLES = 1.5, 12, 1200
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
    samples: dict[int, View]  # of a questioned file: the frames that are compared, kept so as not to decode them again

    def view(self, frame: int) -> View:
        return View(np.asarray(self.thumbnails[frame]), self.whole)

    @property
    def step(self) -> float:
        """The usual time from one frame to the next. Damaged timestamps cannot make it tiny against the whole."""
        return max(float(np.median(np.diff(self.times))), self.times[-1] / len(self.times) / 4) if self.moves else 1.0

    @property
    def moves(self) -> bool:
        return len(self.times) > 1


def skim(source: Source, probe_count: int | None, on_progress: OnProgress) -> Skim:
    """A reference has no `probe_count`."""
    is_reference = probe_count is None
    facts, times = source.facts, source.times
    whole = whole_of(facts)
    small, large = fitted(whole, _THUMBNAIL_PIXELS), fitted(whole, float(np.clip(max(whole), *_KEY_PIXELS)))
    count = min(facts.frames, probe_count or max(3, round(facts.duration / KEY_SECONDS)))
    chosen = set(((np.arange(count) + 0.5) * facts.frames / count).astype(int).tolist())
    thumbnails = _on_disk(facts.frames, *small[::-1])  # an hour of them is a gigabyte
    sampled, kept = [] if is_reference else _sampled(times), _kept_size(whole)
    samples = {
        frame: View(each, whole) for frame, each in zip(sampled, _on_disk(len(sampled), *kept[::-1], 3), strict=True)
    }
    sound, brightest, keys, probes = np.zeros(facts.frames, bool), np.zeros(large[::-1], np.uint8), {}, {}
    for frame in source.scan(range(facts.frames)):
        if frame.index % 25 == 0:
            stage = f"Reading the {'reference' if is_reference else 'questioned file'}"
            on_progress(Progress(stage, frame.index, facts.frames))
        thumbnails[frame.index], sound[frame.index] = frame.grey(small), not frame.damaged
        if frame.index in samples:
            samples[frame.index].pixels[:] = reduced(frame.picture(), kept)
        if frame.index in chosen:
            view = View(frame.grey(large), whole)
            brightest = np.maximum(brightest, view.pixels)
            if is_reference:
                keys[frame.index] = keypoints(view)
            else:
                probes[frame.index] = view
    if not sound.any():
        raise MediaError("no frame can be decoded cleanly")
    return Skim(times, whole, without_bars(View(brightest, whole)), thumbnails, sound, keys, probes, samples)


def _sampled(times: Floats) -> list[int]:
    count = np.clip(round(times[-1] * SAMPLES_PER_SECOND) + 1, LEAST_SAMPLES, MOST_SAMPLES)
    return np.unique(nearest(times, np.linspace(0, times[-1], count))).tolist()


def _kept_size(whole: Box) -> tuple[int, int]:
    """Halved, as `reduced` would begin by doing, for as long as that leaves enough to compare."""
    width, height = whole[2:]
    while width % 2 == height % 2 == 0 and width * height >= 4 * MOST_PIXELS:
        width, height = width // 2, height // 2
    return (width, height) if width * height < 8 * MOST_PIXELS else fitted(whole, 1024)


def _on_disk(*shape: int) -> Picture:
    """In a nameless file, which leaves nothing behind."""
    with tempfile.TemporaryFile(dir=cache()) as file:
        return np.memmap(file, np.uint8, "w+", shape=shape)
