"""Setting a model's thresholds from files of known origin."""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
from scipy.stats import binom

from seamlight.analysis.outcomes import FALSE_ALARM_RATE
from seamlight.core.log_odds import to_log_odds, to_score
from seamlight.errors import SeamlightError
from seamlight.models.card import Thresholds

MISS_RATE = 0.10
FEWEST_GENUINE = 49  # with fewer, even the highest score is passed by more than 2% of new genuine files
ASSURANCE = 0.8  # the chance, over the luck of which files were at hand, that a rate holds for new ones


def fit_thresholds(genuine: Sequence[float], forged: Sequence[float], basis: str) -> Thresholds:
    """With a margin for the number of files: the fewer there are, the further apart the thresholds lie.

    Without forgeries nothing shows where it is safe to clear a face, so the lower threshold clears none.
    """
    if len(genuine) < FEWEST_GENUINE:
        raise SeamlightError(f"thresholds need {FEWEST_GENUINE} scored genuine files or more; there are {len(genuine)}")
    ranked, spread = sorted(map(to_log_odds, genuine), reverse=True), thresholds_from(genuine, [], "", False).spread
    # Where even the highest score does not bound the rate, a normal tail carries it the rest of the way.
    bounded, quantile = max(FALSE_ALARM_RATE, 1 - (1 - ASSURANCE) ** (1 / len(ranked))), NormalDist().inv_cdf
    upper = ranked[max(0, _rank(len(ranked), FALSE_ALARM_RATE) - 1)] + 0.01
    upper += spread * (quantile(bounded) - quantile(FALSE_ALARM_RATE))
    return Thresholds(min(lower_threshold(forged), to_score(upper)), to_score(upper), spread, basis, validated=True)


def lower_threshold(forged: Sequence[float]) -> float:
    missed = _rank(len(forged), MISS_RATE)
    return sorted(forged)[missed - 1] if missed else to_score(-math.inf)


def thresholds_from(genuine: Sequence[float], forged: Sequence[float], basis: str, validated: bool) -> Thresholds:
    """Order statistics at which the rates hold on average for new files."""
    ranked = sorted(map(to_log_odds, genuine), reverse=True)
    upper = ranked[max(0, math.floor(FALSE_ALARM_RATE * (len(ranked) + 1)) - 1)] + 0.01
    missed = math.floor(MISS_RATE * (len(forged) + 1))
    lower = min(upper, to_log_odds(sorted(forged)[missed - 1])) if missed else -math.inf
    spread = (upper - float(np.median(ranked))) / -NormalDist().inv_cdf(FALSE_ALARM_RATE)
    return Thresholds(to_score(lower), to_score(upper), round(spread, 4), basis, validated)


def _rank(files: int, rate: float) -> int:
    """The last score from the extreme, counting from 1, that at most `rate` of new files pass; 0 if none."""
    return int(binom.ppf(1 - ASSURANCE, files, rate))
