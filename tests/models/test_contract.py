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
from timm.models.vision_transformer import Block

from seamlight.core.log_odds import to_score
from seamlight.core.progress import Progress
from seamlight.datasets.demonstration import blended
from seamlight.datasets.facesets import LabelledFace
from seamlight.datasets.labelled import LabelledFile
from seamlight.explain.gradcam import Explainer
from seamlight.faces.geometry import crop_face
from seamlight.faces.records import FaceInput
from seamlight.models.backbones import BACKBONES, backbone_file
from seamlight.models.card import Crop
from seamlight.models.detector import feature_map
from seamlight.models.low_rank import class_token
from seamlight.models.networks import build_network, load_network, placed, save_network
from seamlight.models.runtimes import open_scorer
from seamlight.models.scorer import TOLERANCE
from seamlight.training.features import features_of
from seamlight.training.job import train
from seamlight.training.recipes import DomainAlignment, Recipe
from tests.footage import portrait

SMALL = {"pixels": 64, "steps": 2, "pairs": 2, "learning_rate": 1e-4, "adaptation": DomainAlignment(backward_steps=1)}
RECIPES = {
    "starter": {"method": "domainforensics", "depth": 3, "frozen": 1},
    "dinov2": {"method": "domainforensics", "backbone": "dinov2-s14", "depth": 3, "frozen": 1},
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
def test_contract(name, crops, tmp_path, monkeypatch):
    monkeypatch.setenv("SEAMLIGHT_CACHE", str(tmp_path / "cache"))  # or these would push the compiled starter out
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

    # The wizard's head is a straight line in the features that it was fitted on.
    network = placed(load_network(trained), "torch")
    before = features_of(network, map(FaceInput, crops), Progress(""))
    shift = before.zones[1] - before.zones[0]
    weights, centre = torch.from_numpy(6 * shift / (shift @ shift)), torch.from_numpy(before.zones[0])
    network.add_head(64).assign(weights, centre, -3.0, 0.5, threshold=100)
    card = replace(trained.card, architecture=replace(trained.card.architecture, readouts=1))
    adapted = save_network(tmp_path / "adapted", network, card)
    expected = 0.5 * before.log_odds + (-3, 3)
    for device in ("torch", "cpu"):
        with closing(open_scorer(adapted, device)) as scorer:
            results = [scorer.submit(crop).result() for crop in crops]
        assert [to_score(each.fused) for each in results] == pytest.approx([*map(to_score, expected)], abs=TOLERANCE)
        assert [each.heads["forgery"] for each in results] == pytest.approx(before.log_odds, abs=4 * TOLERANCE)
        assert [to_score(each.heads["added 1"]) for each in results] == pytest.approx([0.047, 0.953], abs=TOLERANCE)

    cold, hot = map(Explainer(adapted).grad_cam, crops)
    assert 0 <= cold.min() <= cold.mean() < hot.mean() <= hot.max() <= 1
    for model in (trained, adapted):
        model.path.unlink()


@pytest.mark.parametrize("backbone", BACKBONES)
def test_every_backbone_gives_four_stages_and_a_layer_for_grad_cam(backbone):
    network = build_network(Recipe(architecture="classifier").network(), BACKBONES[backbone], Crop(64))
    heard = []
    (layer,) = network.grad_cam_layers()
    layer.register_forward_hook(lambda layer, inputs, output: heard.append(feature_map(output).shape))
    outputs = network.outline(64)
    assert [stage.dim() for stage in outputs.stages] == [4] * 4
    assert heard == [outputs.stages[-1].shape]
    assert np.shape(outputs.log_odds) == (1,)


@pytest.mark.parametrize("name", ["dinov2-s14", "vit-s16"])
def test_the_trunk_computes_what_timm_does(name):
    backbone, weights = BACKBONES[name], backbone_file(BACKBONES[name])
    theirs = timm.create_model(backbone.network, True, pretrained_cfg_overlay={"file": weights}, img_size=112).eval()
    ours = build_network(Recipe(depth=12).network(), backbone, Crop(112), weights).eval()
    crops = torch.randint(128, 255, (2, 112, 112, 3), dtype=torch.uint8, generator=torch.Generator().manual_seed(0))
    mean, spread = (torch.tensor(theirs.pretrained_cfg[key]) for key in ("mean", "std"))
    with torch.no_grad():
        expected = theirs.forward_features(((crops / 255 - mean) / spread).permute(0, 3, 1, 2))[:, 0]
        assert torch.allclose(theirs.norm(ours.encode(crops)[1]), expected, atol=1e-3)


def test_the_class_token_shortcut_keeps_layer_scale_and_every_norm():
    torch.manual_seed(0)
    block = Block(32, 4, qk_norm=True, scale_attn_norm=True, scale_mlp_norm=True, init_values=0.3).eval()
    tokens = torch.randn(2, 7, 32)
    assert torch.allclose(class_token(block, tokens), block(tokens)[:, 0], atol=1e-5)
