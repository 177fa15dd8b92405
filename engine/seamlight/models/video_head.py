"""The head for today's video tools: linear in the texture of a face, and in how its parts move.

A backbone that was tuned on blends has learned to look for seams, and these tools leave none. So the texture comes from
the middle blocks of a second ViT, which stays as published. A face that does not move is left to the other heads.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from seamlight.faces.records import NO_MOTION, WITHIN_THE_HEAD
from seamlight.models.detector import feature_map
from seamlight.models.low_rank import embedded, exposed, layer_normed
from seamlight.models.resampling import bicubic

# From brows to chin, as shares of the crop: the rest would tell it the scene. Enlarged, it shows finer traces.
_TOP, _LEFT, _SIDE = 0.175, 0.125, 0.75
PIXELS = 168
_JITTER = 1e-3  # of the mesh, in its own radii
_LEAST_MOTION, _FADE = 2 * _JITTER, 3.0  # below that it loses so much in log-odds for each factor of e
_SILENT = -20.0
_DISCOUNT = 0.6  # of the way by which another head falls short of the pivot


class VideoHead(nn.Module):
    """Its tensors are buffers: they are fitted in closed form, and no optimiser should touch them."""

    texture_weights: Tensor  # zones × channels
    texture_centre: Tensor
    motion_weights: Tensor
    bias: Tensor
    support: Tensor  # the weight of each other head's log-odds in its own
    pivot: Tensor
    _zones: Tensor
    _mean: Tensor
    _spread: Tensor

    def __init__(self, vit: Any, blocks: Sequence[int], other_heads: int) -> None:
        super().__init__()
        self.vit, self._blocks = vit.requires_grad_(False), set(blocks)
        self.votes = nn.Identity()  # a layer for Grad-CAM to listen at
        side = vit.patch_embed.grid_size[0]
        zones = torch.zeros(3, side, side)  # the whole face, the eyes, the mouth
        zones[0, 1:-1, 1:-1] = zones[1, : side // 2, 1:-1] = zones[2, side // 2 :, 2:-2] = 1
        self.register_buffer("_zones", zones / zones.sum((1, 2), keepdim=True), persistent=False)
        for name in ("texture_weights", "texture_centre"):
            self.register_buffer(name, torch.zeros(len(zones), len(self._blocks) * vit.embed_dim))
        for name, shape in (
            ("motion_weights", [len(NO_MOTION)]),
            ("support", [other_heads]),
            ("bias", []),
            ("pivot", []),
        ):
            self.register_buffer(name, torch.zeros(shape))
        for name, key in (("_mean", "mean"), ("_spread", "std")):
            self.register_buffer(name, torch.tensor(vit.pretrained_cfg[key]).view(3, 1, 1), persistent=False)

    def texture(self, crops: Tensor) -> Tensor:
        """N × (zones × channels): what it is linear in, beside `proportions`."""
        return self._by_zone(self._patches(crops))

    def read(self, crops: Tensor) -> Tensor:
        """All the work of its ViT: the log-odds from the texture in the first column, and then the texture."""
        patches = self._patches(crops)
        return torch.cat([self._of_texture(patches)[:, None], self._by_zone(patches)], 1)

    def unread(self, crops: Tensor) -> Tensor:
        """What does for `read` where no face moves."""
        return self.bias.new_zeros(len(crops), 1 + self.texture_weights.numel())

    def forward(self, reading: Tensor, motion: Tensor | None, others: Tensor) -> Tensor:
        """The log-odds of every head, with its own last.

        The other heads judge single pictures. On a face that moves, their middling scores would only drown this one's,
        so they count in full only from the pivot up.
        """
        motion = others.new_zeros(len(others), len(NO_MOTION)) if motion is None else motion
        still = stillness(motion)
        own = reading[:, 0] + (proportions(motion) * self.motion_weights).sum(1) + self.bias
        own = (own + (others * self.support).sum(1) - _FADE * still).clamp(min=_SILENT)
        own = torch.where(motion.amax(1) > 0, own, _SILENT)
        others = others - _DISCOUNT * (-still[:, None]).exp() * (self.pivot - others).clamp(min=0)
        return torch.cat([others, own[:, None]], 1)

    def assign(self, weights: Tensor, centre: Tensor, bias: float) -> None:
        """Makes it give weights · (texture and proportions − centre) + bias."""
        count = self.texture_weights.numel()
        self.texture_weights.view(-1).copy_(weights[:count])
        self.texture_centre.view(-1).copy_(centre[:count])
        self.motion_weights.copy_(weights[count:])
        self.bias.fill_(bias - float(weights[count:] @ centre[count:]))

    def _of_texture(self, patches: Tensor) -> Tensor:
        offsets = (self.texture_weights * self.texture_centre).sum(1)[:, None, None]
        by_zone = functional.conv2d(patches, self.texture_weights[..., None, None]).float() - offsets
        # Laid out over the whole crop, as the other heads' maps are.
        side = round(len(self._zones[0]) / _SIDE)
        top, left, rest = round(_TOP * side), round(_LEFT * side), side - len(self._zones[0])
        votes = functional.pad((by_zone * self._zones).sum(1, keepdim=True), (left, rest - left, top, rest - top))
        log_odds: Tensor = self.votes(votes).sum((1, 2, 3))
        return log_odds

    def _by_zone(self, patches: Tensor) -> Tensor:
        return torch.einsum("nchw,zhw->nzc", patches, self._zones).flatten(1).float()

    def _patches(self, crops: Tensor) -> Tensor:
        top, left, side = (round(share * crops.shape[1]) for share in (_TOP, _LEFT, _SIDE))
        face = bicubic(exposed(crops)[..., top : top + side, left : left + side], PIXELS)
        vit, read = self.vit, []
        tokens = embedded(vit, (face - self._mean) / self._spread)
        for number, block in enumerate(vit.blocks, 1):
            tokens = block(tokens)
            if number in self._blocks:
                read.append(layer_normed(tokens.float()))
        return feature_map(torch.cat(read, 2)[:, vit.num_prefix_tokens :])


def proportions(motion: Tensor) -> Tensor:
    """How far each part moved against the others. How lively someone is says nothing, and is left out."""
    sizes = (motion + _JITTER).log()
    return sizes - sizes.mean(1, keepdim=True)


def stillness(motion: Tensor) -> Tensor:
    """0 for a face that moves, and large for a photograph."""
    return (_LEAST_MOTION / (motion[:, WITHIN_THE_HEAD].mean(1) + 1e-9)).log().clamp(min=0)
