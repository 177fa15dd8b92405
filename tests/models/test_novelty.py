import pytest
import torch

from seamlight.models.novelty import Novelty


def test_a_distance_counts_for_more_where_the_training_faces_vary_less():
    torch.manual_seed(0)
    spreads = torch.cat([torch.full((8,), 10.0), torch.ones(92)])
    novelty, (fitted, new) = Novelty(100), 3 + torch.randn(2, 4000, 100) * spreads
    assert not novelty(fitted).any()
    novelty.fit(fitted, 0.05)
    assert (novelty(new) > 1).float().mean().item() == pytest.approx(0.05, abs=0.025)
    usual, unusual = novelty(3 + 25 * torch.eye(100)[[0, 50]])
    assert usual < 0.1 < 1 < unusual
    novelty.forget()
    assert not novelty(new).any()
