"""Resizing square maps by matrix products, which every runtime has and is quick at."""

import torch
from torch import Tensor
from torch.nn import functional


def pooled(maps: Tensor, side: int) -> Tensor:
    """Adaptive average pooling, from … × S × S to … × side × side. Apple's MPS refuses torch's unless those divide."""
    size = maps.shape[-1]
    cells, places = torch.arange(side, device=maps.device)[:, None], torch.arange(size, device=maps.device)
    overlaps = (((places + 1) * side > cells * size) & (places * side < (cells + 1) * size)).float()
    return _along_both_sides(overlaps / overlaps.sum(1, keepdim=True), maps)


def bicubic(maps: Tensor, side: int) -> Tensor:
    """As torch's bicubic interpolation, which takes OpenVINO ten times as long."""
    size = maps.shape[-1]
    identity = torch.eye(size, device=maps.device)[None, None]
    return _along_both_sides(functional.interpolate(identity, (side, size), mode="bicubic")[0, 0], maps)


def _along_both_sides(weights: Tensor, maps: Tensor) -> Tensor:
    with torch.autocast(maps.device.type, enabled=False):
        return weights @ maps @ weights.T
