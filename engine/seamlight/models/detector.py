"""What every architecture offers to scoring, training, adaptation and Grad-CAM."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn

from seamlight.models.readout import Readout

MOST_STAGES = 4


class Seen(NamedTuple):
    stages: list[Tensor]  # feature maps from shallow to deep, each N × C × rows × columns
    embedding: Tensor  # N × D: what the decision is made from
    log_odds: Tensor  # N


class Detector(nn.Module, ABC):
    """Takes crops as they are cut (N × H × W × 3, 8-bit RGB) and gives the log-odds that each is forged."""

    _mean: Tensor
    _spread: Tensor
    full_precision = False  # true where it must stay in fp32 on a processor that has bf16

    def __init__(self, backbone: Any) -> None:
        super().__init__()
        self.readouts = nn.ModuleList()  # each builds on the score so far
        self.maps = nn.Identity()  # where Grad-CAM listens
        for name, key in (("_mean", "mean"), ("_spread", "std")):
            self.register_buffer(name, torch.tensor(backbone.pretrained_cfg[key]).view(3, 1, 1), persistent=False)

    @property
    def device(self) -> torch.device:
        return self._mean.device

    def forward(self, crops: Tensor) -> Tensor:
        return self.see(crops).log_odds

    def see(self, crops: Tensor) -> Seen:
        seen = self._see(crops)
        for readout in self.readouts:
            seen = seen._replace(log_odds=readout(*seen))
        return seen

    def add_readout(self, pixels: int, kind: type[Readout] = Readout) -> Readout:
        seen = self.outline(pixels)
        readout = kind([stage.shape[1] for stage in seen.stages], seen.embedding.shape[1]).to(self.device)
        self.readouts.append(readout)
        return readout

    @torch.no_grad()
    def outline(self, pixels: int) -> Seen:
        """What it sees in a blank crop, for the shapes."""
        return self.eval()._see(torch.zeros(1, pixels, pixels, 3, dtype=torch.uint8, device=self.device))

    def merged(self) -> Self:
        """Makes it quicker to score with, in place. The scores are the same; it can no longer be saved."""
        return self.eval().requires_grad_(False)

    @abstractmethod
    def _see(self, crops: Tensor) -> Seen: ...

    def _normalised(self, pixels: Tensor) -> Tensor:
        return (pixels - self._mean) / self._spread


def unit_pixels(crops: Tensor) -> Tensor:
    """N × 3 × H × W, from 0 to 1."""
    return crops.permute(0, 3, 1, 2).float() / 255


def tapped_blocks(blocks: int) -> list[int]:
    """Every second transformer block, down from the last whose patches still reach the class token."""
    return sorted(range(blocks - 2, -1, -2)[:MOST_STAGES])


def patch_grid(tokens: Tensor, vit: Any) -> Tensor:
    return tokens[:, vit.num_prefix_tokens :].transpose(1, 2).unflatten(2, vit.patch_embed.grid_size)
