import numpy as np
import pytest
import torch
from sklearn.linear_model import Ridge

from seamlight.datasets.facesets import collect_faces
from seamlight.datasets.labelled import LabelledFile
from seamlight.errors import Cancelled
from seamlight.faces.geometry import crop_face
from seamlight.models.networks import load_network
from seamlight.training.job import train
from seamlight.training.recipes import Contrast, Head, Part, Recipe, Second
from seamlight.training.ridge import MEASURING, Rows, ridge


def test_the_closed_form_is_a_weighted_ridge_regression():
    features, targets = torch.randn(50, 7, generator=torch.Generator().manual_seed(0)).split([6, 1], 1)
    rows = [Rows(features[:40], targets[:40, 0], 1), Rows(features[40:], targets[40:, 0], 0.5)]
    scale = (spread := torch.arange(1.0, 7)) * 6**0.5
    theirs = Ridge(0.01, fit_intercept=False).fit(features / scale, targets[:, 0], [1 / 40] * 40 + [0.5 / 10] * 10)
    assert (ridge(rows, spread, 0.01) * scale).numpy() == pytest.approx(theirs.coef_, abs=1e-4)


def test_a_second_backbone_learns_resumes_and_speaks_only_through_the_heads_that_weigh_it(
    unlabelled, tmp_path, monkeypatch
):
    monkeypatch.setenv("SEAMLIGHT_CACHE", str(tmp_path / "cache"))  # no checkpoint of an earlier run
    paths = sorted(unlabelled.glob("[0-7][ab].png"))
    faces, _ = collect_faces([LabelledFile(path, path.stem.endswith("b"), "ours") for path in paths], 1)
    contrast = Contrast(0.1, {"ours": 1}, blends={"self_blend": 1}, kept=16, gap=0.5)
    recipe = Recipe(
        **{"backbone": "vit-s16", "pixels": 112, "depth": 2, "frozen": 1, "steps": 1, "pairs": 2},
        heads={"a": Head(), "b": Head(second=3)},
        mix=tuple(Part(1, {"ours": 1}, {"ours": 1}, head=name) for name in "ab"),
        second=Second(("ours",), ("ours",), blocks=(1, 3), mix=(contrast,)),
    )
    measured = []

    def stop_once(progress):
        if progress.stage == MEASURING:
            measured.append(progress.total - progress.done)
            if measured[-1] == measured.count(1) == 1:
                raise Cancelled

    with pytest.raises(Cancelled):
        train(faces[:12], recipe, tmp_path / "two.safetensors", "cpu", stop_once)
    model = train(faces[:12], recipe, tmp_path / "two.safetensors", "cpu", stop_once)
    assert measured[-5:] == [3, 2, 1, 2, 1], "the files are not measured again"
    assert not any(name.startswith("second.vit") for name in model.tensors())
    network = load_network(model)
    unseen = [crop_face(face.portrait.picture, face.portrait.region, 112, 1.05) for face in faces[12:]]
    crops = torch.from_numpy(np.stack(unseen))
    with torch.no_grad():
        both, network.second = network.outputs(crops).heads, None
        added = both - network.outputs(crops).heads
    assert not added[:, 0].any()
    assert added[1::2, 1].min() > added[::2, 1].max() + 1
