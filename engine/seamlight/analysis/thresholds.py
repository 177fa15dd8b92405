"""Setting a model's thresholds from files of known origin."""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from seamlight.analysis.outcomes import FALSE_ALARM_RATE
from seamlight.core.log_odds import to_log_odds, to_score
from seamlight.errors import SeamlightError
from seamlight.models.card import Thresholds

MISS_RATE = 0.10
FEWEST_GENUINE = 49  # with fewer, even the highest score is passed by more than 2% of new genuine files


def fit_thresholds(genuine: Sequence[float], forged: Sequence[float], basis: str) -> Thresholds:
    """Order statistics chosen so that the rates hold on average for new files, not just for these.

    Without forgeries nothing shows where it is safe to clear a face, so the lower threshold clears none.
    """
    if len(genuine) < FEWEST_GENUINE:
        raise SeamlightError(f"thresholds need {FEWEST_GENUINE} scored genuine files or more; there are {len(genuine)}")
    return thresholds_from(genuine, forged, basis, validated=True)


def thresholds_from(genuine: Sequence[float], forged: Sequence[float], basis: str, validated: bool) -> Thresholds:
    ranked = sorted(map(to_log_odds, genuine), reverse=True)
    upper = ranked[max(0, math.floor(FALSE_ALARM_RATE * (len(ranked) + 1)) - 1)] + 0.01
    missed = math.floor(MISS_RATE * (len(forged) + 1))
    lower = min(upper, to_log_odds(sorted(forged)[missed - 1])) if missed else -math.inf
    spread = (upper - float(np.median(ranked))) / -NormalDist().inv_cdf(FALSE_ALARM_RATE)
    return Thresholds(to_score(lower), to_score(upper), round(spread, 4), basis, validated)
