"""Grad-CAM (Selvaraju et al.) for the forged class, on one fixed scale for every face."""

from typing import Any

import cv2
import numpy as np
import torch
from pytorch_grad_cam import GradCAM
from torch.nn.functional import softplus

from seamlight.core.arrays import Floats, Picture
from seamlight.faces.records import NO_MOTION
from seamlight.models.batching import cpu_autocast
from seamlight.models.detector import feature_map
from seamlight.models.file import Model
from seamlight.models.networks import load_network

FULL_SCALE = 10.0  # the log-odds at which a patch is as hot as the scale goes


class Explainer(GradCAM):
    def __init__(self, model: Model) -> None:
        network = load_network(model).merged()
        votes = [network.video_head.votes] if network.video_head else []
        layers = [*network.grad_cam_layers(), *votes, *(head.maps for head in network.added_heads)]
        # The package calls the network with the crops alone.
        self._motion = NO_MOTION
        network.register_forward_pre_hook(lambda network, crops: (*crops, torch.tensor(self._motion[None])))
        for layer in layers:
            # A frozen backbone gives no gradient. Starting one at each layer also counts no path twice.
            layer.register_forward_hook(lambda layer, inputs, output: output.detach().requires_grad_())
        super().__init__(network, layers, feature_map)

    def grad_cam(self, crop: Picture, motion: Floats = NO_MOTION) -> Floats:
        """A coarse 0..1 map over the crop."""
        self._motion = motion
        # The slope of softplus is the score, so whatever raised a score that stayed low is drawn faintly.
        with cpu_autocast(self.model):
            return np.asarray(self.forward(torch.tensor(crop[None]), [softplus]))

    def compute_cam_per_layer(self, crops: torch.Tensor, targets: list[Any], eigen_smooth: bool) -> list[Floats]:
        """The package would stretch each map to fill 0..1, which makes a clean face look as hot as a forged one."""
        heard = self.activations_and_grads  # not from every layer: a still does not reach the video head's
        return [
            self.get_cam_image(crops, None, targets, activations.float().numpy(), gradients.float().numpy())
            for activations, gradients in zip(heard.activations, heard.gradients, strict=True)
        ]

    def aggregate_multi_layers(self, maps: list[Floats]) -> Floats:
        # Each cell of a map is a share of the log-odds. Times their number, it is as if all were like that one.
        size = maps[0].shape[1:]
        log_odds = np.sum([cv2.resize(each[0] * each.size, size) for each in maps], axis=0)
        return np.asarray((log_odds / FULL_SCALE).clip(0, 1))
