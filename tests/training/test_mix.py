from pathlib import Path

import numpy as np
import pytest
import torch

from seamlight.core.progress import ignore
from seamlight.datasets.autoencoder import reconstructions
from seamlight.datasets.facesets import LabelledFace
from seamlight.datasets.labelled import LabelledFile
from seamlight.datasets.pairs import LabelledPairs, Pool
from seamlight.datasets.portraits import cut_portrait
from seamlight.errors import SeamlightError
from seamlight.evaluation.metrics import auc
from seamlight.training.batches import Batches
from seamlight.training.mix import mix_of, plain_mix
from seamlight.training.recipes import Head, Part, Recipe
from tests.footage import portrait

CPU = torch.device("cpu")


def face(scale):
    return cut_portrait(portrait().picture, portrait().landmarks).scaled(scale)


def labelled(scale, forged, folder, scene=""):
    return LabelledFace(face(scale), LabelledFile(Path(f"{scale}.png"), forged, folder, scene=scene))


def test_a_batch_depends_on_the_seed_and_the_step_alone():
    recipe = Recipe(pairs=3, treatments={"grain": 0.5})
    one, again, later = (Batches(plain_mix([face(1), face(0.6)], [], recipe), recipe)(step) for step in (5, 5, 6))
    assert one["crops"].equal(again["crops"])
    assert not one["crops"].equal(later["crops"])
    assert (one["masks"].sum((1, 2)) > 0).tolist() == [False] * 3 + [True] * 3


def test_every_batch_teaches_each_head_its_share():
    parts = Part(3, {"a": 1}, blends={"swap": 1}, head="swap"), Part(1, {"a": 1}, {"b": 1}, head="made")
    recipe = Recipe(pairs=4, heads={"made": Head(), "swap": Head()}, mix=parts, degrade=False)
    faces = [labelled(0.5, False, "a"), labelled(0.4, True, "b")]
    for batch in map(Batches(mix_of(faces, recipe, CPU, ignore), recipe), range(3)):
        assert (batch["kinds"].tolist(), batch["mask_known"].tolist()) == ([1, 1, 1, 0], [1, 1, 1, 0] * 2)
    with pytest.raises(SeamlightError, match="fake/b"):
        mix_of(faces[:1], recipe, CPU, ignore)


def test_size_says_nothing_of_the_label_where_both_classes_come_in_the_same_sizes():
    pool, rng = Pool([face(scale) for scale in np.linspace(0.2, 0.7, 8)]), np.random.default_rng(0)
    pairs = LabelledPairs(pool, pool)
    sides = np.array([[each.region.side for each in pairs.draw(rng)[:2]] for _ in range(500)])
    assert auc(*sides.T) == pytest.approx(0.5, abs=0.03)


def test_a_forgery_is_mostly_set_against_its_own_scene():
    genuine, rng = [face(0.5) for _ in range(10)], np.random.default_rng(0)
    pairs = LabelledPairs(Pool(genuine, scenes=list("abcdefghij")), Pool([face(0.5)], scenes=["d"]))
    assert 0.6 < np.mean([pairs.draw(rng).genuine is genuine[3] for _ in range(200)]) < 0.9


def test_a_reconstruction_lines_up_with_its_original_and_is_kept():
    (made,), (again,) = (reconstructions([face(0.4)], CPU) for _ in range(2))
    difference = np.abs(made.twin - made.picture.astype(int)).mean()
    assert 1 < difference < np.abs(np.roll(made.twin, 2, 1) - made.picture.astype(int)).mean()
    assert np.array_equal(made.twin, again.twin)
