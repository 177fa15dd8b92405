"""Supervised training on pairs of a genuine and a forged crop."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from seamlight.models.low_rank_vit import LowRankVit
from seamlight.models.resampling import pooled
from seamlight.training.trainer import Batch, Losses

_KIND_WEIGHT = 0.15
_PATCH_PRIOR = -1.0  # log-odds: half of the crops are forged, but only about a quarter of the patches


def pair_loss(genuine: Tensor, forged: Tensor) -> Tensor:
    """mean softplus(genuine − forged), for log-odds of shape N. Whatever the two crops share cancels out."""
    return functional.softplus(genuine - forged).mean()


def patch_loss(patches: Tensor, shares: Tensor, known: Tensor) -> Tensor:
    """Cross-entropy of patch log-odds (N × P) against each patch's forged share, over the `known` (N) crops."""
    return functional.binary_cross_entropy_with_logits(patches, shares, known[:, None].expand_as(patches))


class Paired(nn.Module):
    """A batch holds `crops`, `masks` and `mask_known`: first the genuine crops, then their forgeries in order.
    Where only the heads learn, it holds `patches` and `face` in place of the crops.

    `kinds` gives each pair's head. A head learns from its own pairs, and from every genuine crop through the fused
    score. Each step leaves out `dropout` of the patches, the same in both crops of a pair (Li et al., "Scaling
    Language-Image Pre-training via Masking").
    """

    def __init__(self, network: LowRankVit, dropout: float = 0.0) -> None:
        super().__init__()
        self.network, self._dropout = network, dropout

    def forward(self, batch: Batch) -> Losses:
        shares = pooled(batch["masks"], self.network.vit.patch_embed.grid_size[0]).flatten(1).clamp(0, 1)
        if "crops" in batch:
            kept = self._kept(shares, int(batch["seed"]))
            read, shares = self.network.read(batch["crops"], kept), shares.take_along_dim(kept, 1)
        else:
            read = batch["patches"], batch["face"]
        opinions, labels, kinds = self.network.opinions(*read), batch["labels"], batch["kinds"]
        own = kinds.repeat(2)[:, None]
        both = (opinions.face + opinions.pooled) / 2
        entropy = functional.binary_cross_entropy_with_logits
        patches = opinions.patches.take_along_dim(own[..., None], 2)[..., 0] + _PATCH_PRIOR
        # Each opinion must be right alone, so that neither leans on the other.
        return {
            "face": entropy(opinions.face.take_along_dim(own, 1)[:, 0], labels) / 2,
            "pooled": entropy(opinions.pooled.take_along_dim(own, 1)[:, 0], labels) / 4,
            "fused": entropy(both.logsumexp(1) - math.log(both.shape[1]), labels) / 2,
            "pair": pair_loss(*both.take_along_dim(own, 1)[:, 0].chunk(2)) / 2,
            "patch": patch_loss(patches, shares, batch["mask_known"]) / 2,
            "kind": functional.cross_entropy(both[len(kinds) :], kinds) * _KIND_WEIGHT,
        }

    def _kept(self, shares: Tensor, seed: int) -> Tensor:
        crops, patches = shares.shape
        order = torch.rand(crops // 2, patches, generator=torch.Generator().manual_seed(seed)).argsort(1)
        return order[:, : max(1, round(patches * (1 - self._dropout)))].repeat(2, 1).to(shares.device)
