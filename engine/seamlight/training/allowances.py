"""Readouts that recognise conditions in which genuine faces score high, and hold the score back there.

Each is a ridge regression that tells genuine faces from the same faces in that condition. It sees no forgery.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import torch

from seamlight.core.arrays import Floats, Picture
from seamlight.core.progress import OnProgress, Progress, ignore
from seamlight.datasets.conditions import CONDITIONS, Condition
from seamlight.datasets.degradations import h264, jpeg, relight
from seamlight.datasets.facesets import LabelledFace, drawn_from
from seamlight.datasets.portraits import Portrait
from seamlight.models.detector import Detector
from seamlight.models.readout import Allowance
from seamlight.training.examples import as_framed
from seamlight.training.features import features_of, standardised
from seamlight.training.recipes import Recipe

_RIDGE = 1.0
_ONSET = 0.35  # of the way from an ordinary face to one in the condition; nearly all real footage stays below it
_STEEPNESS = 3.0  # log-odds taken off over that whole way
_FLOOR = -1.0  # log-odds that are inconclusive: a poor picture is no reason to clear a face


def add_allowances(
    network: Detector, faces: Sequence[LabelledFace], recipe: Recipe, on_progress: OnProgress = ignore
) -> None:
    """Adds none if the recipe's folders are not among the faces."""
    options = recipe.allowances
    portraits = [face.portrait for face in drawn_from(faces, False, options.genuine, options.crops, recipe.seed)]
    if not portraits:
        return

    def zones(condition: Condition) -> Floats:
        stage = Progress("Fitting allowances", 0, len(portraits))
        return features_of(network, _crops(portraits, condition, recipe), stage, on_progress).zones

    ordinary = zones(lambda rng, face: face.picture)
    for name in options.conditions:
        both = np.concatenate([ordinary, zones(CONDITIONS[name])])
        rows, scale = standardised(both, both)
        sides = np.repeat([-0.5, 0.5], len(ordinary))
        weights = np.linalg.solve(rows @ rows.T + _RIDGE * np.eye(len(rows)), sides) @ rows / scale
        network.add_readout(recipe.pixels, Allowance).assign(
            torch.from_numpy(-_STEEPNESS * weights),
            torch.from_numpy(ordinary.mean(axis=0)),
            _STEEPNESS * _ONSET,
            1.0,
            _FLOOR,
        )


def _crops(portraits: Sequence[Portrait], condition: Condition, recipe: Recipe) -> Iterator[Picture]:
    """Whatever the condition, a face is lit, compressed and framed the same."""
    own = np.random.default_rng(recipe.seed)
    for seed, face in enumerate(portraits):
        shared = np.random.default_rng([recipe.seed, seed])
        picture = condition(own, Portrait(relight(shared, face.picture), face.landmarks))
        picture = (
            h264(picture, int(shared.integers(18, 32))) if seed % 2 else jpeg(picture, int(shared.integers(50, 95)))
        )
        yield as_framed(seed, Portrait(picture, face.landmarks), None, recipe.pixels, recipe.margin).crop
