"""The starter's architecture: a ViT with low-rank adapters, and a named head for each kind of forgery.

A head averages two opinions. One judges each patch from the middle blocks, where a tool's fine traces show, and weighs
the patches by attention. The other judges the whole face from the last class token, which carries over better to
unseen tools.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from seamlight.models.card import Architecture
from seamlight.models.low_rank import AdaptedVit, layer_normed
from seamlight.models.novelty import Novelty

# Adam moves every weight at one pace, which is too fast for a head that sums hundreds of inputs.
_HEAD_GAIN = 0.3


class Opinions(NamedTuple):
    """Log-odds, with one column for each head."""

    patches: Tensor  # N × patches × H
    pooled: Tensor  # N × H
    face: Tensor  # N × H


class LowRankVit(AdaptedVit):
    scale: Tensor
    bias: Tensor

    def __init__(self, vit: Any, architecture: Architecture) -> None:
        super().__init__(vit, architecture)
        heads, width = len(architecture.heads), vit.embed_dim
        self.standardise_patches = nn.BatchNorm1d(2 * width, affine=False, momentum=0.03)
        self.standardise_face = nn.BatchNorm1d(width, affine=False, momentum=0.03)
        self.patch_tokens = nn.Identity()  # a layer for Grad-CAM to listen at
        self.patch_head = nn.Linear(2 * width, 2 * heads)  # a patch's log-odds, then its attention
        self.face_head = nn.Linear(width, heads)
        for parameter in (*self.patch_head.parameters(), *self.face_head.parameters()):
            nn.init.zeros_(parameter)
        # Set after training, so that a head that is often wrong about genuine faces does not drown the others.
        self.register_buffer("scale", torch.ones(heads))
        self.register_buffer("bias", torch.zeros(heads))
        self.novelty = Novelty(width)

    def read(self, crops: Tensor, kept: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """What the heads judge: the patches (N × patches × 2D) and the class token (N × D)."""
        return self._read(*self.encode(crops, kept))

    def opinions(self, patches: Tensor, face: Tensor) -> Opinions:
        return self._judge(*self._standardised(patches, face))

    def novelty_of(self, embedding: Tensor) -> Tensor:
        return self.novelty(embedding[:, -self.vit.embed_dim :])

    def carry_novelty(self, before: Tensor, after: Tensor) -> None:
        self.novelty.carry(*(each[:, -self.vit.embed_dim :] for each in (before, after)))

    @torch.no_grad()
    def fit_novelty(self, faces: Tensor, beyond: float) -> None:
        """On the class tokens of training crops, which tell a drawing from a photograph better than patches do."""
        with torch.autocast(self.device.type, enabled=False):
            self.novelty.fit(self.eval().standardise_face(faces.float().to(self.device)) * _HEAD_GAIN, beyond)

    @torch.no_grad()
    def calibrate(self, head: int, scale: float, bias: float, patches: float) -> None:
        """Once, after training. The head's opinion of the patches gets the weight `patches`, and the other the rest."""
        self.scale[head], self.bias[head] = scale, bias
        for layer, weight in ((self.patch_head, patches), (self.face_head, 1 - patches)):
            layer.weight[head] *= 2 * weight
            layer.bias[head] *= 2 * weight

    def grad_cam_layers(self) -> list[nn.Module]:
        # The class token gathers its evidence over every block after those whose patches are judged.
        return [*(block.norm1 for block in self.vit.blocks[self._patch_depth :]), self.patch_tokens]

    def _run(self, crops: Tensor) -> tuple[list[Tensor], Tensor, Tensor]:
        by_block, token = self.encode(crops)
        patches, face = self._standardised(*self._read(by_block, token))
        opinions = self._judge(patches, face)
        heads = (opinions.pooled + opinions.face) / 2 * self.scale + self.bias
        return self.stages(by_block), torch.cat([patches.mean(1), face], 1), heads

    def _read(self, by_block: list[Tensor], token: Tensor) -> tuple[Tensor, Tensor]:
        read = by_block[2 * (self._patch_depth - 1) // 3], by_block[self._patch_depth - 1]
        patches = torch.cat([layer_normed(tokens[:, self.vit.num_prefix_tokens :]) for tokens in read], 2)
        return patches, layer_normed(token)

    def _standardised(self, patches: Tensor, face: Tensor) -> tuple[Tensor, Tensor]:
        patches = self.patch_tokens(self.standardise_patches(patches.flatten(0, 1)).view_as(patches))
        return patches * _HEAD_GAIN, self.standardise_face(face) * _HEAD_GAIN

    def _judge(self, patches: Tensor, face: Tensor) -> Opinions:
        log_odds, attention = self.patch_head(patches).float().chunk(2, 2)
        return Opinions(log_odds, (log_odds * attention.softmax(1)).sum(1), self.face_head(face).float())
