"""Ridge self-training of a linear head, where each step has a closed form.

First a ridge regression learns from what is known: genuine footage, tagged files, and which of two look-alikes the
parent scores higher. Then it is distilled into itself on the unlabelled files. The teacher's view of each file is its
leave-one-out prediction, so a wrong guess cannot confirm itself. No step assumes that half of the folder is forged.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from sklearn.kernel_ridge import KernelRidge

from seamlight.core.arrays import Floats, Indices

_RIDGE = 0.1
_TEMPERATURE = 0.5
_ANCHOR = 0.3  # of the parent's opinion, kept in every teacher
_LIGHT = 0.1  # the weight of a row that mostly shows how faces vary
_HEDGE = 0.3  # how far the teacher is believed about a file that has nothing to be set against


@dataclass(frozen=True)
class Knowledge:
    """Rows of one table of features, by what is known of them."""

    unknown: Indices
    genuine: Indices  # footage of the same kind
    pairs: Indices  # P × 2 look-alikes; the first is unknown, the second unknown or genuine
    innocent: Indices  # I × 2 that differ in no forgery, such as a degraded copy of a face and that face
    labels: Floats  # of every row: −1 where it is tagged genuine, 1 where altered, and 0 elsewhere

    def among(self, kept: Indices) -> Knowledge:
        """`kept` says of each row whether it may be learned from."""
        pairs, innocent = (rows[kept[rows].all(axis=1)] for rows in (self.pairs, self.innocent))
        unknown, genuine = (rows[kept[rows]] for rows in (self.unknown, self.genuine))
        return Knowledge(unknown, genuine, pairs, innocent, self.labels * kept)

    def with_innocent_pairs(self) -> Knowledge:
        return replace(self, pairs=self.pairs[:0], innocent=np.concatenate([self.innocent, self.pairs]))


class Student(NamedTuple):
    coefficients: Floats  # a face scores Σ coefficient × kernel(face, row), with a spread of about 1
    error: float  # on files left out, against its teacher: 1 is no better than a constant


def self_train(kernel: Floats, parent: Floats, known: Knowledge) -> Iterator[Student]:
    """The first student learns from what is known. Each later one is taught by the one before."""
    lone = np.setdiff1d(np.concatenate([known.unknown, known.genuine]), known.pairs)
    contrasts, weights = _contrasts(known, lone, len(kernel))
    inverse = _ridge_solver(contrasts @ kernel @ contrasts.T, _RIDGE, weights)
    count, judged = len(known.pairs), slice(len(known.pairs) + len(lone))
    sizes = np.concatenate([np.full(count, 2.0), np.ones(len(lone))])
    teacher = opinion = contrasts[judged] @ parent / (parent[known.unknown].std() + 1e-6)
    root = np.sqrt(weights[judged])
    while True:
        targets = _targets(teacher[:count], teacher[count:], known, lone)
        solution = inverse @ targets
        misses, wanted = (solution / np.diag(inverse))[judged], targets[judged]
        scale = 1 / root_mean_square((wanted - misses) / sizes)
        teacher = (wanted - misses) * scale + _ANCHOR * opinion
        yield Student(
            contrasts.T @ solution * scale, (root_mean_square(misses * root) / root_mean_square(wanted * root)) ** 2
        )


def left_out_predictions(kernel: Floats, labels: Floats) -> Floats:
    """What a plain ridge regression on all the other rows says of each."""
    inverse = _ridge_solver(kernel + 1, 3 * _RIDGE)
    return np.asarray(labels - inverse @ (labels - labels.mean()) / np.diag(inverse))


def _ridge_solver(kernel: Floats, penalty: float, weights: Floats | None = None) -> Floats:
    """The matrix that takes any targets to their dual coefficients. Its diagonal gives the leave-one-out errors."""
    return np.asarray(KernelRidge(penalty, kernel="precomputed").fit(kernel, np.eye(len(kernel)), weights).dual_coef_)


def _contrasts(known: Knowledge, lone: Indices, count: int) -> tuple[Floats, Floats]:
    """What the regression is asked about, as sums of rows, and how much each matters."""
    rows = np.eye(count, dtype=np.float32)
    first, second = rows[known.pairs[:, 0]], rows[known.pairs[:, 1]]
    middle = rows[np.concatenate([known.unknown, known.genuine])].mean(axis=0)
    level = 1.0 if len(known.genuine) else _LIGHT
    parts = (
        (first - second, 1.0),
        (rows[lone] - middle, np.where(known.labels[lone], 1.0, level)),
        ((first + second) / 2 - middle, level),
        (rows[known.innocent[:, 0]] - rows[known.innocent[:, 1]], _LIGHT),
    )
    weights = np.concatenate([np.full(len(part), weight) for part, weight in parts])
    return np.concatenate([part for part, _ in parts]), weights


def _targets(differences: Floats, opinions: Floats, known: Knowledge, lone: Indices) -> Floats:
    """What the teacher asks of each contrast, where a genuine file stands at −1 and a forged one at 1."""
    gaps, genuine = _sharpened(differences), np.isin(lone, known.genuine)
    # Two tags settle a pair. One only overrules a teacher that contradicts it: it accuses no other file.
    first, second = known.labels[known.pairs.T]
    gaps = np.where(first * second, (first - second) / 2, gaps * ((first - second) * gaps >= 0))
    # A file that scores no higher than its genuine look-alike is probably genuine too.
    gaps = np.where(np.isin(known.pairs[:, 1], known.genuine), gaps.clip(0), gaps)
    if genuine.sum() > 1:
        standing = (opinions - opinions[genuine].mean()) / (opinions[genuine].std() + 1e-9)
        levels = np.concatenate([np.where(genuine, -1, np.tanh(standing - 1)), np.abs(gaps) - 1])
    else:
        middle = np.median(opinions) if len(opinions) else 0
        levels = np.concatenate([_HEDGE * _sharpened(opinions - middle), np.zeros(len(gaps))])
    levels[: len(lone)] = np.where(known.labels[lone], known.labels[lone], levels[: len(lone)])
    return np.concatenate([2 * gaps, levels - levels.mean(), np.zeros(len(known.innocent))])


def _sharpened(opinions: Floats) -> Floats:
    """The teacher's two class probabilities at the paper's temperature, as their difference."""
    return np.tanh(opinions / root_mean_square(opinions) / _TEMPERATURE)


def root_mean_square(values: Floats) -> float:
    return float(np.sqrt(np.square(values).sum() / max(1, len(values)))) + 1e-9
