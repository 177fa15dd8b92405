from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from seamlight.analysis.results import Outcome
from seamlight.core.log_odds import to_log_odds
from seamlight.datasets.conditions import CONDITIONS, coloured_light
from seamlight.datasets.facesets import LabelledFace
from seamlight.datasets.labelled import LabelledFile
from seamlight.faces.geometry import crop_face
from seamlight.models.library import SHIPPED, find_model
from seamlight.models.networks import load_network, save_network, with_readouts_of
from seamlight.models.readout import NEVER, Allowance
from seamlight.training.allowances import add_allowances
from seamlight.training.recipes import Allowances, Recipe
from tests import footage
from tests.benchmarks.false_alarms import like_old_film, under_stage_lights

LOG_ODDS = st.integers(-40, 40).map(lambda halves: halves / 2)


@given(LOG_ODDS, LOG_ODDS, LOG_ODDS)
def test_an_allowance_never_raises_a_score_clears_a_face_or_reverses_an_order(one, other, reading):
    allowance, parent = Allowance([1], 1), torch.tensor(sorted([one, other]))
    allowance.assign(torch.zeros(5), torch.zeros(5), reading, 1.0, -1.0)
    held = allowance([torch.zeros(2, 1, 10, 10)], torch.zeros(2, 1), parent)
    assert (held <= parent).all()
    assert (held >= parent.clamp(max=-1)).all()
    assert (held[0] < held[1]) == (one != other)
    assert torch.equal(held, parent) == (reading >= 0 or max(one, other) <= -1)


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_models_allowances_stop_short_of_its_lower_threshold(name):
    model = find_model(name)
    floors = [model.tensors()[f"readouts.{index}.mix"][1] for index in model.card.architecture.allowances]
    assert len(floors) == len(CONDITIONS)
    assert min(floors) > to_log_odds(model.card.thresholds.lower)


def test_a_fitted_allowance_holds_back_its_condition_alone_and_is_saved(small_model, tmp_path):
    face, network = footage.portrait(), load_network(small_model)
    lifted = network.add_readout(64)
    lifted.assign(torch.zeros_like(lifted.weights), torch.zeros_like(lifted.weights), 6.0, 1.0, NEVER)
    pictures = [face.picture, *(coloured_light(np.random.default_rng(seed), face) for seed in range(10, 18))]
    crops = torch.from_numpy(np.stack([crop_face(picture, face.region, 64, 1.05) for picture in pictures]))
    before = network(crops)

    recipe = Recipe(pixels=64, allowances=Allowances(("coloured_light",), ("set",), crops=48))
    add_allowances(network, [LabelledFace(face, LabelledFile(Path("a.png"), False, "set"))], recipe)
    card = replace(small_model.card, architecture=with_readouts_of(network, small_model.card.architecture))
    taken_off = before - load_network(save_network(tmp_path / "model", network, card))(crops)
    assert taken_off[0] == 0
    assert taken_off[1:].median() > 0.5


@pytest.mark.parametrize("treat", [like_old_film, under_stage_lights])
def test_genuine_faces_in_hard_conditions_are_seldom_flagged(analyzer, data, tmp_path, treat):
    originals = sorted((data / "research" / "ffpp-faces" / "train" / "real" / "youtube").iterdir())[:80]
    copies = [footage.write_still(tmp_path / f"{p.stem}.png", treat(np.asarray(Image.open(p)))) for p in originals]
    outcomes = [analysis.verdict.outcome for analysis in analyzer.analyze_all(copies)]
    assert outcomes.count(Outcome.NOT_ASSESSED) <= 8
    assert outcomes.count(Outcome.FLAGGED) <= 3
