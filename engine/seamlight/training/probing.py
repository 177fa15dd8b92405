"""Training the heads alone, on another model's adapters. Each pair goes through the backbone once, and is kept."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from seamlight.core.progress import Progress
from seamlight.errors import ModelError
from seamlight.models.batching import cpu_autocast
from seamlight.models.file import Model
from seamlight.models.low_rank_vit import LowRankVit
from seamlight.models.networks import own_state
from seamlight.models.resampling import pooled
from seamlight.training.batches import draw_sources
from seamlight.training.measurements import job_for, measured
from seamlight.training.mix import Source
from seamlight.training.recipes import Recipe
from seamlight.training.trainer import Batch

MEASURING = "Measuring training pairs"


def take_adapters(network: LowRankVit, recipe: Recipe, donor: Model, backbone_sha256: str) -> None:
    tensors, wanted = donor.tensors(), own_state(network.vit)
    same = (donor.card.backbone.sha256, donor.card.crop.pixels) == (backbone_sha256, recipe.pixels)
    theirs = {name: torch.tensor(tensors[f"vit.{name}"]) for name in wanted if f"vit.{name}" in tensors}
    sizes = [(each.depth, each.frozen, each.rank) for each in (donor.card.architecture, recipe)]
    if not same or sizes[0] != sizes[1] or theirs.keys() != wanted.keys():
        raise ModelError(f"the recipe's backbone, pixels, depth, frozen and rank must be those of {donor.card.name}")
    network.vit.load_state_dict(theirs, strict=False)


class MeasuredPairs:
    """Batches with what the heads read in place of crops. Each depends only on the seed and its step."""

    def __init__(self, mix: Sequence[Source], recipe: Recipe) -> None:
        self._mix, self._recipe = mix, recipe
        self._kept: list[Batch] = []  # for each source: genuine and forged × pairs × …

    def measure(self, network: LowRankVit, folder: Path) -> Iterator[Progress]:
        """A source that is already in `folder` is not measured again."""
        jobs = {
            f"pairs-{n}": job_for(n, each, self._recipe, partial(_measured, network))
            for n, each in enumerate(self._mix)
        }
        self._kept = yield from measured(MEASURING, jobs, folder)

    def faces(self) -> Iterator[Tensor]:
        return (kept["face"].flatten(0, 1) for kept in self._kept)

    def __call__(self, step: int) -> Batch:
        rng, count = np.random.default_rng([self._recipe.seed, step]), self._recipe.pairs
        sources = draw_sources(rng, self._mix, count)
        drawn = [(self._kept[each], rng.integers(self._kept[each]["face"].shape[1])) for each in sources]
        batch = {
            name: torch.stack([kept[name][:, pair] for kept, pair in drawn], 1).flatten(0, 1).float()
            for name in self._kept[0]
        }
        return batch | {
            "labels": torch.arange(2.0).repeat_interleave(count),
            "kinds": torch.tensor([self._mix[each].head for each in sources]),
        }


@torch.no_grad()
def _measured(network: LowRankVit, batch: Batch) -> Batch:
    with cpu_autocast(network):
        patches, face = network.eval().read(batch["crops"].to(network.device))
    masks = pooled(batch["masks"], network.vit.patch_embed.grid_size[0])
    read = {"patches": patches, "face": face, "masks": masks, "mask_known": batch["mask_known"]}
    return {name: tensor.unflatten(0, (2, -1)).cpu().half() for name, tensor in read.items()}
