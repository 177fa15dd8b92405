"""Much of the file could not be scored, so a low score on the rest does not clear it."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

import numpy as np

from seamlight.analysis.reasons import REASONS
from seamlight.analysis.results import Analysis, Cap, Finding, Sample
from seamlight.media.facts import Part
from seamlight.media.held import hold
from seamlight.runtime.worker import Worker

MOST_DECLINED = 1 / 3  # of the time that faces are in view, each face counting by itself
LONGEST_DECLINED = 10.0  # seconds in a row, for one face
MOST_DAMAGED = 0.1  # of a part's frames
MOST_DARK = 1 / 3  # of a part's frames, in which a face could not even be found

_DARK_FRAMES_CHECKED = 8
_BLANK, _DARK = 2, 24  # levels of 255: a blank frame hides nothing


def find(analysis: Analysis, worker: Worker) -> Iterator[Finding]:
    for unread in analysis.unread:
        yield _finding(f"{unread.name} could not be read ({unread.error})", unread.part)
    for part in analysis.each_part:
        # If nothing at all was scored, the outcome already says so, and why.
        unscored = (*_declined(part), *_dark(part, worker)) if analysis.verdict.score is not None else ()
        for text, stretch in (*_skimmed(part), *_damaged(part), *unscored):
            place = f"in {part.facts.part_name}, " if part.facts.parts > 1 else ""
            yield _finding(place + text, part.facts.part if place else None, stretch)


def _finding(text: str, part: int | None, stretch: tuple[float, float] | None = None) -> Finding:
    return Finding(Cap.PARTLY_ASSESSED, f"Partly assessed: {text}.", part, stretch)


def _skimmed(part: Analysis) -> Iterator[tuple[str, None]]:
    facts, examined = part.facts, part.coverage.examined
    if part.settings.sampling.quick and facts.frames > 1:
        gap = math.ceil(max(np.diff([*examined, facts.frames])) / facts.frame_rate)
        looked = f"a quick pass looked at {len(examined):,} of {facts.frames:,} frames"
        missed = f"a face or a forged stretch that lasts under {gap} s, and a small face beside a large one"
        yield f"{looked}, so it can miss {missed}", None


def _damaged(part: Analysis) -> Iterator[tuple[str, None]]:
    facts, lost = part.facts, _frames_stood_for(part, set(part.coverage.unreadable))
    if (share := (lost + facts.missing_frames) / (facts.frames + facts.missing_frames)) > MOST_DAMAGED:
        yield f"about {share:.0%} of the frames are damaged or missing", None


def _dark(part: Analysis, worker: Worker) -> Iterator[tuple[str, None]]:
    with_faces = {sample.frame for track in part.tracks for sample in track.samples}
    faceless = set(part.coverage.examined) - with_faces - set(part.coverage.unreadable)
    if (share := _frames_stood_for(part, faceless) / part.facts.frames) > MOST_DARK:
        checked = sorted(faceless)[:: math.ceil(len(faceless) / _DARK_FRAMES_CHECKED)]
        source = part.source._replace(path=part.path.absolute())
        if (share := share * sum(worker.stream(_are_dark, source, checked)) / len(checked)) > MOST_DARK:
            frames = f"about {share:.0%} of the frames are" if part.facts.frames > 1 else "the picture is"
            yield f"{frames} too dark to search for faces", None


def _are_dark(part: Part, frames: Sequence[int]) -> Iterator[bool]:
    for frame in hold(part).scan(frames):
        shadow, highlight = np.percentile(frame.picture()[::4, ::4].mean(axis=2), (1, 99))
        yield bool(shadow + _BLANK <= highlight < _DARK)


def _frames_stood_for(part: Analysis, frames: set[int]) -> int:
    """Each sampled frame stands for those up to the next, so that a closer look elsewhere does not shrink a share."""
    chosen = sorted({*part.coverage.examined, *part.coverage.unreadable})
    return sum(after - frame for frame, after in pairwise([*chosen, part.facts.frames]) if frame in frames)


def _declined(part: Analysis) -> Iterator[tuple[str, tuple[float, float] | None]]:
    samples = [sample for track in part.tracks for sample in track.samples]
    declined = [sample for sample in samples if sample.score is None]
    if not declined:
        return
    spells = [
        list(spell)
        for track in part.tracks
        for unscored, spell in groupby(track.samples, lambda sample: sample.score is None)
        if unscored
    ]
    longest, share = max(spells, key=_seconds), _seconds(declined) / _seconds(samples)
    stretch = (longest[0].start, longest[-1].end) if part.facts.frames > 1 else None
    if share > MOST_DECLINED + 1e-9 and stretch:
        yield f"faces were not assessed for {share:.0%} of their time in view ({_cause(declined)})", stretch
    elif share > MOST_DECLINED + 1e-9:
        faces = f"{len(declined)} of {len(samples)} faces" if len(samples) > 1 else "the only face"
        yield f"{faces} could not be assessed ({_cause(declined)})", None
    elif _seconds(longest) >= LONGEST_DECLINED:
        yield f"a face was not assessed for {_seconds(longest):.0f} seconds in a row ({_cause(longest)})", stretch


def _seconds(samples: Sequence[Sample]) -> float:
    """A still's samples cover no time, and so count alike."""
    return sum(max(sample.end - sample.start, 1e-6) for sample in samples)


def _cause(declined: Sequence[Sample]) -> str:
    (commonest, _), *others = Counter(sample.declined for sample in declined if sample.declined).most_common()
    return f"mostly {REASONS[commonest]}" if others else REASONS[commonest]
