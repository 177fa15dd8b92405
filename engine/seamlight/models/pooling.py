"""Adaptive average pooling that runs everywhere. Apple's MPS refuses torch's own unless the sizes divide."""

import torch
from torch import Tensor


def pooled(maps: Tensor, side: int) -> Tensor:
    """From … × S × S to … × side × side."""
    size = maps.shape[-1]
    cells, places = torch.arange(side, device=maps.device)[:, None], torch.arange(size, device=maps.device)
    overlaps = (((places + 1) * side > cells * size) & (places * side < (cells + 1) * size)).float()
    averages = overlaps / overlaps.sum(1, keepdim=True)
    with torch.autocast(maps.device.type, enabled=False):
        return averages @ maps @ averages.T
