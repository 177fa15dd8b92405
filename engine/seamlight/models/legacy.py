"""What only model files of formats 1 to 3 need. Nothing but the loader imports it."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from seamlight.models.card import Architecture
from seamlight.models.detector import feature_map
from seamlight.models.low_rank import AdaptedVit, layer_normed
from seamlight.models.zone_head import ZoneHead

_HEAD_GAIN = 0.3
_LEAST_KEPT = 0.25


class BlendVit(AdaptedVit):
    """Its first output looks for blending. In format 1, each further one is a linear probe."""

    def __init__(self, vit: Any, architecture: Architecture) -> None:
        super().__init__(vit, architecture)
        self.standardise_patches = nn.BatchNorm2d(vit.embed_dim, affine=False, momentum=0.03)
        self.standardise_face = nn.BatchNorm1d(vit.embed_dim, affine=False, momentum=0.03)
        self.patch_head = nn.Conv2d(vit.embed_dim, 1 + len(architecture.probes), 1)
        self.face_head = nn.Linear(vit.embed_dim, 1 + len(architecture.probes))

    def grad_cam_layers(self) -> list[nn.Module]:
        return [self.vit.blocks[-1].norm1, self.standardise_patches]

    def _run(self, crops: Tensor) -> tuple[list[Tensor], Tensor, Tensor]:
        by_block, token = self.encode(crops)
        patches = self.standardise_patches(feature_map(layer_normed(by_block[self._patch_depth - 1])))
        patches, face = patches * _HEAD_GAIN, self.standardise_face(layer_normed(token)) * _HEAD_GAIN
        maps = self.patch_head(patches).float().flatten(2) + self.face_head(face).float()[..., None]
        blended = maps[:, :1].logsumexp(2) - math.log(maps.shape[2])
        return (
            self.stages(by_block),
            torch.cat([patches.mean((2, 3)), face], 1),
            torch.cat([blended, maps.mean(2)[:, 1:]], 1) / 2,
        )


class Allowance(ZoneHead):
    """It can only lower the log-odds so far, and only part of the way down to its threshold."""

    def amend(self, parent: Tensor, own: Tensor) -> Tensor:
        floor = self.mix[1] + _LEAST_KEPT * (parent - self.mix[1])
        return torch.minimum(parent, torch.maximum(own + self.mix[0] * parent, floor))
