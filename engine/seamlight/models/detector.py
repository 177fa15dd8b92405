"""What every architecture offers to scoring, training, adaptation and Grad-CAM."""

import math
from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn

from seamlight.models.zone_head import ZoneHead

MOST_STAGES = 4


class Outputs(NamedTuple):
    stages: list[Tensor]  # feature maps from shallow to deep, each N × C × rows × columns
    embedding: Tensor  # N × D: what the decision is made from
    heads: Tensor  # N × H log-odds, in the order of `Architecture.head_names`
    log_odds: Tensor  # N: the heads, fused
    summary: Tensor  # what an added head reads beside the stages: the embedding, and any video head's texture


class Detector(nn.Module, ABC):
    """Takes crops as they are cut (N × H × W × 3, 8-bit RGB) and gives the log-odds that each is forged.

    Without their `motion`, the faces are taken to be stills.
    """

    _mean: Tensor
    _spread: Tensor
    full_precision = False  # true where it must stay in fp32 on a processor that has bf16
    fixed_statistics = False  # true where training must leave its batch normalisation as it is

    def __init__(self, backbone: Any) -> None:
        super().__init__()
        self.add_module("readouts", nn.ModuleList())  # the name of the added heads in model files
        self.video_head: Any = None  # a `VideoHead`, if it has one
        for name, key in (("_mean", "mean"), ("_spread", "std")):
            self.register_buffer(name, torch.tensor(backbone.pretrained_cfg[key]).view(3, 1, 1), persistent=False)

    @property
    def device(self) -> torch.device:
        return self._mean.device

    @property
    def added_heads(self) -> Any:
        """One `ZoneHead` for each adaptation, oldest first."""
        return self.get_submodule("readouts")

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for layer in self.modules():
            if self.fixed_statistics and isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
                layer.eval()
        return self

    def forward(self, crops: Tensor, motion: Tensor | None = None) -> Tensor:
        return self.outputs(crops, motion).log_odds

    def outputs(self, crops: Tensor, motion: Tensor | None = None, texture: Tensor | None = None) -> Outputs:
        """`texture` is the video head's reading of the crops. If it is not given, it is taken where it is needed."""
        stages, embedding, own = self._run(crops)
        summary = embedding
        if self.video_head:
            if texture is None:
                needed = self.added_heads or (motion is not None and motion.any())
                texture = self.video_head.read(crops) if needed else self.video_head.unread(crops)
            own, summary = self.video_head(texture, motion, own), torch.cat([embedding, texture[:, 1:]], 1)
        heads = torch.cat([own, *(head(stages, summary)[:, None] for head in self.added_heads)], 1)
        return Outputs(stages, embedding, heads, self.fuse(heads), summary)

    def fuse(self, heads: Tensor) -> Tensor:
        """The kinds of forgery exclude one another, so their odds add up. Each added head then amends the result."""
        count = len(self.added_heads)
        log_odds = heads[:, : heads.shape[1] - count].logsumexp(1)
        for index, head in enumerate(self.added_heads):
            log_odds = head.amend(log_odds, heads[:, index - count])
        return log_odds

    def novelty_of(self, embedding: Tensor) -> Tensor:
        """N distances from the faces that it learned from. Past 1, its score means nothing."""
        return torch.zeros_like(embedding[:, 0])

    def carry_novelty(self, before: Tensor, after: Tensor) -> None:
        """After tuning, given the embeddings of the same faces before and after it."""
        return None

    def add_head(self, pixels: int, kind: type[ZoneHead] = ZoneHead) -> ZoneHead:
        blank = self.outline(pixels)
        head = kind([stage.shape[1] for stage in blank.stages], blank.summary.shape[1]).to(self.device)
        self.added_heads.append(head)
        return head

    @torch.no_grad()
    def outline(self, pixels: int) -> Outputs:
        """Its outputs for a blank crop, for the shapes."""
        return self.eval().outputs(torch.zeros(1, pixels, pixels, 3, dtype=torch.uint8, device=self.device))

    def merged(self) -> Self:
        """Makes it quicker to score with, in place. The scores are the same; it can no longer be saved."""
        return self.eval().requires_grad_(False)

    @abstractmethod
    def grad_cam_layers(self) -> list[nn.Module]:
        """The layers that everything its own heads read passes through, in the order that they run."""

    @abstractmethod
    def _run(self, crops: Tensor) -> tuple[list[Tensor], Tensor, Tensor]:
        """The stages, the embedding, and the log-odds of the architecture's own heads."""

    def _normalised(self, pixels: Tensor) -> Tensor:
        return (pixels - self._mean) / self._spread


class Scoring(nn.Module):
    """A detector as the runtimes run it: N × (2 + H), the fused log-odds, the novelty, and each head's log-odds."""

    def __init__(self, detector: Detector) -> None:
        super().__init__()
        self.detector = detector.merged()

    def forward(self, crops: Tensor, motion: Tensor | None = None, texture: Tensor | None = None) -> Tensor:
        outputs = self.detector.outputs(crops, motion, texture)
        novelty = self.detector.novelty_of(outputs.embedding)
        return torch.cat([outputs.log_odds[:, None], novelty[:, None], outputs.heads], 1).float()


def unit_pixels(crops: Tensor) -> Tensor:
    """N × 3 × H × W, from 0 to 1."""
    return crops.permute(0, 3, 1, 2).float() / 255


def tapped_blocks(blocks: int) -> list[int]:
    """Every second transformer block, down from the last whose patches still reach the class token."""
    return sorted(range(blocks - 2, -1, -2)[:MOST_STAGES])


def feature_map(output: Tensor) -> Tensor:
    """What a layer gave, as N × C × rows × columns. Of a ViT's tokens, the last square number are its patches."""
    if output.dim() == 4:
        return output
    side = math.isqrt(int(output.shape[1]))
    return output[:, -side * side :].transpose(1, 2).unflatten(2, (side, side))
