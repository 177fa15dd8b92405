"""One track's scores over time: its averages, its high stretches and its scatter."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from statistics import NormalDist

import numpy as np

from seamlight.analysis.results import Sample, Stretch
from seamlight.core.arrays import Floats
from seamlight.core.log_odds import to_log_odds, to_score

WINDOW_SECONDS = 2.0
SHORT_STRETCH_SECONDS = 0.6  # longer than a blink, and three samples at the dense rate
_LONGEST_DIP = 0.35  # seconds: one sample at the dense rate does not end a short stretch
_LEAST_REST = 1.0  # seconds of a track that a short stretch can be compared with
_HEAD_SPREAD = 2.5  # one head's log-odds vary between files about so many times as much as their sum
_MAD_PER_DEVIATION = NormalDist().inv_cdf(0.75)


class Series:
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
                found.append(self._stretch(high[0], high[-1]))
        return tuple(found)

    def outlying_stretches(self, upper: float, deviations: float, spread: float) -> tuple[Stretch, ...]:
        """Short stretches above the threshold that also stand `deviations` times its scatter above the track's rest.

        That may be in the score or in the head that raised it. The scatter is taken to be at least `spread`.
        """
        runs, rest = list(self._high_runs(upper)), np.ones(len(self._samples), bool)
        for first, last in runs:
            rest[first : last + 1] = False
        if not runs or self._lengths[rest].sum() < _LEAST_REST:
            return ()
        # The other heads hold a face's score up, so a leap in one head shows only faintly in the sum.
        heads = np.array([[*map(to_log_odds, sample.heads.values())] for sample in self._samples]).T
        columns = np.vstack([self._log_odds, heads if len(heads) > 1 else heads[:0]])
        bars = []
        for number, values in enumerate(columns[:, rest]):
            level = _median(values, self._lengths[rest])
            scatter = _median(abs(values - level), self._lengths[rest]) / _MAD_PER_DEVIATION
            bars.append(level + deviations * max(scatter, spread * (_HEAD_SPREAD if number else 1)))

        def stands_out(first: int, last: int) -> bool:
            averages = np.average(columns[:, first : last + 1], 1, self._lengths[first : last + 1])
            judged = [0, 1 + int(averages[1:].argmax())] if len(averages) > 1 else [0]
            return averages[0] >= upper and any(averages[each] >= bars[each] for each in judged)

        return tuple(self._stretch(*run) for run in runs if stands_out(*run))

    def _high_runs(self, upper: float) -> Iterator[tuple[int, int]]:
        """The first and last sample of each run that spends long enough above the threshold, in more than one frame."""
        high = np.flatnonzero(self._log_odds >= upper)
        starts, ends = np.array([(sample.start, sample.end) for sample in self._samples])[high].T
        for run in np.split(high, np.flatnonzero(starts[1:] - ends[:-1] > _LONGEST_DIP) + 1):
            if len(run) > 1 and self._lengths[run].sum().round(5) >= SHORT_STRETCH_SECONDS:
                yield run[0], run[-1]

    def _stretch(self, first: int, last: int) -> Stretch:
        opening, closing, span = self._samples[first], self._samples[last], slice(first, last + 1)
        score = to_score(float(np.average(self._log_odds[span], weights=self._lengths[span])))
        return Stretch(opening.frame, closing.frame, opening.start, closing.end, score)


def _median(values: Floats, weights: Floats) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
