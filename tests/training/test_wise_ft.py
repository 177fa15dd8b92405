from copy import deepcopy

import pytest
import torch

from seamlight.models.backbones import backbone_file
from seamlight.models.card import Architecture, Crop
from seamlight.models.networks import build_network, own_state
from seamlight.training.methods.wise_ft import wise_ft


def test_wise_ft_keeps_that_share_of_every_change_and_centres_the_features_again(starter):
    backbone = starter.card.backbone
    network = build_network(
        Architecture(depth=2, frozen=1, heads=("any",)), backbone, Crop(32), backbone_file(backbone)
    )
    untrained, published = deepcopy(network).merged(), deepcopy(own_state(network.vit))
    for parameter in network.vit.parameters():
        parameter.data += 0.05 * parameter.requires_grad
    trained = deepcopy(network).merged()
    crops = torch.randint(0, 255, (8, 32, 32, 3), dtype=torch.uint8, generator=torch.Generator().manual_seed(0))
    wise_ft(network, published, 0.25, [crops])
    assert network.outputs(crops).embedding.mean(0).abs().max().item() == pytest.approx(0, abs=0.001)
    for start, end, kept in zip(
        *(each.vit.parameters() for each in (untrained, trained, network.merged())), strict=True
    ):
        assert torch.allclose(kept, start + 0.25 * (end - start), atol=1e-5)
