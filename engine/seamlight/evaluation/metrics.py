"""Measures of how well scores separate genuine files from forged ones."""

import numpy as np
from scipy.stats import rankdata
from sklearn.metrics import roc_curve

from seamlight.core.arrays import Floats

_RESAMPLES = 1000


def auc(genuine: Floats, forged: Floats) -> float:
    """The chance that a forged file outscores a genuine one, ties counting half."""
    ranks = rankdata(np.concatenate([forged, genuine]))[: len(forged)]
    return float((ranks.mean() - (len(forged) + 1) / 2) / len(genuine))


def auc_interval(genuine: Floats, forged: Floats) -> tuple[float, float]:
    """A 95% bootstrap interval, resampling the files of each class. Seeded, so it repeats."""
    rng = np.random.default_rng(0)
    draws = [auc(rng.choice(genuine, len(genuine)), rng.choice(forged, len(forged))) for _ in range(_RESAMPLES)]
    low, high = np.quantile(draws, (0.025, 0.975))
    return float(low), float(high)


def roc(genuine: Floats, forged: Floats) -> tuple[Floats, Floats]:
    """False-alarm and detection rates as the threshold falls."""
    false_alarms, detections, _ = roc_curve([0] * len(genuine) + [1] * len(forged), np.concatenate([genuine, forged]))
    return false_alarms, detections


def equal_error_rate(genuine: Floats, forged: Floats) -> float:
    false_alarms, detections = roc(genuine, forged)
    return float(np.interp(0, false_alarms + detections - 1, false_alarms))


def calibration(genuine: Floats, forged: Floats, bins: int = 10) -> list[dict[str, float]]:
    """How many files of each class fell in each band of scores."""
    edges = np.linspace(0, 1, bins + 1)
    counts = zip(edges, edges[1:], np.histogram(genuine, edges)[0], np.histogram(forged, edges)[0], strict=False)
    return [{"from": round(a, 3), "to": round(b, 3), "genuine": int(g), "forged": int(f)} for a, b, g, f in counts]
