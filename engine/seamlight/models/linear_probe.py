"""A second opinion for the heads: a linear probe on the middle blocks of another ViT, which stays as published.

A backbone that was tuned on blends has learned to look for seams. A self-supervised one still describes the texture
of skin, teeth and eyes, where a decoder leaves its trace. The two err on different faces, so their log-odds are added.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from seamlight.models.detector import feature_map
from seamlight.models.low_rank import exposed, layer_normed

# From brows to chin and cheek to cheek, as shares of the crop. Hair and background would tell it the scene.
_ROWS, _COLUMNS = (0.18, 0.91), (0.18, 0.82)


class LinearProbe(nn.Module):
    """Its tensors are buffers: they are fitted in closed form, and no optimiser should touch them."""

    weights: Tensor
    centre: Tensor
    gains: Tensor  # for each head
    _face: Tensor
    _mean: Tensor
    _spread: Tensor

    def __init__(self, vit: Any, blocks: Sequence[int], heads: int) -> None:
        super().__init__()
        self.vit, self._blocks = vit.requires_grad_(False), set(blocks)
        self.votes = nn.Identity()  # a layer for Grad-CAM to listen at
        side, channels = vit.patch_embed.grid_size[0], len(self._blocks) * vit.embed_dim
        face = torch.zeros(side, side)
        face[*(slice(round(start * side), round(end * side)) for start, end in (_ROWS, _COLUMNS))] = 1
        self.register_buffer("_face", face / face.mean(), persistent=False)
        for name, size in (("weights", channels), ("centre", channels), ("gains", heads)):
            self.register_buffer(name, torch.zeros(size))
        for name, key in (("_mean", "mean"), ("_spread", "std")):
            self.register_buffer(name, torch.tensor(vit.pretrained_cfg[key]).view(3, 1, 1), persistent=False)

    def features(self, crops: Tensor) -> Tensor:
        """N × channels: what it is linear in."""
        return (feature_map(self._patches(crops)) * self._face).mean((2, 3))

    def forward(self, crops: Tensor) -> Tensor:
        """N × heads: what it adds to their log-odds."""
        votes = ((self._patches(crops) - self.centre) * self.weights).sum(2, keepdim=True)
        opinion: Tensor = self.votes(feature_map(votes) * self._face).mean((2, 3))
        return opinion * self.gains

    def _patches(self, crops: Tensor) -> Tensor:
        vit, read = self.vit, []
        tokens = vit.norm_pre(vit._pos_embed(vit.patch_embed((exposed(crops) - self._mean) / self._spread)))
        for number, block in enumerate(vit.blocks, 1):
            tokens = block(tokens)
            if number in self._blocks:
                read.append(layer_normed(tokens[:, vit.num_prefix_tokens :].float()))
        return torch.cat(read, 2)
