"""How far a folder stands out from its genuine footage, as AUC over the half that chance gives.

A head alone would also count a difference in who is shown, so what the parent sees of it is measured too.
"""

import math
from typing import NamedTuple

import numpy as np

from seamlight.adaptation.selftraining import Knowledge
from seamlight.adaptation.table import Table
from seamlight.core.arrays import Floats
from seamlight.evaluation.metrics import auc

_ONE_SIDED = 1.65  # standard errors, which chance passes one time in twenty


class Contrast(NamedTuple):
    head: float
    parent: float
    confirmed: float  # the parent's, or as many standard errors as its agreement with the head shows
    error: float

    @property
    def is_clear(self) -> bool:
        return self.confirmed > _ONE_SIDED * self.error and self.head > 2 * self.error


def contrast_of(table: Table, known: Knowledge, held_out: Floats) -> Contrast:
    both, sets = np.array([table.means(held_out), table.means(table.faces.log_odds)]), (known.genuine, known.unknown)
    head, parent = (auc(*(scores[rows] for rows in sets)) - 0.5 for scores in both)
    error = math.sqrt(sum(1 / len(rows) for rows in sets) / 12)
    # Forgeries that both see make them agree more within the folder than among genuine files (Fisher's z).
    among_genuine, in_folder = (np.arctanh(0.999 * np.corrcoef(both[:, rows])[0, 1]) for rows in sets)
    agreement = float(np.nan_to_num(in_folder - among_genuine)) / math.sqrt(sum(1 / (len(rows) - 3) for rows in sets))
    return Contrast(head, parent, max(parent, agreement * error), error)
