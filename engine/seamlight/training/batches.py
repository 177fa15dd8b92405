"""Training batches. Each depends only on the seed and its step."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from seamlight.core.arrays import Floats
from seamlight.datasets.degradations import h264
from seamlight.datasets.examples import Example, as_filmed, as_framed, as_saved, treated
from seamlight.datasets.pairs import Pair
from seamlight.datasets.portraits import Portrait
from seamlight.training.mix import Source
from seamlight.training.recipes import Recipe
from seamlight.training.trainer import Batch


class Batches:
    """Genuine crops and then forged ones, with what the recipe's method needs beside them."""

    def __init__(self, mix: Sequence[Source], recipe: Recipe, target: Sequence[Portrait] = ()) -> None:
        self._mix, self._recipe, self._target = mix, recipe, target

    def __call__(self, step: int) -> Batch:
        rng, count = np.random.default_rng([self._recipe.seed, step]), self._recipe.pairs
        sources = [self._mix[each] for each in draw_sources(rng, self._mix, count)]
        genuine, forged, masks = zip(*(self._pair(rng, source) for source in sources), strict=True)
        seeds, degraded = [_seed(rng) for _ in sources], [rng.random() < source.degraded for source in sources]
        faces = genuine + forged
        examples = list(map(self._example, seeds * 2, degraded * 2, faces, (None,) * count + masks, strict=False))
        batch = {
            "crops": _crops(examples),
            "labels": torch.arange(2.0).repeat_interleave(count),
            "kinds": torch.tensor([source.head for source in sources]),
            "masks": torch.from_numpy(np.stack([example.mask for example in examples])),
            "mask_known": torch.tensor([mask is not None for mask in masks * 2], dtype=torch.float32),
            "seed": torch.tensor(_seed(rng)),
        }
        if self._recipe.method == "difld":
            twins = map(self._compressed, faces)
            batch["compressed"] = _crops(list(map(self._example, seeds * 2, degraded * 2, twins, strict=False)))
        if self._target:
            drawn = (self._target[index] for index in rng.integers(len(self._target), size=len(faces)))
            batch["target"] = _crops([self._example(_seed(rng), True, face) for face in drawn])
        return batch

    def _pair(self, rng: Generator, source: Source) -> Pair:
        pair = source.pairs.draw(rng)
        for name, share in self._recipe.treatments.items():
            if rng.random() < share:
                pair = treated(_seed(rng), pair, name)
        for name, share in source.genuine_treatments.items():
            if rng.random() < share:
                pair = pair._replace(genuine=treated(_seed(rng), pair, name).genuine)
        return pair

    def _example(self, seed: int, degraded: bool, face: Portrait, mask: Floats | None = None) -> Example:
        recipe = self._recipe
        if recipe.degrade and degraded:
            return as_filmed(seed, face, mask, recipe.pixels, recipe.margin, recipe.motion)
        return (as_saved if recipe.degrade else as_framed)(seed, face, mask, recipe.pixels, recipe.margin)

    def _compressed(self, face: Portrait) -> Portrait:
        twin = h264(face.picture, self._recipe.compression.quantiser) if face.twin is None else face.twin
        return Portrait(twin, face.landmarks)


def draw_sources(rng: Generator, mix: Sequence[Source], count: int) -> list[int]:
    """Evenly spaced draws give every batch about the whole mix."""
    edges = np.cumsum([source.share for source in mix]) / sum(source.share for source in mix)
    return list(np.searchsorted(edges[:-1], (np.arange(count) + rng.random()) / count).tolist())


def _seed(rng: Generator) -> int:
    return int(rng.integers(1 << 30))


def _crops(examples: Sequence[Example]) -> Tensor:
    return torch.from_numpy(np.stack([example.crop for example in examples]))
