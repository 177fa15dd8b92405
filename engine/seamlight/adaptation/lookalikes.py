"""Finding files that show the same scene, such as an original and an altered copy.

Between two of them, the person, the light and the camera cancel out. What is left is the alteration, if there is one.
"""

import numpy as np

from seamlight.core.arrays import Floats, Indices
from seamlight.training.features import standardised

_SAME_SCENE = 0.7  # cosine of the surroundings; other footage of the same person seldom passes it


def lookalike_pairs(surroundings: Floats) -> Indices:
    """P × 2 rows, each the other's nearest, the earlier first."""
    rows, _ = standardised(surroundings, surroundings)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True) + 1e-12
    likeness = rows @ rows.T
    np.fill_diagonal(likeness, -1)
    own, nearest = np.arange(len(rows)), likeness.argmax(axis=1)
    paired = (nearest[nearest] == own) & (own < nearest) & (likeness[own, nearest] > _SAME_SCENE)
    return np.column_stack([own[paired], nearest[paired]])


def folds_of(count: int, pairs: Indices, folds: int) -> Indices:
    """A fold for each row. A pair shares one, so that neither vouches for the other."""
    fold = np.random.default_rng(0).permutation(count) % folds
    fold[pairs[:, 1]] = fold[pairs[:, 0]]
    return fold
