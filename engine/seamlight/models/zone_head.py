"""The head that an adaptation adds to a detector: linear in the face's zones, at several depths.

Crops are aligned, so a zone is a fixed part of the crop. Setting the zones against the surroundings shows traces
that a detector's own heads were never taught.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from seamlight.models.resampling import pooled

GRID = 10
ZONES = ("surroundings", "eyes", "nose", "mouth")
# How fast the parent's vote fades below its threshold.
_FADE = 4.0


def _zone_weights() -> Tensor:
    """Zones × GRID × GRID, each summing to 1."""
    zones = torch.zeros(len(ZONES), GRID, GRID)
    zones[0] = 1
    zones[0, 1:9, 2:8] = 0
    zones[1, 2:5, 2:8] = zones[2, 5:7, 2:8] = zones[3, 7:9, 3:7] = 1
    return zones / zones.sum((1, 2), keepdim=True)


def _on_grid(stage: Tensor) -> Tensor:
    standard = functional.layer_norm(stage.float().permute(0, 2, 3, 1), stage.shape[1:2]).permute(0, 3, 1, 2)
    return standard if standard.shape[-1] == GRID else pooled(standard, GRID)


def zone_features(stages: Sequence[Tensor], summary: Tensor) -> tuple[Tensor, Tensor]:
    """The rows that the head is linear in, and their part from the surroundings, which a forgery leaves alone."""
    weights = _zone_weights().to(summary.device)
    means = [torch.einsum("nchw,zhw->nzc", _on_grid(stage), weights) for stage in stages]
    surroundings = torch.cat([each[:, 0] for each in means[:3]], 1)
    return torch.cat([*(each.flatten(1) for each in means), summary.float()], 1), surroundings


def with_parents_vote(own: Tensor, parent: Tensor, threshold: Tensor | float) -> Tensor:
    """Whatever the parent puts above its threshold stays there, so adapting to one tool forgets no other."""
    return torch.maximum(own, torch.minimum(parent, threshold + _FADE * (parent - threshold)))


class ZoneHead(nn.Module):
    """Its tensors are buffers: they are fitted in closed form, and no optimiser should touch them."""

    weights: Tensor
    offsets: Tensor
    mix: Tensor
    _zones: Tensor

    def __init__(self, channels: Sequence[int], width: int) -> None:
        super().__init__()
        self._sizes = [len(ZONES) * each for each in channels] + [width]
        self.maps = nn.Identity()  # a layer for Grad-CAM to listen at
        self.register_buffer("weights", torch.zeros(sum(self._sizes)))
        self.register_buffer("offsets", torch.zeros(len(ZONES) + 1))  # of each zone, and of the whole
        self.register_buffer("mix", torch.zeros(2))  # the weight of the parent's log-odds, and its threshold
        self.register_buffer("_zones", _zone_weights() * GRID**2, persistent=False)

    def forward(self, stages: Sequence[Tensor], summary: Tensor) -> Tensor:
        *by_stage, whole = self.weights.split(self._sizes)
        local = self.offsets[:-1, None, None] + sum(
            functional.conv2d(_on_grid(stage), weights.view(len(ZONES), -1, 1, 1)).float()
            for weights, stage in zip(by_stage, stages, strict=True)
        )
        overall = (summary.float() * whole).sum(1) + self.offsets[-1]
        evidence: Tensor = self.maps((local * self._zones).sum(1, keepdim=True) + overall[:, None, None, None])
        return evidence.mean((1, 2, 3))

    def amend(self, parent: Tensor, own: Tensor) -> Tensor:
        """The detector's log-odds with this head, from those without it and the head's own."""
        return with_parents_vote(own + self.mix[0] * parent, parent, self.mix[1])

    def assign(self, weights: Tensor, centre: Tensor, bias: float, parent_weight: float, threshold: float) -> None:
        """Makes it give weights · (zone features − centre) + parent_weight × the parent's log-odds + bias."""
        *by_stage, whole = (weights * centre).split(self._sizes)
        by_zone = torch.stack([each.view(len(ZONES), -1).sum(1) for each in by_stage]).sum(0)
        self.weights.copy_(weights)
        self.offsets.copy_(torch.cat([-by_zone, bias - whole.sum(0, keepdim=True)]))
        self.mix.copy_(torch.tensor([parent_weight, threshold]))
