import math
from pathlib import Path

import pytest
from msgspec.structs import replace

from seamlight.datasets.facesets import LabelledFace
from seamlight.datasets.labelled import LabelledFile
from seamlight.training.job import train
from seamlight.training.recipes import read_recipe
from tests.footage import portrait


@pytest.mark.parametrize(
    ("name", "losses"),
    [
        ("domainforensics", {"source", "alignment", "discriminator", "distillation"}),
        ("difld", {"source", "high frequency", "distribution"}),
    ],
)
def test_the_papers_recipes_run_with_their_networks_at_full_size(name, losses, tmp_path, monkeypatch):
    monkeypatch.setenv("SEAMLIGHT_CACHE", str(tmp_path))  # an interrupted run's checkpoint would skip a stage
    recipe, curves = read_recipe(name), {}
    backward = replace(recipe.adaptation, backward_epochs=0, backward_steps=1, backward_pairs=1)
    recipe = replace(recipe, epochs=0, steps=2, pairs=1, adaptation=backward)
    faces = [LabelledFace(portrait(), LabelledFile(Path(f"{number}.png"), False, "set")) for number in range(4)]
    target = [portrait()] * (name == "domainforensics")
    train(faces, recipe, tmp_path / "model", "cpu", lambda step: curves.update(step.curves), target).path.unlink()
    assert curves.keys() == losses
    assert all(map(math.isfinite, curves.values()))
