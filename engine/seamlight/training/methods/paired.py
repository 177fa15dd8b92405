"""Supervised training on pairs of a genuine and a forged crop."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from seamlight.models.low_rank_vit import LowRankVit, pool
from seamlight.training.trainer import Batch, Losses


def pair_loss(genuine: Tensor, forged: Tensor) -> Tensor:
    """mean softplus(genuine − forged), for log-odds of shape N. Whatever the two crops share cancels out."""
    return functional.softplus(genuine - forged).mean()


def patch_loss(maps: Tensor, masks: Tensor, known: Tensor) -> Tensor:
    """Cross-entropy of patch log-odds (N × 1 × h × w) against masks (N × H × W), over the `known` (N) crops."""
    shares = functional.adaptive_avg_pool2d(masks[:, None], (maps.shape[2], maps.shape[3]))
    return functional.binary_cross_entropy_with_logits(maps, shares, known[:, None, None, None].expand_as(maps))


class Paired(nn.Module):
    """A batch holds `crops`, `masks` and `mask_known`: first the genuine crops, then their forgeries in order."""

    def __init__(self, network: LowRankVit) -> None:
        super().__init__()
        self.network = network

    def forward(self, batch: Batch) -> Losses:
        patches, face = self.network.features(batch["crops"])
        maps, whole = self.network.patch_head(patches)[:, :1].float(), self.network.face_head(face)[:, 0].float()
        genuine, forged = whole.chunk(2)
        labels = torch.cat([torch.zeros_like(genuine), torch.ones_like(forged)])
        # Each head must be right alone, so that neither leans on the other.
        return {
            "face": functional.binary_cross_entropy_with_logits(whole, labels),
            "pair": pair_loss(genuine, forged) / 2,
            "pooled": functional.binary_cross_entropy_with_logits(pool(maps)[:, 0], labels) / 4,
            "patch": patch_loss(maps, batch["masks"], batch["mask_known"]) / 2,
        }
