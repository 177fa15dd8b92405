"""Thirty kills at random moments. Each time the case opens and verifies, and the job can be taken up again."""

import multiprocessing
import random
import shutil
import time
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch

from seamlight.cases.case import Case
from seamlight.core.progress import Progress
from seamlight.datasets.facesets import collect_faces
from seamlight.datasets.labelled import LabelledFile
from seamlight.models.card import Thresholds
from seamlight.models.file import read_model
from seamlight.models.networks import load_network, save_network
from seamlight.reports import checksums
from seamlight.training.features import features_of
from seamlight.training.job import train
from seamlight.training.recipes import Recipe
from seamlight_app.cli.main import main
from tests import footage


@pytest.fixture(scope="module")
def processes():
    """Forked with the libraries already imported, so that the kills land in the work and not in the start-up."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["seamlight.adaptation.job", "seamlight.reports.export"])
    with context.Pool(1) as pool:
        pool.apply(int)
    return context


def relit_pairs(folder, scenes, seed):
    """A small network sees the whole crop from everywhere, so scenes must differ all over for it to pair them."""
    folder.mkdir()
    rng = np.random.default_rng(seed)
    for number in range(scenes):
        light = cv2.resize(rng.uniform(0.55, 1.25, (7, 7, 3)), (280, 280), interpolation=cv2.INTER_CUBIC)
        side = rng.uniform(130, 190)
        for forged, letter in enumerate("ab"):
            picture = footage.scene((140, 140, side, forged), size=(280, 280)) * light
            footage.write_still(folder / f"{number}{letter}.png", picture.clip(0, 255).astype(np.uint8))
    return folder


@pytest.fixture(scope="module")
def quick_model(tmp_path_factory):
    """It loads in a moment, and tells this one face from its blend."""
    folder = relit_pairs(tmp_path_factory.mktemp("quick") / "set", 60, seed=1)
    faces, _ = collect_faces([LabelledFile(path, "b" in path.stem, "set") for path in sorted(folder.iterdir())], 1)
    recipe = Recipe(architecture="classifier", backbone="resnet-18", pixels=64, steps=1, pairs=2)
    model = train(faces, recipe, folder / "model", "cpu")
    crops = [face.portrait.as_input(recipe.crop()) for face in faces]
    network = load_network(model)
    zones = torch.from_numpy(features_of(network, crops, Progress("")).zones)
    centred, targets = zones - zones.mean(0), torch.tensor([-2.0, 2.0]).repeat(len(zones) // 2)
    kernel = centred @ centred.T
    ridge = torch.linalg.solve(kernel + 0.05 * kernel.diag().mean() * torch.eye(len(zones)), targets) @ centred
    network.add_head(64).assign(ridge, zones.mean(0), 0.0, 0.0, threshold=100)
    architecture = replace(model.card.architecture, readouts=1)
    card = replace(model.card, architecture=architecture, thresholds=Thresholds(0.5, 0.5, 1.0, "halfway"))
    return save_network(folder / "with a head", network, card)


def kill_at_random(processes, count, words, check, reset):
    """Times one whole run, then kills `count` more. Each takes up what the last one left."""

    def ended_within(seconds):
        process = processes.Process(target=main, args=([str(word) for word in words],))
        process.start()
        process.join(seconds)
        process.kill()
        process.join()
        assert process.exitcode <= 0
        return process.exitcode == 0

    began, rng = time.monotonic(), random.Random(0)
    assert ended_within(200)
    whole, expected = time.monotonic() - began, check()
    reset()
    while count:
        ended = ended_within(rng.uniform(0, whole))
        whole *= 0.9 if ended else 1  # the first run may have been a slow one
        count -= not ended
        found = check()
        assert found == expected if ended else found in (expected, None)
        if found:
            reset()
    assert ended_within(200)
    assert check() == expected is not None


def test_analysis(processes, quick_model, exhibits, tmp_path):
    path, files = tmp_path / "a.seamlight", [exhibits / "pair.png", exhibits / "wall.jpg", tmp_path / "clip.mp4"]
    footage.write_video(files[2], footage.talking_head(8))

    def results():
        with Case(path) as case:
            assert case.verify() == []
            runs = [case.runs.load(each, run) for each in case.evidence.all() for run in case.runs.of(each)]
        tracks = {run.analysis.path: run.analysis.tracks for run in runs}
        assert len(tracks) == len(runs), "no file is analysed twice"
        return tracks if len(tracks) == len(files) else None

    words = "analyze", *files, "--case", path, "--model", quick_model.path, "--device", "torch"
    kill_at_random(processes, 12, words, results, path.unlink)


def test_adaptation(processes, quick_model, tmp_path_factory, tmp_path):
    unlabelled, out = relit_pairs(tmp_path_factory.mktemp("relit") / "set", 16, seed=0), tmp_path / "ours.safetensors"
    words = "adapt", unlabelled, "--out", out, "--model", quick_model.path
    kill_at_random(processes, 10, words, lambda: read_model(out).sha256 if out.exists() else None, out.unlink)
    assert list(tmp_path.iterdir()) == [out]


def test_export(processes, case_path, tmp_path):
    folder = tmp_path / "report"

    def files():
        with Case(case_path) as case:
            assert case.verify() == []
        if folder.exists():
            assert checksums.problems(folder) == []
            return sorted(folder.rglob("*"))

    words = "report", case_path, "--out", folder, "--exhibit", 3
    kill_at_random(processes, 8, words, files, lambda: shutil.rmtree(folder))
    assert set(tmp_path.iterdir()) == {case_path, folder}, "no half-made report is left behind"
