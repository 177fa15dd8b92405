"""What the analyst is shown before keeping an adapted model."""

import numpy as np
from scipy.special import expit
from scipy.stats import rankdata
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE

from seamlight.adaptation.measuring import Measurer
from seamlight.adaptation.plan import BeforeAndAfter, Moved
from seamlight.adaptation.table import Role, Table
from seamlight.core.arrays import Floats, Indices
from seamlight.core.log_odds import to_log_odds
from seamlight.models.card import Thresholds
from seamlight.training.features import standardised

_MOST_MOVED = 8
_WORTH_CHECKING = 6


def worth_checking(table: Table, limits: Thresholds) -> Indices:
    """Uncertainty sampling: the untagged files nearest the review threshold, which a label would settle."""
    rows = np.setdiff1d(table.of(Role.UNKNOWN), list(table.tagged))
    return rows[np.argsort(abs(table.means(table.faces.log_odds)[rows] - to_log_odds(limits.upper)))[:_WORTH_CHECKING]]


def review_of(table: Table, after_by_face: Floats, measurer: Measurer) -> BeforeAndAfter:
    rows = table.of(Role.UNKNOWN)
    before, after = (expit(table.means(log_odds)[rows]) for log_odds in (table.faces.log_odds, after_by_face))
    order = np.argsort(rankdata(before) - rankdata(after))
    moved = tuple(
        Moved(
            measurer.files[rows[index]].name,
            measurer.key_face(rows[index]).crop,
            float(before[index]),
            float(after[index]),
        )
        for index in (*order[: _MOST_MOVED // 2], *order[::-1][: _MOST_MOVED // 2])
    )
    features = PCA(min(30, len(rows) - 1), random_state=0).fit_transform(standardised(*[table.zones[rows]] * 2)[0])
    points = TSNE(perplexity=min(30, len(rows) // 3), max_iter=500, random_state=0).fit_transform(features)
    return BeforeAndAfter(before, after, points, moved)
