"""Linear readouts for traces that training does not teach, fitted on a network's features without changing them.

Each is Fisher's discriminant: the shift from genuine to forged, less the ways in which faces vary anyway.
That variation is taken from the genuine faces of all the probes too, so a probe with few examples is still steady.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch

from seamlight.core.arrays import Floats, Picture
from seamlight.core.progress import OnProgress, Progress, ignore
from seamlight.datasets.facesets import LabelledFace, drawn_from
from seamlight.datasets.labelled import LabelledFile
from seamlight.models.detector import Detector
from seamlight.models.readout import ALWAYS, NEVER
from seamlight.training.examples import PairMaker, example_for
from seamlight.training.features import features_of, standardised
from seamlight.training.recipes import Probe, Recipe

_RIDGE = 10.0  # at a strength of 1


class Lesson(NamedTuple):
    """Zone features of genuine and forged crops, and the file that each came from."""

    genuine: Floats
    forged: Floats
    origins: tuple[list[LabelledFile], list[LabelledFile]]

    def without(self, files: Collection[LabelledFile]) -> "Lesson":
        kept = [[index for index, file in enumerate(each) if file not in files] for each in self.origins]
        genuine, forged = ([each[index] for index in rows] for each, rows in zip(self.origins, kept, strict=True))
        return Lesson(self.genuine[kept[0]], self.forged[kept[1]], (genuine, forged))


def lessons_for(
    network: Detector, faces: Sequence[LabelledFace], recipe: Recipe, on_progress: OnProgress = ignore
) -> dict[str, Lesson]:
    """A probe whose folders are not among the faces is left out."""
    lessons = {}
    for name, probe in recipe.probes.items():
        genuine = drawn_from(faces, False, probe.genuine, probe.crops, recipe.seed)
        forged = genuine if probe.blends else drawn_from(faces, True, probe.forged, probe.crops, recipe.seed)
        if genuine and forged:
            total = len(genuine) + len(forged)
            rows = features_of(
                network, _crops(genuine, forged, probe, recipe), Progress(f"Fitting {name}", 0, total), on_progress
            ).zones
            lessons[name] = Lesson(
                rows[: len(genuine)],
                rows[len(genuine) :],
                ([face.file for face in genuine], [face.file for face in forged]),
            )
    return lessons


def add_probes(network: Detector, lessons: dict[str, Lesson], recipe: Recipe) -> None:
    if not lessons:
        return
    pool = np.concatenate([lesson.genuine for lesson in lessons.values()])
    pool, scale = standardised(pool, pool)
    for name, (genuine, forged, _) in lessons.items():
        probe = recipe.probes[name]
        shift = (forged.mean(axis=0) - genuine.mean(axis=0)) / scale
        # Blends vary as the genuine faces under them do, and those are in the pool already.
        varied = pool if probe.blends else np.concatenate([pool, (forged - forged.mean(axis=0)) / scale])
        gram = varied @ varied.T + _RIDGE / probe.strength * np.eye(len(varied), dtype=np.float32)
        direction = shift - np.linalg.solve(gram, varied @ shift) @ varied
        weights = direction / scale * (direction @ shift) / ((pool @ direction).var() + 1e-12)  # in log-odds
        middle = (forged.mean(axis=0) + genuine.mean(axis=0)) / 2
        network.add_readout(recipe.pixels).assign(
            torch.from_numpy(weights * probe.steepness),
            torch.from_numpy(middle),
            -probe.caution * probe.steepness,
            probe.blend_with,
            NEVER if probe.blend_with else ALWAYS,
        )


def _crops(genuine: list[LabelledFace], forged: list[LabelledFace], probe: Probe, recipe: Recipe) -> Iterator[Picture]:
    """Both classes get the same run of degradations, so that sharpness and framing give nothing away."""
    classes = [[face.portrait for face in each] for each in (genuine, forged)]
    if probe.blends:
        maker, rng = PairMaker(classes[0], dict.fromkeys(probe.blends, 1.0)), np.random.default_rng(recipe.seed)
        pairs = [maker.forge(rng, index) for index in range(len(genuine))]
        classes = [[pair[0] for pair in pairs], [pair[1] for pair in pairs]]
    for portraits in classes:
        for seed, face in enumerate(portraits):
            yield example_for(recipe, seed % 3 > 0, seed, face).crop
