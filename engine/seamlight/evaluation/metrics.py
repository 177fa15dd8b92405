"""Measures of how well scores separate genuine files from forged ones."""

import numpy as np
from scipy.stats import bootstrap, mannwhitneyu
from sklearn.metrics import roc_auc_score, roc_curve

from seamlight.core.arrays import Floats

_RESAMPLES = 1000


def auc(genuine: Floats, forged: Floats) -> float:
    """The chance that a forged file outscores a genuine one, ties counting half."""
    return float(roc_auc_score(*_labelled(genuine, forged)))


def auc_interval(genuine: Floats, forged: Floats) -> tuple[float, float]:
    """A 95% bootstrap interval, resampling the files of each class. Seeded, so it repeats."""
    if min(len(genuine), len(forged)) < 2:
        return 0.0, 1.0

    def by_resample(genuine: Floats, forged: Floats, axis: int) -> Floats:
        wins = mannwhitneyu(forged, genuine, axis=axis, method="asymptotic").statistic
        return np.asarray(wins / (genuine.shape[axis] * forged.shape[axis]))

    low, high = bootstrap(
        (genuine, forged), by_resample, n_resamples=_RESAMPLES, batch=100, method="percentile", rng=0
    ).confidence_interval
    return float(low), float(high)


def roc(genuine: Floats, forged: Floats) -> tuple[Floats, Floats]:
    """False-alarm and detection rates as the threshold falls."""
    false_alarms, detections, _ = roc_curve(*_labelled(genuine, forged))
    return false_alarms, detections


def equal_error_rate(genuine: Floats, forged: Floats) -> float:
    false_alarms, detections = roc(genuine, forged)
    return float(np.interp(0, false_alarms + detections - 1, false_alarms))


def calibration(genuine: Floats, forged: Floats, bins: int = 10) -> list[dict[str, float]]:
    """How many files of each class fell in each band of scores."""
    edges = np.linspace(0, 1, bins + 1)
    counts = zip(edges, edges[1:], np.histogram(genuine, edges)[0], np.histogram(forged, edges)[0], strict=False)
    return [{"from": round(a, 3), "to": round(b, 3), "genuine": int(g), "forged": int(f)} for a, b, g, f in counts]


def _labelled(genuine: Floats, forged: Floats) -> tuple[list[int], Floats]:
    return [0] * len(genuine) + [1] * len(forged), np.concatenate([genuine, forged])
