"""The loop to beat: every sampled frame converted, searched for faces and scored, one at a time, in eager fp32."""

from collections.abc import Callable, Collection
from pathlib import Path

import av
import timm
import torch

from seamlight.faces.geometry import crop_face
from seamlight.faces.quality import reason_to_decline
from seamlight.faces.records import NO_MOTION
from seamlight.faces.survey import shared_finder
from seamlight.models.card import Crop
from seamlight.models.detector import unit_pixels
from seamlight.models.file import Model
from seamlight.models.networks import load_network


class PlainLoop:
    """The same face finder as the product, and none of its shortcuts."""

    def __init__(self, network: Callable[[torch.Tensor], torch.Tensor], crop: Crop) -> None:
        self._network, self._crop, self._finder = network, crop, shared_finder()

    def scores(self, path: Path, frames: Collection[int]) -> list[float]:
        scores = []
        with av.open(str(path)) as container, torch.no_grad():
            for index, frame in enumerate(container.decode(video=0)):
                if index in frames:
                    picture = frame.to_ndarray(format="rgb24")
                    for face in self._finder.find(picture):
                        if not reason_to_decline(picture, face):
                            crop = crop_face(picture, face.region, self._crop.pixels, self._crop.margin)
                            scores.append(self._network(torch.from_numpy(crop)[None]).sigmoid().item())
        return scores


def detector_loop(model: Model) -> PlainLoop:
    """It is spared measuring the motion, but a face must move for the whole network to run."""
    network, motion = load_network(model), torch.tensor(NO_MOTION[None] + 0.01)
    return PlainLoop(lambda crops: network(crops, motion), model.card.crop)


def large_clip_loop() -> PlainLoop:
    """CLIP ViT-L/14 at 224 px, as GenD runs it. Untrained weights take the same time, and need no download."""
    network = timm.create_model("vit_large_patch14_clip_quickgelu_224", num_classes=1).eval()
    return PlainLoop(lambda crops: network(unit_pixels(crops)), Crop(224))
