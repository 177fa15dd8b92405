"""Every architecture trains, adapts, saves, loads, scores and gives Grad-CAM through the same calls."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import pytest
import timm
import torch
from safetensors.torch import save_file

from seamlight.core.progress import Progress
from seamlight.datasets.demonstration import blended
from seamlight.datasets.facesets import LabelledFace
from seamlight.datasets.labelled import LabelledFile
from seamlight.explain.gradcam import Explainer
from seamlight.faces.geometry import crop_face
from seamlight.models.backbones import BACKBONES
from seamlight.models.card import Crop
from seamlight.models.networks import build_network, load_network, placed, save_network
from seamlight.models.readout import NEVER
from seamlight.models.runtimes import open_scorer
from seamlight.training.features import features_of
from seamlight.training.job import train
from seamlight.training.recipes import DomainAlignment, Recipe
from tests.footage import portrait

SMALL = {"pixels": 64, "steps": 2, "pairs": 2, "learning_rate": 1e-4, "adaptation": DomainAlignment(backward_steps=1)}
RECIPES = {
    "starter": {"method": "domainforensics", "depth": 3, "frozen": 1},
    "two_branch": {"method": "domainforensics", "architecture": "two_branch", "backbone": "vit-s16"}
    | {"frequency_channels": 128, "frequency_depth": 1, "optimiser": "sgd"},
    "efficientnet": {"method": "domainforensics", "architecture": "classifier", "backbone": "efficientnet-b0"},
    "difld": {"method": "difld", "architecture": "classifier", "backbone": "resnet-50"},
    "own_xception": {"method": "domainforensics", "architecture": "classifier", "backbone": "legacy_xception"},
}


@pytest.fixture(scope="module")
def crops():
    face = portrait()
    return [crop_face(picture, face.region, 64, 1.05) for picture in (face.picture, blended(face))]


@pytest.mark.parametrize("name", RECIPES)
def test_contract(name, crops, tmp_path):
    recipe, curves = Recipe(**SMALL, **RECIPES[name], weights="given"), {}
    if recipe.backbone not in BACKBONES:
        save_file(timm.create_model(recipe.backbone).state_dict(), tmp_path / "own")
    recipe = msgspec.structs.replace(recipe, weights="" if recipe.backbone in BACKBONES else str(tmp_path / "own"))
    faces = [LabelledFace(portrait(), LabelledFile(Path(f"{number}.png"), False, "set")) for number in range(4)]
    target = [portrait()] if recipe.method == "domainforensics" else []
    trained = train(faces, recipe, tmp_path / "trained", "cpu", lambda step: curves.update(step.curves), target)
    assert set(curves) == (
        {"source", "alignment", "discriminator", "distillation"}
        if target
        else {"source", "high frequency", "distribution"}
    )

    # The wizard's readout is a straight line in the features that it was fitted on.
    network = placed(load_network(trained), "torch")
    before = features_of(network, crops, Progress(""))
    shift = before.zones[1] - before.zones[0]
    weights, centre = torch.from_numpy(6 * shift / (shift @ shift)), torch.from_numpy(before.zones[0])
    network.add_readout(64).assign(weights, centre, -3.0, 0.5, NEVER)
    card = replace(trained.card, architecture=replace(trained.card.architecture, readouts=1))
    adapted = save_network(tmp_path / "adapted", network, card)
    expected = 0.5 * before.log_odds + (-3, 3)
    for device in ("torch", "cpu"):
        with closing(open_scorer(adapted, device)) as scorer:
            slack = 0.5 if scorer.runtime.precision == "bf16" else 0.02
            assert [scorer.submit(crop).result() for crop in crops] == pytest.approx(expected, abs=slack)

    cold, hot = map(Explainer(adapted).grad_cam, crops)
    assert 0 <= cold.min() <= cold.mean() < hot.mean() <= hot.max() <= 1
    for model in (trained, adapted):
        model.path.unlink()


@pytest.mark.parametrize("backbone", BACKBONES)
def test_every_backbone_gives_four_stages_and_a_layer_for_grad_cam(backbone):
    network = build_network(Recipe(architecture="classifier").network(), BACKBONES[backbone], Crop(64), None)
    heard = []
    network.maps.register_forward_hook(lambda layer, inputs, output: heard.append(output.shape))
    seen = network.outline(64)
    assert [stage.dim() for stage in seen.stages] == [4] * 4
    assert heard == [seen.stages[-1].shape]
    assert np.shape(seen.log_odds) == (1,)
