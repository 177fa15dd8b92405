"""WiSE-FT: moving a tuned backbone part of the way back to the published one.

Tuning on home-made blends also learns their quirks. Halfway back, a network keeps most of what it gained and carries
over better to other tools (Wortsman et al., "Robust fine-tuning of zero-shot models").
"""

from collections.abc import Iterable, Mapping

import torch
from torch import Tensor

from seamlight.models.low_rank_vit import LowRankVit


@torch.no_grad()
def wise_ft(network: LowRankVit, published: Mapping[str, Tensor], keep: float, batches: Iterable[Tensor]) -> None:
    """`published` holds the trainable tensors of `network.vit` as they began. `batches` are training crops."""
    for name, parameter in network.vit.named_parameters():
        # An adapter is the product of two matrices, and `up` began at zero: scaling it alone scales the product.
        if parameter.requires_grad and not name.endswith(".down"):
            parameter.lerp_(published[name].to(parameter.device), 1 - keep)
    # The features have moved, and every patch is now seen, so the statistics that centre them are measured again.
    for layer in (network.standardise_patches, network.standardise_face):
        layer.reset_running_stats()
        layer.momentum = None
    network.train()
    for crops in batches:
        network.opinions(*network.read(crops.to(network.device)))
    network.eval()
