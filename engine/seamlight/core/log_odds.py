"""Between a score, which is shown, and its log-odds, which are added and averaged."""

import math


def to_score(log_odds: float) -> float:
    return round(min(max(0.5 + 0.5 * math.tanh(log_odds / 2), 1e-6), 1 - 1e-6), 6)


def to_log_odds(score: float) -> float:
    return math.log(score / (1 - score))
