"""How much a fitted head counts beside its parent. It outweighs the parent only on evidence that it is the better."""

import math

import numpy as np

from seamlight.adaptation.checks import FEWEST_EXAMPLES, FEWEST_PAIRS
from seamlight.adaptation.contrast import contrast_of
from seamlight.adaptation.fitting import Fit
from seamlight.adaptation.selftraining import root_mean_square
from seamlight.adaptation.table import Table
from seamlight.core.arrays import Floats, Indices
from seamlight.evaluation.metrics import auc

_MOST_WEIGHT = 4.0
_WITHOUT_A_LEAD = 0.8
_EXAMPLES_FOR_HALF = 50
_FOR_PAIRS, _FOR_AUC = 60, 40  # the weight that a lead of 1 would earn
_BY_LUCK = 0.02  # of a lead in AUC
_BELL_CURVE = math.sqrt(2 / math.pi)
_LEAST_GAP = 0.65  # in the folder's spread; two unrelated files are 1.4 apart


def weight_of(table: Table, fit: Fit, examples: int) -> float:
    """Where the parent's is 1. Every lead is measured on scores from a fit that did not see the file."""
    own, parent, known = table.means(fit.held_out), table.means(table.faces.log_odds), fit.known

    leads, tagged = [0.0], [table.known(altered) for altered in (False, True)]
    if fewest := min(map(len, tagged)):
        ahead = auc(*(own[rows] for rows in tagged)) - auc(*(parent[rows] for rows in tagged))
        leads.append(_FOR_AUC * (ahead - _BY_LUCK) * _believed(fewest))
    if len(known.genuine):
        contrast = contrast_of(table, known, fit.held_out)
        # A lead beyond what the parent itself sees may only be a difference in who is shown.
        ahead = min(contrast.head - contrast.parent - _BY_LUCK, contrast.confirmed - contrast.error)
        leads.append(_FOR_AUC * ahead * _believed(min(examples, len(known.genuine))))
    if len(known.pairs) >= FEWEST_EXAMPLES:
        # Geary's ratio: where each pair is an original and its forgery, and the head sees that, no gap is near 0.
        gaps = _gaps(own, known.pairs)
        leads.append(
            _FOR_PAIRS * (float(abs(gaps).mean()) / root_mean_square(gaps) - _BELL_CURVE) * _believed(len(gaps))
        )
    return min(_MOST_WEIGHT, _WITHOUT_A_LEAD * _believed(examples) + max(leads))


def pairs_are_alike(table: Table, fit: Fit) -> bool:
    """Whether a head that was taught to part the look-alikes cannot, as when one portrait was animated many times."""
    own, known = table.means(fit.held_out), fit.known
    spread = float(own[known.unknown].std())
    return len(known.pairs) >= FEWEST_PAIRS and root_mean_square(_gaps(own, known.pairs)) < _LEAST_GAP * spread


def _believed(examples: int) -> float:
    return examples / (examples + _EXAMPLES_FOR_HALF)


def _gaps(scores: Floats, pairs: Indices) -> Floats:
    return np.asarray(scores[pairs[:, 0]] - scores[pairs[:, 1]])
