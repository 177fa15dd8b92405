"""A first estimate of where the questioned picture lies in the reference, before their timing is known."""

from collections.abc import Iterator

import numpy as np

from seamlight.comparison import geometry
from seamlight.comparison.skim import Skim
from seamlight.comparison.timing import Overlap, speeds
from seamlight.core.arrays import Floats, nearest
from seamlight.runtime.worker import heartbeat

_CLOSE, _FAIR = 0.15, 0.4  # mismatches at which the search stops at once, and after a few probes
_NEARBY = np.linspace(-1.2, 1.2, 9)  # seconds
_MOST_FOLLOWED = 60  # frames either way
_MOST_JUDGED = 8
_PROBES = 7, 120  # least and most
_GOLDEN_RATIO = 0.618034


def probe_count(questioned_seconds: float, reference_seconds: float) -> int:
    return int(np.clip(_probes_needed(questioned_seconds, reference_seconds), *_PROBES))


def _probes_needed(questioned_seconds: float, reference_seconds: float) -> int:
    """For one to fall in a short reference, wherever in the questioned file that was used."""
    return round(2 * questioned_seconds / max(reference_seconds, 1))


def place(questioned: Skim, reference: Skim) -> Floats | None:
    """Each guess pairs one frame of each file, and is judged by how well the frames around them then match."""
    best, least, probes = None, np.inf, list(questioned.probes)
    uncropped = _whole_frames(questioned, reference)
    enough = max(2, _probes_needed(questioned.times[-1], reference.times[-1]))
    # The middle one first, and each next one far from the last.
    order = np.argsort(((np.arange(len(probes)) - len(probes) // 2) * _GOLDEN_RATIO) % 1)
    for tried, probe in enumerate((probes[position] for position in order), 1):
        for guesses in (uncropped[probe], _by_keypoints(questioned, reference, probe)):
            for transform, frame in guesses:
                heartbeat()
                for speed in speeds(questioned, reference):
                    mismatch, closer = _judged(questioned, reference, transform, (probe, frame), speed)
                    if mismatch < least:
                        best, least = closer, mismatch
            if least < _CLOSE / 10:
                break
        if least < _CLOSE or (least < _FAIR and tried >= enough):
            break
    return best


def _whole_frames(questioned: Skim, reference: Skim) -> dict[int, list[tuple[Floats, int]]]:
    """Each probe's guesses if the copy was not cropped. They need no keypoints, which a smooth picture may lack."""
    guesses: dict[int, list[tuple[Floats, int]]] = {probe: [] for probe in questioned.probes}
    for mirrored in (False, True):
        transform = geometry.between(questioned.content, reference.content, mirrored)
        if (overlap := Overlap(questioned, reference, transform)).usable:
            for probe, row in zip(guesses, overlap.mismatches(np.array([*guesses])), strict=True):
                guesses[probe].append((transform, int(row.argmin())))
    return guesses


def _by_keypoints(questioned: Skim, reference: Skim, probe: int) -> Iterator[tuple[Floats, int]]:
    fits = []
    for mirrored in (False, True):
        ours = geometry.keypoints(questioned.probes[probe], mirrored)
        matched = {key: geometry.matches(ours, theirs) for key, theirs in reference.keys.items()}
        for key in sorted(matched, key=lambda key: -len(matched[key][0]))[:3]:
            if found := geometry.fit(*matched[key], max(reference.whole) / 150):
                fits.append((*found, key))
    if not fits:
        return
    start, _, key = max(fits, key=lambda each: each[1])
    # If the camera moves, the key frame is framed differently from the probe's true partner, which is somewhere near.
    followed = []
    for frames in _either_way(reference, key):
        transform = start
        for frame in frames:
            pair = questioned.view(probe), reference.view(frame)
            transform = geometry.refined(transform, [pair], reference.content)
            if (overlap := Overlap(questioned, reference, transform)).usable:
                likeness = overlap.questioned(np.array([probe]))[0] @ overlap.reference(np.array([frame]))[0]
                followed.append((likeness, transform, frame))
    yield from (each[1:] for each in sorted(followed, key=lambda each: -each[0])[:_MOST_JUDGED])


def _either_way(reference: Skim, key: int) -> tuple[range, range]:
    count = len(reference.times)
    reach = min(_MOST_FOLLOWED, count // max(1, len(reference.keys)) + 1)
    return range(key, min(count, key + reach + 1)), range(key, max(-1, key - reach - 1), -1)


def _judged(
    questioned: Skim, reference: Skim, transform: Floats, frames: tuple[int, int], speed: float
) -> tuple[float, Floats]:
    """The mismatch around a pair of frames, once the transform has been fitted to that whole stretch."""
    time, partner_time = questioned.times[frames[0]], reference.times[frames[1]]
    ours = np.unique(nearest(questioned.times, time + _NEARBY * min(1, questioned.times[-1] / 2)))
    moments = partner_time + speed * (questioned.times[ours] - time)
    inside = abs(moments - moments.clip(0, reference.times[-1])) < reference.step
    ours, theirs = ours[inside], nearest(reference.times, moments[inside])
    pairs = zip(map(questioned.view, ours[::2]), map(reference.view, theirs[::2]), strict=True)
    transform = geometry.refined(transform, pairs, reference.content)
    if not (overlap := Overlap(questioned, reference, transform)).usable:
        return np.inf, transform
    likeness = (overlap.questioned(ours) * overlap.reference(theirs)).sum(1).mean()
    return float((1 - likeness) * (2 - inside.mean())), transform  # a guess that few frames can refute must not win
