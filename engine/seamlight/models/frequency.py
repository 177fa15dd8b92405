"""DomainForensics' frequency branch: a small transformer over the block DCT of Y, Cb and Cr."""

import math

import torch
from timm.models.vision_transformer import Block
from torch import Tensor, nn
from torch.nn import functional

_BLOCK = 8
_COEFFICIENTS = 3 * _BLOCK**2
_HEAD_WIDTH = 64
_TO_YCBCR = ((0.299, 0.587, 0.114), (-0.168736, -0.331264, 0.5), (0.5, -0.418688, -0.081312))  # as in JPEG


def block_dct_kernels() -> Tensor:
    """192 × 3 × 8 × 8. Convolved with RGB at a stride of 8, they give the orthonormal DCT-II of Y, then Cb, then Cr."""
    index = torch.arange(_BLOCK)
    basis = torch.cos(math.pi * index[:, None] * (2 * index + 1) / (2 * _BLOCK)) * math.sqrt(2 / _BLOCK)
    basis[0] /= math.sqrt(2)
    return torch.einsum("pc,uy,vx->puvcyx", torch.tensor(_TO_YCBCR), basis, basis).flatten(0, 2)


class FrequencyBranch(nn.Module):
    """From N × 3 × H × W pixels to N × channels."""

    _kernels: Tensor

    def __init__(self, pixels: int, channels: int, depth: int) -> None:
        super().__init__()
        self.register_buffer("_kernels", block_dct_kernels(), persistent=False)
        self.stem = nn.Sequential(
            nn.BatchNorm2d(_COEFFICIENTS, affine=False),
            *_normed(nn.Conv2d(_COEFFICIENTS, _COEFFICIENTS, 2, stride=2, groups=3)),
            *_normed(nn.Conv2d(_COEFFICIENTS, channels, 1)),
            *_normed(nn.Conv2d(channels, channels, 1)),
        )
        self.class_token = nn.Parameter(torch.zeros(1, 1, channels))
        self.positions = nn.Parameter(0.02 * torch.randn(1, 1 + (pixels // (2 * _BLOCK)) ** 2, channels))
        self.blocks = nn.Sequential(*(Block(channels, channels // _HEAD_WIDTH, qkv_bias=True) for _ in range(depth)))
        self.norm = nn.LayerNorm(channels)

    def forward(self, pixels: Tensor) -> Tensor:
        # In grey levels, or the highest frequencies would vanish under the standardisation's epsilon.
        coefficients = functional.conv2d(255 * pixels, self._kernels, stride=_BLOCK)
        patches = self.stem(coefficients).flatten(2).transpose(1, 2)
        tokens = torch.cat([self.class_token.expand(patches.shape[0], -1, -1), patches], 1) + self.positions
        summary: Tensor = self.norm(self.blocks(tokens)[:, 0])
        return summary


def _normed(convolution: nn.Conv2d) -> tuple[nn.Module, ...]:
    return convolution, nn.BatchNorm2d(convolution.out_channels), nn.GELU()
