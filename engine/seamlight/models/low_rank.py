"""A published ViT that is tuned through low-rank adapters, and runs only as far as its heads need."""

import math
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from seamlight.models.card import Architecture
from seamlight.models.detector import Detector, feature_map, tapped_blocks, unit_pixels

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


class AdaptedVit(Detector):
    """The trunk. A subclass supplies the heads."""

    def __init__(self, vit: Any, architecture: Architecture) -> None:
        super().__init__(vit)
        self.vit = vit.requires_grad_(False)
        for block in vit.blocks[architecture.frozen :]:
            block.norm1.requires_grad_(True)
            block.norm2.requires_grad_(True)
            block.attn.qkv = LowRank(block.attn.qkv, architecture.rank)
            block.mlp.fc2 = LowRank(block.mlp.fc2, architecture.rank)
        self._patch_depth = min(architecture.patch_depth, architecture.depth - 1)

    def encode(self, crops: Tensor, kept: Tensor | None = None) -> tuple[list[Tensor], Tensor]:
        """The tokens after each block but the last, and the class token after that.

        `kept` (N × K) names the only patches to compute, which makes training quicker.
        """
        vit, prefix = self.vit, self.vit.num_prefix_tokens
        tokens = embedded(vit, self._normalised(exposed(crops)))
        if kept is not None:
            tokens = torch.cat([tokens[:, :prefix], tokens[:, prefix:].take_along_dim(kept[..., None], 1)], 1)
        by_block = []
        for block in vit.blocks[:-1]:
            by_block.append(tokens := block(tokens))
        return by_block, class_token(vit.blocks[-1], tokens)

    def train(self, mode: bool = True) -> Self:
        for block in self.vit.blocks:
            # On a CPU the fused kernel's backward pass is several times slower than plain products.
            block.attn.fused_attn = not (mode and self.device.type == "cpu")
        return super().train(mode)

    def stages(self, by_block: list[Tensor]) -> list[Tensor]:
        return [feature_map(by_block[index]) for index in tapped_blocks(len(self.vit.blocks))]

    def merged(self) -> Self:
        for parent in list(self.modules()):
            for name, child in parent.named_children():
                if isinstance(child, LowRank):
                    setattr(parent, name, child.merged())
        return super().merged()


def exposed(crops: Tensor) -> Tensor:
    """As `unit_pixels`, with a dim face brought up to a usual exposure."""
    pixels = unit_pixels(crops)
    quarter = pixels.shape[-1] // 4
    brightness = pixels[..., quarter:-quarter, quarter:-quarter].mean((1, 2, 3), keepdim=True)
    return pixels * (0.45 / (brightness + 1e-3)).clamp(1, 4)


def embedded(vit: Any, pixels: Tensor) -> Tensor:
    """The tokens that go into a ViT's first block."""
    return vit.norm_pre(vit._pos_embed(vit.patch_embed(pixels)))


def class_token(block: Any, tokens: Tensor) -> Tensor:
    """The block's output for the class token alone. Nothing reads the patches after it, so they are not computed."""
    attention = block.attn
    query, key, value = (
        attention.qkv(block.norm1(tokens)).unflatten(2, (3, attention.num_heads, -1)).permute(2, 0, 3, 1, 4)
    )
    attended = functional.scaled_dot_product_attention(attention.q_norm(query[:, :, :1]), attention.k_norm(key), value)
    token = tokens[:, 0] + block.ls1(attention.proj(attention.norm(attended.flatten(1))))
    result: Tensor = token + block.ls2(block.mlp(block.norm2(token)))
    return result


def layer_normed(tokens: Tensor) -> Tensor:
    return functional.layer_norm(tokens, tokens.shape[-1:])
