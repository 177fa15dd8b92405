"""From a model file to OpenVINO's graphs."""

from collections.abc import Iterator

import torch
from timm.models.vision_transformer import Block
from torch import Tensor, nn

from seamlight.core.progress import OnProgress, Progress
from seamlight.faces.records import NO_MOTION
from seamlight.models.detector import Scoring
from seamlight.models.file import Model
from seamlight.models.networks import load_network
from seamlight.models.video_head import VideoHead
from seamlight.runtime.quiet_openvino import ov

_STAGE = "Preparing the detector for this processor (once)"


class _Reading(nn.Module):
    def __init__(self, head: VideoHead) -> None:
        super().__init__()
        self.head = head

    def forward(self, crops: Tensor) -> Tensor:
        return self.head.read(crops)


def convert(model: Model, bf16_blocks: bool, on_progress: OnProgress) -> Iterator[ov.Model]:
    """The scoring graph, and then any video head's, whose output is the first one's last input."""
    on_progress(Progress(_STAGE, 0, 3))
    network = Scoring(load_network(model))
    if bf16_blocks:
        _lower_precision(network)
    pixels, head = model.card.crop.pixels, network.detector.video_head
    crops, motion = torch.zeros(1, pixels, pixels, 3, dtype=torch.uint8), torch.zeros(1, len(NO_MOTION))
    on_progress(Progress(_STAGE, 1, 3))
    yield _graph(network, crops, motion, *([head.unread(crops)] if head else []))
    on_progress(Progress(_STAGE, 2, 3))
    if head:
        yield _graph(_Reading(head), crops)


@torch.no_grad()
def _graph(module: nn.Module, *example: Tensor) -> ov.Model:
    return ov.convert_model(torch.export.export(module, example), input=[each.shape for each in example])


def _lower_precision(network: nn.Module) -> None:
    """The linear layers of transformer blocks, which are nearly all of the work, go to bf16."""
    for block in (module for module in network.modules() if isinstance(module, Block)):
        for layer in (module for module in block.modules() if isinstance(module, nn.Linear)):
            layer.bfloat16().register_forward_pre_hook(lambda layer, inputs: inputs[0].bfloat16())
