"""From the scores of single frames to an outcome for each track and for the file.

A track's score is the higher of its average and its worst two seconds, both in log-odds and weighted by time.
Each gets a Bonferroni correction for the number of chances that the file had to score high, which keeps the false-alarm
rate of a crowd or a long video at that of a single face.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from statistics import NormalDist

import numpy as np

from seamlight.analysis.results import Outcome, Rules, Sample, Stretch, Track, Verdict
from seamlight.core.arrays import Floats
from seamlight.core.log_odds import to_log_odds, to_score
from seamlight.faces.records import Decline
from seamlight.models.card import Thresholds

FALSE_ALARM_RATE = 0.02
WINDOW_SECONDS = 2.0


def judge_tracks(
    samples: Mapping[int, Sequence[Sample]], thresholds: Thresholds, rules: Rules = Rules.CURRENT
) -> tuple[Track, ...]:
    """All of one file's tracks together, since each one's correction depends on the others."""
    series = {track: _Series(each) for track, each in samples.items() if any(s.score is not None for s in each)}
    for_faces = bonferroni_correction(len(series), thresholds)
    for_windows = bonferroni_correction(
        sum(max(1, each.seconds / WINDOW_SECONDS) for each in series.values()), thresholds
    )
    lower, upper = to_log_odds(thresholds.lower), to_log_odds(thresholds.upper)
    tracks = []
    for track, each in sorted(samples.items()):
        if track not in series:
            tracks.append(Track(track, tuple(each), _not_assessed(sample.declined for sample in each)))
            continue
        average = series[track].average
        # The correction fades out towards the lower threshold: a crowd is no reason to clear a face.
        average -= for_faces * float(np.interp(average, (lower, upper + for_faces), (0, 1)))
        verdict = verdict_of(to_score(max(average, series[track].peak() - for_windows)), thresholds)
        stretches = series[track].stretches(upper) if verdict.outcome is Outcome.FLAGGED else ()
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
    return Verdict(Outcome.INCONCLUSIVE if score >= thresholds.lower else Outcome.NO_INDICATION, score)


def bonferroni_correction(chances: float, thresholds: Thresholds) -> float:
    """How much higher, in log-odds, the best of `chances` genuine faces reaches than one does (Bonferroni)."""
    quantile = NormalDist().inv_cdf
    return thresholds.spread * (quantile(FALSE_ALARM_RATE) - quantile(FALSE_ALARM_RATE / max(chances, 1)))


def _not_assessed(reasons: Iterable[Decline | None]) -> Verdict:
    commonest = Counter(reasons).most_common(1)
    return Verdict(Outcome.NOT_ASSESSED, reason=commonest[0][0] if commonest else Decline.NO_FACE)


class _Series:
    """A track's scored samples laid end to end, as a step function of time."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self._samples = [sample for sample in samples if sample.score is not None]
        self._log_odds = np.array([to_log_odds(sample.score) for sample in samples if sample.score is not None])
        self._lengths = np.array([max(sample.end - sample.start, 1e-6) for sample in self._samples])
        self.seconds = float(self._lengths.sum())
        self._edges = np.concatenate([[0], np.cumsum(self._lengths)])
        self._window = min(WINDOW_SECONDS, self.seconds)
        self.average = float(np.average(self._log_odds, weights=self._lengths))

    def peak(self) -> float:
        """The highest average of any window. It is always one that starts or ends on a sample's edge."""
        return float(self._averages(np.concatenate([self._edges, self._edges - self._window])).max())

    def _averages(self, starts: Floats) -> Floats:
        area = np.concatenate([[0], np.cumsum(self._lengths * self._log_odds)])
        starts = np.clip(starts, 0, self.seconds - self._window)
        return (
            np.interp(starts + self._window, self._edges, area) - np.interp(starts, self._edges, area)
        ) / self._window

    def stretches(self, upper: float) -> tuple[Stretch, ...]:
        """Unbroken runs of samples in a window above the threshold, trimmed to those that are above it themselves."""
        opens, closes = self._edges[:-1], self._edges[1:] - self._window
        windows = np.max([self._averages(starts) for starts in (opens, closes, (opens + closes) / 2)], axis=0)
        starts, ends = np.array([(sample.start, sample.end) for sample in self._samples]).T
        piece = np.cumsum(starts - np.concatenate([starts[:1], ends[:-1]]) > WINDOW_SECONDS / 2)
        found = []
        for (above, _), run in groupby(range(len(windows)), lambda index: (windows[index] >= upper, piece[index])):
            if above and (high := [index for index in run if self._log_odds[index] >= upper]):
                first, last, span = self._samples[high[0]], self._samples[high[-1]], slice(high[0], high[-1] + 1)
                score = to_score(float(np.average(self._log_odds[span], weights=self._lengths[span])))
                found.append(Stretch(first.frame, last.frame, first.start, last.end, score))
        return tuple(found)
