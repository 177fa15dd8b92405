"""A reconstruction of DIFLD (Zou, Luo and Zhang, doi 10.1007/s40747-023-01160-x), after its baseline ADD.

A face and its compressed twin are held to the same fine detail inside the network, and to the same neighbours.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from seamlight.models.detector import Detector
from seamlight.training.methods.domainforensics import cross_entropy
from seamlight.training.trainer import Batch, Losses

_PROJECTION = 128
# The root mean square at which the paper's weight of 16 makes the high-frequency loss about as large as the class loss.
_MAP_SIZE = 0.1


def haar_details(maps: Tensor) -> Tensor:
    """The horizontal, vertical and diagonal bands of N × C × H × W, as 3 × N × C × H/2 × W/2."""
    rows, columns = (side // 2 * 2 for side in maps.shape[2:])
    a, b, c, d = (maps[..., y:rows:2, x:columns:2] for y in (0, 1) for x in (0, 1))
    return torch.stack([a + b - c - d, a - b + c - d, a - b - c + d]) / 2


def high_frequency_loss(clean: Tensor, compressed: Tensor) -> Tensor:
    """For one stage: Σ over bands of mean(w · d).

    d is the squared difference of the Haar details, and w = exp(the mean of d over channels and the four neighbouring
    positions), with no gradient. Maps are scaled to one size, or shrinking them would lower the loss.
    """
    clean, compressed = (
        maps.float() * torch.rsqrt(maps.float().square().mean((1, 2, 3), keepdim=True) + 1e-8)
        for maps in (clean, compressed)
    )
    difference = haar_details(clean - compressed).square().mean(2)
    padded = functional.pad(difference.detach(), (1, 1, 1, 1), "replicate")
    around = (padded[..., :-2, 1:-1] + padded[..., 2:, 1:-1] + padded[..., 1:-1, :-2] + padded[..., 1:-1, 2:]) / 4
    return _MAP_SIZE**2 * (around.exp() * difference).mean((1, 2, 3)).sum()


def distribution_loss(clean: Tensor, compressed: Tensor) -> Tensor:
    """KL(P_clean ‖ P_compressed) for N × D points, where P[j] is how near each other point is to j, as in t-SNE."""
    return functional.kl_div(_neighbours(compressed), _neighbours(clean), reduction="batchmean", log_target=True)


def _neighbours(points: Tensor) -> Tensor:
    squared = (points[:, None].float() - points.float()).square().sum(2)
    others = ~torch.eye(len(points), dtype=torch.bool, device=points.device)
    return (-torch.log1p(squared[others].view(len(points), -1))).log_softmax(1)


class Difld(nn.Module):
    """A batch holds `crops`, their `compressed` twins and their `labels`. A weight of 0 switches a loss off."""

    def __init__(
        self, network: Detector, width: int, high_frequency: float, distribution: float, stages: Sequence[float]
    ) -> None:
        super().__init__()
        self.network = network
        # A projection that learned from this loss alone would end it by taking every face to one point. This one is
        # fixed and standardised, so only the network can lower it.
        spread = nn.BatchNorm1d(_PROJECTION, affine=False, track_running_stats=False)
        self.project = nn.Sequential(nn.Linear(width, _PROJECTION), spread, nn.Sigmoid()).requires_grad_(False)
        self._high_frequency, self._distribution, self._stages = high_frequency, distribution, stages

    def forward(self, batch: Batch) -> Losses:
        outputs = self.network.outputs(torch.cat([batch["crops"], batch["compressed"]]))
        losses = {"source": cross_entropy(outputs.log_odds, batch["labels"].repeat(2))}
        if self._high_frequency:
            weighted = zip(reversed(self._stages), reversed(outputs.stages), strict=False)
            by_stage = [weight * high_frequency_loss(*stage.chunk(2)) for weight, stage in weighted]
            losses["high frequency"] = self._high_frequency * torch.stack(by_stage).sum()
        if self._distribution:
            losses["distribution"] = self._distribution * distribution_loss(*self.project(outputs.embedding).chunk(2))
        return losses

    @torch.no_grad()
    def accuracy(self, batches: Sequence[Batch]) -> Tensor:
        """On the compressed twins, which are what it is trained to judge."""
        device = self.network.device
        right = [(self.network(each["compressed"].to(device)) > 0) == each["labels"].to(device) for each in batches]
        return torch.cat(right).float().mean()
