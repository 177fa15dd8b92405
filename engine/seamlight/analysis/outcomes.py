"""From the scores of single frames to an outcome for each track and for the file.

A track's score is the higher of its average and its worst two seconds, both in log-odds and weighted by time.
Each gets a Bonferroni correction for the number of chances that the file had to score high, which keeps the false-alarm
rate of a crowd or a long video at that of a single face. A shorter stretch counts where it stands far above the rest of
its own track. A high score that neighbouring frames do not confirm flags nothing.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from seamlight.analysis.results import Outcome, Rules, Sample, Stretch, Track, Verdict
from seamlight.analysis.series import WINDOW_SECONDS, Series
from seamlight.core.log_odds import to_log_odds, to_score
from seamlight.faces.records import Decline
from seamlight.models.card import ADDED, ANY_KIND, Thresholds

FALSE_ALARM_RATE = 0.02
CONFIRMING_SECONDS = 0.3
_PALETTE_SPREADS = 1.25
_CONFIRMING_SHARE = 0.25  # of a file's frames: a still, or an animation of a few frames, has no others to ask


def judge_tracks(
    samples: Mapping[int, Sequence[Sample]], thresholds: Thresholds, rules: Rules = Rules.CURRENT, frames: int = 0
) -> tuple[Track, ...]:
    """All of one file's tracks together, since each one's correction depends on the others.

    `frames` is the file's number of frames. Without it, the file is taken to end with its last face.
    """
    frames = frames or 1 + max((sample.frame for each in samples.values() for sample in each), default=0)
    series = {track: Series(each) for track, each in samples.items() if any(s.score is not None for s in each)}
    for_faces = bonferroni_correction(len(series), thresholds)
    for_windows = bonferroni_correction(
        sum(max(1, each.seconds / WINDOW_SECONDS) for each in series.values()), thresholds
    )
    deviations = -NormalDist().inv_cdf(FALSE_ALARM_RATE / max(1, sum(each.seconds for each in series.values())))
    upper = to_log_odds(thresholds.upper)
    tracks = []
    for track, each in sorted(samples.items()):
        if track not in series:
            tracks.append(Track(track, tuple(each), _not_assessed(sample.declined for sample in each)))
            continue
        average = _lowered(series[track].average, for_faces, thresholds)
        score = to_score(max(average, series[track].peak() - for_windows))
        short = series[track].outlying_stretches(upper, deviations, thresholds.spread) if rules > Rules.FIRST else ()
        verdict = verdict_of(max([score, *(stretch.score for stretch in short)]), thresholds)
        if rules > Rules.FIRST and verdict.outcome is Outcome.FLAGGED and not _confirmed(each, thresholds, frames):
            verdict = Verdict(Outcome.INCONCLUSIVE, to_score(upper - 0.01))
        stretches = _merged(series[track].stretches(upper), short) if verdict.outcome is Outcome.FLAGGED else ()
        if verdict.outcome is Outcome.FLAGGED:
            verdict = replace(verdict, most_like=_most_like(each, thresholds))
        tracks.append(Track(track, tuple(each), verdict, stretches))
    return tuple(tracks)


def judge_file(tracks: Sequence[Track]) -> Verdict:
    scored = [track.verdict for track in tracks if track.verdict.score is not None]
    if scored:
        return max(scored, key=lambda verdict: verdict.score or 0)
    return _not_assessed(track.verdict.reason for track in tracks)


def verdict_of(score: float, thresholds: Thresholds) -> Verdict:
    if score >= thresholds.upper:
        return Verdict(Outcome.FLAGGED, score)
    if score >= thresholds.lower:
        return Verdict(Outcome.INCONCLUSIVE, score)
    return Verdict(Outcome.NO_INDICATION, score, often_missed=thresholds.often_cleared)


def bonferroni_correction(chances: float, thresholds: Thresholds) -> float:
    """How much higher, in log-odds, the best of `chances` genuine faces reaches than one does (Bonferroni)."""
    quantile = NormalDist().inv_cdf
    return thresholds.spread * (quantile(FALSE_ALARM_RATE) - quantile(FALSE_ALARM_RATE / max(chances, 1)))


def allowing_for_a_palette(log_odds: float, thresholds: Thresholds) -> float:
    """The highest scores of genuine faces rise by about this much when they are saved as a GIF."""
    return _lowered(log_odds, _PALETTE_SPREADS * thresholds.spread, thresholds)


def _lowered(log_odds: float, correction: float, thresholds: Thresholds) -> float:
    """The correction fades out towards the lower threshold: it is no reason to clear a face."""
    lower, upper = to_log_odds(thresholds.lower), to_log_odds(thresholds.upper)
    return log_odds - correction * float(np.interp(log_odds, (lower, upper + correction), (0, 1)))


def _confirmed(samples: Sequence[Sample], thresholds: Thresholds, frames: int) -> bool:
    high = [sample.end - sample.start for sample in samples if (sample.score or 0) >= thresholds.upper]
    return len(high) >= _CONFIRMING_SHARE * frames or (len(high) > 1 and round(sum(high), 5) >= CONFIRMING_SECONDS)


def _most_like(samples: Sequence[Sample], thresholds: Thresholds) -> str | None:
    """The head that is highest on average, in log-odds weighted by time, over the samples that reach the threshold.

    An added head names no kind, so none is named where the others would not have reached it without that head.
    """
    totals: dict[str, float] = defaultdict(float)
    for sample in samples:
        kinds = {name: to_log_odds(score) for name, score in sample.heads.items() if not name.startswith(ADDED)}
        if len(kinds) > 1 and np.logaddexp.reduce([*kinds.values()]) >= to_log_odds(thresholds.upper) - 1e-3:
            for name, log_odds in kinds.items():
                totals[name] += log_odds * max(sample.end - sample.start, 1e-6)
    return max(totals, key=totals.__getitem__) if totals and ANY_KIND not in totals else None


def _merged(long: Sequence[Stretch], short: Sequence[Stretch]) -> tuple[Stretch, ...]:
    """Of stretches that overlap, the longest."""
    kept: list[Stretch] = []
    for stretch in sorted([*long, *short], key=lambda each: each.start - each.end):
        if all(stretch.last_frame < other.first_frame or stretch.first_frame > other.last_frame for other in kept):
            kept.append(stretch)
    return tuple(sorted(kept))


def _not_assessed(reasons: Iterable[Decline | None]) -> Verdict:
    commonest = Counter(reasons).most_common(1)
    return Verdict(Outcome.NOT_ASSESSED, reason=commonest[0][0] if commonest else Decline.NO_FACE)
