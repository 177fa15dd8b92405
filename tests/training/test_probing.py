import msgspec
import numpy as np
import pytest

from seamlight.datasets.facesets import collect_faces
from seamlight.datasets.labelled import LabelledFile
from seamlight.errors import Cancelled, ModelError
from seamlight.training.job import train
from seamlight.training.probing import MEASURING
from seamlight.training.recipes import Head, Part, Recipe

SMALL = {"backbone": "vit-s16", "pixels": 64, "depth": 3, "frozen": 1, "patch_depth": 2, "pairs": 4}


def test_heads_learn_on_another_models_adapters_which_stay_as_they_were(unlabelled, tmp_path):
    files = [LabelledFile(path, path.stem.endswith("b"), "ours") for path in sorted(unlabelled.glob("[0-5][ab].png"))]
    faces, _ = collect_faces(files, 1)
    donor = train(faces, Recipe(steps=2, **SMALL), tmp_path / "donor.safetensors", "cpu")
    mix = (
        Part(1, {"ours": 1}, blends={"self_blend": 1}, kept=8, genuine_treatments={"grain": 1}, head="swap"),
        Part(1, {"ours": 1}, {"ours": 1}, kept=16, head="other"),
    )
    heads = {"swap": Head(patches=0), "other": Head(patches=1)}
    recipe, measured = Recipe(steps=6, adapters=str(donor.path), heads=heads, mix=mix, **SMALL), []

    def stop_once(progress):
        if progress.stage == MEASURING:
            measured.append(progress.done)
            if len(measured) == 2:
                raise Cancelled

    with pytest.raises(Cancelled):
        train(faces, recipe, tmp_path / "heads.safetensors", "cpu", stop_once)
    ours = train(faces, recipe, tmp_path / "heads.safetensors", "cpu", stop_once).tensors()
    assert measured == [0, 1, 1, 2], "a finished source is not measured again"
    assert all(np.array_equal(ours[name], tensor) for name, tensor in donor.tensors().items() if "vit." in name)
    learned = [ours[f"{layer}.weight"][head].any() for layer in ("patch_head", "face_head") for head in (0, 1)]
    assert learned == [False, True, True, False]
    with pytest.raises(ModelError, match="must be those of donor"):
        train(faces, msgspec.structs.replace(recipe, rank=4), tmp_path / "other.safetensors", "cpu")
