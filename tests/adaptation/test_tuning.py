from copy import deepcopy
from pathlib import Path

import pytest
import torch

from seamlight.adaptation.intake import UsableFile
from seamlight.adaptation.retuning import held_to_its_parent
from seamlight.adaptation.source import Given
from seamlight.models.batching import as_batch
from seamlight.models.networks import load_network, own_state
from tests import footage


def files(kind, count):
    """Each holds its own name in place of a face. Every fourth is held out."""
    return [UsableFile(Path(), f"{kind}{n}-{'0abc'[n % 4]}", [f"{kind}{n}"]) for n in range(count)]


def test_the_source_is_the_reference_or_else_the_safest_third_and_never_what_is_held_out():
    folder, reference = files("f", 24), files("r", 12)
    tags = {folder[1].sha256: True, folder[21].sha256: False, folder[20].sha256: False}
    alone, beside = (Given(folder, each, [], [], tags) for each in ([], reference))
    domains = alone.domains(folder)
    assert (domains.genuine, domains.forged) == (["f2", "f3", "f5", "f6", "f7", "f21"], ["f1"])
    assert len(domains.target) == 18
    assert beside.domains(folder).genuine == [f"r{n}" for n in range(12) if n % 4] + ["f21"]
    assert alone.held_out_classes() is None
    assert beside.held_out_classes() == [{file.sha256 for file in each[::4]} for each in (reference, folder)]


def test_a_tuned_network_goes_part_of_the_way_keeps_its_statistics_and_still_knows_a_face(starter):
    network, face = load_network(starter), footage.portrait()
    faces = [face.scaled(factor).as_input(starter.card.crop) for factor in (0.4, 0.7, 1)]
    crops, start = as_batch(faces, network.device)[0], deepcopy(own_state(network))

    def novelty():
        return network.novelty_of(network.eval().outputs(crops).embedding).median().item()

    with torch.no_grad():
        familiar = novelty()
        with held_to_its_parent(network, 0.5, faces):
            network.train()(crops)
            network.vit.blocks[5].norm2.bias += 2
        assert novelty() == pytest.approx(familiar, rel=0.01)
    state = own_state(network)
    assert torch.allclose(state["vit.blocks.5.norm2.bias"], start["vit.blocks.5.norm2.bias"] + 1, atol=1e-5)
    assert torch.equal(state["standardise_face.running_mean"], start["standardise_face.running_mean"])
