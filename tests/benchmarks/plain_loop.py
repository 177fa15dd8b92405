"""The loop to beat: every sampled frame converted, searched for faces and scored, one at a time, in eager fp32."""

from collections.abc import Collection
from pathlib import Path

import av
import torch

from seamlight.faces.finder import FaceFinder
from seamlight.faces.geometry import crop_face
from seamlight.faces.quality import reason_to_decline
from seamlight.models.file import Model
from seamlight.models.networks import load_network


class PlainLoop:
    """The same network and the same face finder as the product, and none of its shortcuts."""

    def __init__(self, model: Model) -> None:
        self._network, self._crop, self._finder = load_network(model), model.card.crop, FaceFinder()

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
