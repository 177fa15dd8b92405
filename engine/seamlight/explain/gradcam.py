"""Grad-CAM (Selvaraju et al.) for the forged class, on one fixed scale for every face."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from seamlight.core.arrays import Floats, Picture
from seamlight.models.file import Model
from seamlight.models.networks import load_network

FULL_SCALE = 10.0  # the log-odds at which a patch is as hot as the scale goes


class Explainer:
    def __init__(self, model: Model) -> None:
        self._network = load_network(model).merged()
        self._heard: list[Tensor] = []
        for part in (self._network, *self._network.readouts):
            part.get_submodule("maps").register_forward_hook(self._listen)

    def grad_cam(self, crop: Picture) -> Floats:
        """A coarse 0..1 map over the crop. Stretching it to fill that range would make a clean face look as hot."""
        self._heard.clear()
        gradients = torch.autograd.grad(self._network(torch.tensor(crop[None])).sum(), self._heard)
        maps = [
            (gradient.sum((2, 3), keepdim=True) * activation.detach()).sum(1, keepdim=True)
            for gradient, activation in zip(gradients, self._heard, strict=True)
        ]
        heat = torch.cat([functional.interpolate(each, maps[-1].shape[2:], mode="bilinear") for each in maps]).sum(0)
        return np.asarray((heat[0] / FULL_SCALE).clamp(0, 1))

    def _listen(self, layer: nn.Module, inputs: object, output: Tensor) -> Tensor:
        """The gradient stops here, which spares a pass back through the backbone."""
        self._heard.append(output.detach().requires_grad_())
        return self._heard[-1]
