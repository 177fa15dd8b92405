"""Grad-CAM (Selvaraju et al.) for the forged class, on one fixed scale for every face."""

import numpy as np
import torch
from pytorch_grad_cam import GradCAM

from seamlight.models.file import Model
from seamlight.models.networks import load_network
from seamlight.pictures import Floats, Picture

FULL_SCALE = 5.0  # the log-odds at which a patch is as hot as the scale goes


class Explainer:
    def __init__(self, model: Model) -> None:
        self._network = load_network(model).merged()
        # The gradient is needed only as far back as the heads, which spares a pass through the backbone.
        self._network.patch_head.requires_grad_(True)
        self._cam = GradCAM(self._network, [self._network.maps])

    def grad_cam(self, crop: Picture) -> Floats:
        """A coarse 0..1 map over the crop.

        Calling the library's object would stretch each map to fill 0..1, making a clean face as hot as a forged one.
        """
        crops, hooks = torch.tensor(crop[None]), self._cam.activations_and_grads
        hooks(crops).sum().backward()
        activations, gradients = hooks.activations[0].numpy(), hooks.gradients[0].numpy()
        heat = self._cam.get_cam_image(crops, self._network.maps, [], activations, gradients)[0]
        return np.asarray(np.clip(heat * heat.size / FULL_SCALE, 0, 1))
