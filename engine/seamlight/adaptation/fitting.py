"""Fitting a head so that every file also gets a score from a fit that never saw it."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from seamlight.adaptation.lookalikes import folds_of, lookalike_pairs
from seamlight.adaptation.selftraining import Knowledge, self_train
from seamlight.adaptation.table import Role, Table
from seamlight.core.arrays import Floats, Indices
from seamlight.core.progress import OnProgress, Progress
from seamlight.training.features import standardised

REGRESSION, SELF_TRAINING = "Ridge regression: learning from what is known", "Self-training: learning from itself"
_FOLDS = 5
_ROUNDS = 8


@dataclass(frozen=True)
class Fit:
    """The folds' heads averaged: weights · (zone features − centre)."""

    weights: Floats
    centre: Floats
    held_out: Floats  # of each face
    learned: Floats  # of each face, by these weights, which have seen it
    known: Knowledge
    kernel: Floats
    control: Floats  # the same for the shallowest features of the faces' surroundings, which no forgery should change


def knowledge_of(table: Table, with_genuine: bool) -> Knowledge:
    unknown, genuine = table.of(Role.UNKNOWN), table.of(Role.GENUINE)
    genuine = genuine if with_genuine else genuine[:0]
    files, copies = np.concatenate([unknown, genuine]), table.of(Role.COPY)
    pairs = files[lookalike_pairs(table.means(table.faces.surroundings)[files])]
    innocent = np.column_stack([copies, table.origins[copies]])
    labels = np.zeros(len(table.roles))
    labels[table.known(altered=False)], labels[table.known(altered=True)] = -1, 1
    return Knowledge(unknown, genuine, pairs[np.isin(pairs[:, 0], unknown)], innocent, labels)


def cross_fit(table: Table, known: Knowledge, distil: bool, on_progress: OnProgress) -> Fit:
    files = np.concatenate([known.unknown, known.genuine])
    rows, scale = standardised(table.zones, table.zones[files])
    kernel, parent = (rows @ rows.T).astype(float), table.means(table.faces.log_odds)
    folds = folds_of(len(rows), table.origins[np.concatenate([known.innocent, known.pairs])], _FOLDS)[table.origins]
    runs, students = [], []
    for fold in range(_FOLDS):
        runs.append(self_train(kernel, parent, known.among(folds != fold)))
        students.append(next(runs[-1]))
        on_progress(Progress(REGRESSION, fold + 1, _FOLDS, {"error on files left out": students[-1].error}))
    for done, students in enumerate(islice(map(list, zip(*runs, strict=False)), _ROUNDS * distil), 1):
        error = float(np.mean([student.error for student in students]))
        on_progress(Progress(SELF_TRAINING, done, _ROUNDS, {"disagreement with its teacher": error}))
    weights = np.array([student.coefficients for student in students], np.float32) @ rows / scale
    centre = table.zones[files].mean(axis=0)
    by_fold = table.faces.zones @ weights.T - weights @ centre
    held_out = by_fold[np.arange(len(by_fold)), folds[table.row_of_face]]
    return Fit(weights.mean(axis=0), centre, held_out, by_fold.mean(axis=1), known, kernel, _control(table, files))


def _control(table: Table, files: Indices) -> Floats:
    shallow = table.means(table.faces.surroundings[:, : table.faces.surroundings.shape[1] // 3])
    rows, _ = standardised(shallow, shallow[files])
    return (rows @ rows.T).astype(float)
