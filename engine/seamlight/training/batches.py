"""Training batches. Each depends only on the seed and its step."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from seamlight.core.arrays import Floats
from seamlight.datasets.degradations import h264
from seamlight.datasets.portraits import Portrait
from seamlight.training.examples import Example, PairMaker, example_for
from seamlight.training.recipes import Recipe
from seamlight.training.trainer import Batch

_SHARP_ENOUGH = 170  # pixels; smaller faces teach less, and are drawn less often


class Batches:
    """Genuine crops and then forged ones, with what the recipe's method needs beside them."""

    def __init__(
        self, genuine: Sequence[Portrait], forged: Sequence[Portrait], recipe: Recipe, target: Sequence[Portrait] = ()
    ) -> None:
        self._genuine, self._forged, self._recipe, self._target = genuine, forged, recipe, target
        self._maker = PairMaker(genuine, recipe.blends)
        self._example = partial(example_for, recipe, recipe.degrade)
        sizes = np.array([min(face.region.side, _SHARP_ENOUGH) for face in genuine])
        self._chances = sizes / sizes.sum()

    def __call__(self, step: int) -> Batch:
        rng = np.random.default_rng([self._recipe.seed, step])
        chosen = rng.choice(len(self._genuine), self._recipe.pairs, p=self._chances)
        genuine, forged, masks, seeds = zip(*(self._pair(rng, index) for index in chosen), strict=True)
        faces, no_masks = genuine + forged, (None,) * len(masks)
        examples = list(map(self._example, seeds * 2, faces, no_masks + masks))
        batch = {
            "crops": _crops(examples),
            "labels": torch.arange(2.0).repeat_interleave(len(chosen)),
            "masks": torch.from_numpy(np.stack([example.mask for example in examples])),
            "mask_known": torch.tensor([mask is not None for mask in masks * 2], dtype=torch.float32),
        }
        if self._recipe.method == "difld":
            batch["compressed"] = _crops(list(map(self._example, seeds * 2, map(self._compressed, faces))))
        if self._target:
            drawn = (self._target[index] for index in rng.integers(len(self._target), size=len(faces)))
            batch["target"] = _crops([self._example(_seed(rng), face) for face in drawn])
        return batch

    def _pair(self, rng: Generator, index: int) -> tuple[Portrait, Portrait, Floats | None, int]:
        if self._forged and rng.random() < self._recipe.labelled_share:
            return self._genuine[index], self._forged[int(rng.integers(len(self._forged)))], None, _seed(rng)
        return *self._maker.forge(rng, index), _seed(rng)

    def _compressed(self, face: Portrait) -> Portrait:
        twin = h264(face.picture, self._recipe.compression.quantiser) if face.twin is None else face.twin
        return Portrait(twin, face.landmarks)


def _seed(rng: Generator) -> int:
    return int(rng.integers(1 << 30))


def _crops(examples: Sequence[Example]) -> Tensor:
    return torch.from_numpy(np.stack([example.crop for example in examples]))
