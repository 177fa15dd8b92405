from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn.linear_model import Ridge

from seamlight.datasets.facesets import collect_faces
from seamlight.datasets.labelled import LabelledFile
from seamlight.errors import Cancelled, SeamlightError
from seamlight.faces.records import NO_MOTION
from seamlight.models.batching import as_batch
from seamlight.models.networks import load_network
from seamlight.training.job import train
from seamlight.training.recipes import Contrast, Recipe, Video
from seamlight.training.ridge import MEASURING, Rows, balanced, ridge

VIDEO = Video(("ours",), ("ours",), blocks=(1, 3), mix=(Contrast(0.1, {"ours": 1}, blends={"self_blend": 1}, kept=16),))
RECIPE = Recipe(backbone="vit-s16", pixels=112, depth=2, frozen=1, steps=1, pairs=2, video=VIDEO)


@pytest.fixture(scope="module")
def stills(unlabelled):
    paths = sorted(unlabelled.glob("[0-7][ab].png"))
    return collect_faces([LabelledFile(path, path.stem.endswith("b"), "ours") for path in paths], 1)[0]


def test_the_closed_form_is_a_weighted_ridge_regression():
    features, targets, weights = torch.rand(50, 8, generator=torch.Generator().manual_seed(0)).split([6, 1, 1], 1)
    rows = [Rows(features[part], targets[part, 0], weights[part, 0]) for part in (slice(40), slice(40, None))]
    spread = torch.arange(1.0, 7)
    theirs = Ridge(0.01, fit_intercept=False).fit(features / spread, targets[:, 0], weights[:, 0])
    assert (ridge(rows, spread, 0.01) * spread).numpy() == pytest.approx(theirs.coef_, abs=1e-4)


def test_classes_weigh_alike_and_a_prolific_origin_counts_for_less():
    files = [LabelledFile(Path(str(n)), n > 0, "", origin="prolific" * (n > 1)) for n in range(6)]
    assert balanced(files).tolist() == pytest.approx([1 / 2, 1 / 6, *[1 / 12] * 4])


def test_a_video_head_learns_texture_and_motion_resumes_and_is_silent_on_stills(stills, tmp_path, monkeypatch):
    monkeypatch.setenv("SEAMLIGHT_CACHE", str(tmp_path / "cache"))  # no checkpoint of an earlier run
    rng, measured = np.random.default_rng(0), []

    def moving(face):
        motion = rng.uniform(0.01, 0.02, len(NO_MOTION)).astype(np.float32)
        motion[:2] /= 5 if face.file.forged else 1
        return replace(face, portrait=replace(face.portrait, motion=motion))

    def stop_once(progress):
        if progress.stage == MEASURING:
            measured.append(progress.total - progress.done)
            if measured[-1] == measured.count(1) == 1:
                raise Cancelled

    faces = [*map(moving, stills)]
    with pytest.raises(Cancelled):
        train(faces[:12], RECIPE, tmp_path / "two.safetensors", "cpu", stop_once)
    model = train(faces[:12], RECIPE, tmp_path / "two.safetensors", "cpu", stop_once)
    assert measured[-5:] == [3, 2, 1, 2, 1], "the videos are not measured again"
    assert not any(name.startswith("video_head.vit") for name in model.tensors())
    network = load_network(model)
    crops, motion = as_batch([face.portrait.as_input(model.card.crop) for face in faces[12:]], network.device)
    with torch.no_grad():
        own, exchanged, still = (network.outputs(crops, each) for each in (motion, motion[[1, 0, 3, 2]], None))
    assert own.heads[1::2, 1].min() > own.heads[::2, 1].max() + 1
    assert ((own.heads - exchanged.heads)[:, 1] > 0).tolist() == [False, True] * 2
    assert still.log_odds.tolist() == pytest.approx(still.heads[:, 0].tolist(), abs=1e-4)


def test_a_video_head_cannot_learn_from_stills(stills, tmp_path):
    with pytest.raises(SeamlightError, match="real/ours, where no face moves"):
        train(stills, RECIPE, tmp_path / "model", "cpu")
