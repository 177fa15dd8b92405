"""How unlike its training faces a face is. A score on a cartoon or an animal would mean nothing.

This is the Mahalanobis distance under probabilistic PCA: the strongest directions of the training features keep their
own variances, and all the others share one.
"""

import torch
from torch import Tensor, nn

_COMPONENTS = 32


class Novelty(nn.Module):
    """Takes N × D features, and gives N squared distances in which 1 is the limit. Until it is fitted, all are 0."""

    centre: Tensor
    axes: Tensor
    shrinkage: Tensor
    gain: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        shapes = {"centre": (width,), "axes": (_COMPONENTS, width), "shrinkage": (_COMPONENTS,), "gain": ()}
        for name, shape in shapes.items():
            self.register_buffer(name, torch.zeros(shape))

    def forward(self, features: Tensor) -> Tensor:
        offsets = features.float() - self.centre
        whitened = offsets - (offsets @ self.axes.T * self.shrinkage) @ self.axes
        return whitened.square().mean(1) * self.gain

    def fit(self, features: Tensor, beyond: float) -> None:
        """`beyond` is the share of these features that end up past the limit."""
        self.centre = features.mean(0)
        variances, axes = torch.linalg.eigh(features.T.cov().cpu())
        own, shared = variances[-_COMPONENTS:], variances[:-_COMPONENTS].mean()
        self.axes.copy_(axes.T[-_COMPONENTS:])
        self.shrinkage.copy_(1 - (shared / own).sqrt())
        self.gain.fill_(1)
        self.gain /= self(features).quantile(1 - beyond)

    def carry(self, before: Tensor, after: Tensor) -> None:
        """Follows features that have moved, so that the same faces are about as far away as they were."""
        usual = self(before).median()
        self.centre += (after - before).mean(0)
        self.gain *= usual / self(after).median().clamp(min=1e-9)

    def forget(self) -> None:
        self.gain.zero_()
