"""The starter's architecture: a published ViT with low-rank adapters and two heads.

One head judges each patch from a middle block, which places a seam. The other judges the whole face from the
class token of the last block, which carries over better to unseen tools.
"""

import math
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from seamlight.models.card import Architecture
from seamlight.models.detector import Detector, Seen, patch_grid, tapped_blocks, unit_pixels

# Adam moves every weight at one pace, which is too fast for a head that sums hundreds of inputs.
_HEAD_GAIN = 0.3
_ADAPTER_GAIN = 2.0


class LowRank(nn.Module):
    """A frozen linear layer plus a trained low-rank correction (Hu et al., "LoRA")."""

    def __init__(self, base: nn.Linear, rank: int) -> None:
        super().__init__()
        self.base = base
        self.down = nn.Parameter(torch.empty(rank, base.in_features).uniform_(-1, 1) / math.sqrt(base.in_features))
        self.up = nn.Parameter(torch.zeros(base.out_features, rank))

    def forward(self, tokens: Tensor) -> Tensor:
        flat = tokens.flatten(0, -2)
        corrected = torch.addmm(self.base(flat), flat @ self.down.T, self.up.T, alpha=_ADAPTER_GAIN)
        return corrected.unflatten(0, tokens.shape[:-1])

    def merged(self) -> nn.Linear:
        self.base.weight.data += _ADAPTER_GAIN * self.up.data @ self.down.data
        return self.base


class LowRankVit(Detector):
    def __init__(self, vit: Any, architecture: Architecture) -> None:
        super().__init__(vit)
        self.vit = vit.requires_grad_(False)
        for block in vit.blocks[architecture.frozen :]:
            block.norm1.requires_grad_(True)
            block.norm2.requires_grad_(True)
            block.attn.qkv = LowRank(block.attn.qkv, architecture.rank)
            block.mlp.fc2 = LowRank(block.mlp.fc2, architecture.rank)
        self._patch_depth = min(architecture.patch_depth, architecture.depth - 1)
        self.standardise_patches = nn.BatchNorm2d(vit.embed_dim, affine=False, momentum=0.03)
        self.standardise_face = nn.BatchNorm1d(vit.embed_dim, affine=False, momentum=0.03)
        # Output 0 of each head looks for blending. Each further output is a probe.
        self.patch_head = nn.Conv2d(vit.embed_dim, 1 + len(architecture.probes), 1)
        self.face_head = nn.Linear(vit.embed_dim, 1 + len(architecture.probes))
        for parameter in (*self.patch_head.parameters(), *self.face_head.parameters()):
            nn.init.zeros_(parameter)

    def features(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        """Those of each patch (N × C × rows × columns), and those of the whole face (N × C)."""
        return self._encode(crops)[1:]

    def _see(self, crops: Tensor) -> Seen:
        stages, patches, face = self._encode(crops)
        embedding = torch.cat([patches.mean((2, 3)), face], 1)
        return Seen(stages, embedding, self.log_odds_by_kind(patches, face).logsumexp(1))

    def _encode(self, crops: Tensor) -> tuple[list[Tensor], Tensor, Tensor]:
        pixels = unit_pixels(crops)
        quarter = pixels.shape[-1] // 4
        brightness = pixels[..., quarter:-quarter, quarter:-quarter].mean((1, 2, 3), keepdim=True)
        pixels = pixels * (0.45 / (brightness + 1e-3)).clamp(1, 4)  # a dim face is brought up to a usual exposure
        vit, width = self.vit, (self.vit.embed_dim,)
        tokens = vit.norm_pre(vit._pos_embed(vit.patch_embed(self._normalised(pixels))))
        stages, tapped = [], tapped_blocks(len(vit.blocks))
        for index, block in enumerate(vit.blocks[:-1]):
            tokens = block(tokens)
            if index in tapped:
                stages.append(patch_grid(tokens, vit))
            if index + 1 == self._patch_depth:
                patches = patch_grid(functional.layer_norm(tokens, width), vit)
        face = functional.layer_norm(_class_token(vit.blocks[-1], tokens), width)
        return stages, self.standardise_patches(patches) * _HEAD_GAIN, self.standardise_face(face) * _HEAD_GAIN

    def log_odds_by_kind(self, patches: Tensor, face: Tensor) -> Tensor:
        """N × outputs: the average of what the two heads say."""
        return pool(self.maps(self.patch_head(patches).float() + self.face_head(face).float()[..., None, None])) / 2

    def merged(self) -> Self:
        for parent in list(self.modules()):
            for name, child in parent.named_children():
                if isinstance(child, LowRank):
                    setattr(parent, name, child.merged())
        return super().merged()


def pool(maps: Tensor) -> Tensor:
    """N × outputs. A blend may cover only the mouth, so its patches' odds are averaged; a probe's log-odds are."""
    patches = maps.flatten(2)
    blended = patches[:, :1].logsumexp(2) - math.log(maps.shape[2] * maps.shape[3])
    return torch.cat([blended, patches.mean(2)[:, 1:]], 1)


def _class_token(block: Any, tokens: Tensor) -> Tensor:
    """The block's output for the class token alone. Nothing reads the patches after it, so they are not computed."""
    attention = block.attn
    query, key, value = (
        attention.qkv(block.norm1(tokens)).unflatten(2, (3, attention.num_heads, -1)).permute(2, 0, 3, 1, 4)
    )
    token = tokens[:, 0] + attention.proj(
        functional.scaled_dot_product_attention(query[:, :, :1], key, value).flatten(1)
    )
    result: Tensor = token + block.mlp(block.norm2(token))
    return result
