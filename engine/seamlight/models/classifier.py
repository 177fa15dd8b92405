"""A convolutional or ViT backbone from timm, with every layer trained: alone, or as DomainForensics' visual branch."""

from contextlib import ExitStack
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from seamlight.models.card import Architecture
from seamlight.models.detector import MOST_STAGES, Detector, feature_map, tapped_blocks, unit_pixels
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

    def grad_cam_layers(self) -> list[nn.Module]:
        return [self.backbone.get_submodule(self._taps[-1])]

    def _encode(self, pixels: Tensor) -> tuple[list[Tensor], Tensor]:
        """The stages, and the pooled features. Not every timm network can hand out its stages, so hooks take them."""
        stages: list[Tensor] = []
        with ExitStack() as hooks:
            for name in self._taps:
                hooks.enter_context(self.backbone.get_submodule(name).register_forward_hook(partial(self._tap, stages)))
            return stages, self.backbone(self._normalised(pixels))

    def _tap(self, stages: list[Tensor], layer: nn.Module, inputs: object, output: Tensor) -> Tensor:
        stages.append(feature_map(output))
        return output.clone() if len(stages) == len(self._taps) else output  # the next layer may work in place


class Classifier(_TimmDetector):
    def __init__(self, backbone: Any) -> None:
        super().__init__(backbone)
        self.head = nn.Linear(self._width, 1)

    def _run(self, crops: Tensor) -> tuple[list[Tensor], Tensor, Tensor]:
        stages, pooled = self._encode(unit_pixels(crops))
        return stages, pooled, self.head(pooled).float()


class TwoBranch(_TimmDetector):
    """The network of Lv et al., "DomainForensics", section III-E."""

    def __init__(self, backbone: Any, architecture: Architecture, pixels: int) -> None:
        super().__init__(backbone)
        self.frequency = FrequencyBranch(pixels, architecture.frequency_channels, architecture.frequency_depth)
        self.project_visual = nn.Linear(self._width, _PROJECTION)
        self.project_frequency = nn.Linear(architecture.frequency_channels, _PROJECTION)
        self.head = nn.Sequential(nn.Linear(2 * _PROJECTION, _PROJECTION), nn.GELU(), nn.Linear(_PROJECTION, 2))

    def _run(self, crops: Tensor) -> tuple[list[Tensor], Tensor, Tensor]:
        pixels = unit_pixels(crops)
        stages, visual = self._encode(pixels)
        both = torch.cat([self.project_visual(visual), self.project_frequency(self.frequency(pixels))], 1)
        classes = self.head(both).float()
        return stages, both, classes[:, 1:] - classes[:, :1]
