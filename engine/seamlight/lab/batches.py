"""Training batches. Each depends only on the seed and its step."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.random import Generator

from seamlight.lab.examples import Example, PairMaker, as_filmed
from seamlight.lab.portraits import Portrait
from seamlight.lab.recipes import Recipe
from seamlight.learning.trainer import Batch

_SHARP_ENOUGH = 170  # pixels; smaller faces teach less, and are drawn less often


class Batches:
    def __init__(self, genuine: Sequence[Portrait], forged: Sequence[Portrait], recipe: Recipe) -> None:
        self._genuine, self._forged, self._recipe = genuine, forged, recipe
        self._maker = PairMaker(genuine, recipe.blends)
        sizes = np.array([min(face.region.side, _SHARP_ENOUGH) for face in genuine])
        self._chances = sizes / sizes.sum()

    def __call__(self, step: int) -> Batch:
        rng = np.random.default_rng([self._recipe.seed, step])
        chosen = rng.choice(len(self._genuine), self._recipe.pairs, p=self._chances)
        genuine, forged, known = zip(*(self._pair(rng, index) for index in chosen), strict=True)
        return {
            "crops": torch.from_numpy(np.stack([example.crop for example in genuine + forged])),
            "masks": torch.from_numpy(np.stack([example.mask for example in genuine + forged])),
            "mask_known": torch.tensor(known + known, dtype=torch.float32),
        }

    def _pair(self, rng: Generator, index: int) -> tuple[Example, Example, bool]:
        if self._forged and rng.random() < self._recipe.labelled_share:
            genuine, forged, mask = self._genuine[index], self._forged[int(rng.integers(len(self._forged)))], None
        else:
            genuine, forged, mask = self._maker.forge(rng, index)
        seed, pixels, margin = int(rng.integers(1 << 30)), self._recipe.pixels, self._recipe.margin
        filmed = as_filmed(seed, genuine, None, pixels, margin), as_filmed(seed, forged, mask, pixels, margin)
        return *filmed, mask is not None
