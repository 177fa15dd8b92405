"""A convolutional or ViT backbone from timm, with every layer trained: alone, or as DomainForensics' visual branch."""

from contextlib import ExitStack
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from seamlight.models.card import Architecture
from seamlight.models.detector import MOST_STAGES, Detector, Seen, patch_grid, tapped_blocks, unit_pixels
from seamlight.models.frequency import FrequencyBranch

_PROJECTION = 1024


class _TimmDetector(Detector):
    def __init__(self, backbone: Any) -> None:
        super().__init__(backbone)
        self.backbone = backbone
        self._width = backbone.head_hidden_size
        names = [each["module"] for each in backbone.feature_info]
        is_vit = hasattr(backbone, "num_prefix_tokens")
        self._taps = [names[index] for index in tapped_blocks(len(names))] if is_vit else names[-MOST_STAGES:]

    def _look(self, pixels: Tensor) -> tuple[list[Tensor], Tensor]:
        """The stages, and the pooled features. Not every timm network can hand out its stages, so hooks take them."""
        stages: list[Tensor] = []
        with ExitStack() as hooks:
            for name in self._taps:
                hooks.enter_context(self.backbone.get_submodule(name).register_forward_hook(partial(self._tap, stages)))
            return stages, self.backbone(self._normalised(pixels))

    def _tap(self, stages: list[Tensor], layer: nn.Module, inputs: object, output: Tensor) -> Tensor:
        tokens = output.dim() == 3
        stages.append(patch_grid(output, self.backbone) if tokens else output)
        if len(stages) < len(self._taps):
            return output
        heard: Tensor = self.maps(stages[-1])
        if not tokens:
            return heard.clone()  # the next layer may work in place
        return torch.cat([output[:, : self.backbone.num_prefix_tokens], heard.flatten(2).transpose(1, 2)], 1)


class Classifier(_TimmDetector):
    def __init__(self, backbone: Any) -> None:
        super().__init__(backbone)
        self.head = nn.Linear(self._width, 1)

    def _see(self, crops: Tensor) -> Seen:
        stages, pooled = self._look(unit_pixels(crops))
        return Seen(stages, pooled, self.head(pooled)[:, 0].float())


class TwoBranch(_TimmDetector):
    """The network of Lv et al., "DomainForensics", section III-E."""

    def __init__(self, backbone: Any, architecture: Architecture, pixels: int) -> None:
        super().__init__(backbone)
        self.frequency = FrequencyBranch(pixels, architecture.frequency_channels, architecture.frequency_depth)
        self.project_visual = nn.Linear(self._width, _PROJECTION)
        self.project_frequency = nn.Linear(architecture.frequency_channels, _PROJECTION)
        self.head = nn.Sequential(nn.Linear(2 * _PROJECTION, _PROJECTION), nn.GELU(), nn.Linear(_PROJECTION, 2))

    def _see(self, crops: Tensor) -> Seen:
        pixels = unit_pixels(crops)
        stages, visual = self._look(pixels)
        both = torch.cat([self.project_visual(visual), self.project_frequency(self.frequency(pixels))], 1)
        classes = self.head(both).float()
        return Seen(stages, both, classes[:, 1] - classes[:, 0])
