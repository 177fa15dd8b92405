import json
import re
from dataclasses import replace
from itertools import chain
from pathlib import Path

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from seamlight.analysis.thresholds import fit_thresholds
from seamlight.core.log_odds import to_log_odds, to_score
from seamlight.datasets.labelled import LabelledFile, read_labelled
from seamlight.errors import SeamlightError
from seamlight.evaluation import metrics
from seamlight.evaluation.validation import Evaluation, Trial
from seamlight.models.library import find_model
from seamlight.training.recipes import (
    CardText,
    Compression,
    Contrast,
    DomainAlignment,
    Head,
    Part,
    Recipe,
    Video,
    read_recipe,
)
from seamlight_resources import FOLDER

TRAINING_PAGE = Path(__file__).parents[2] / "docs" / "training.md"
SCORES = st.lists(st.integers(0, 10), min_size=1, max_size=30).map(np.array)


@given(SCORES, SCORES)
def test_auc_is_the_chance_that_a_forgery_outscores_a_genuine_file(genuine, forged):
    expected = np.mean(np.sign(forged[:, None] - genuine) + 1) / 2
    assert metrics.auc(genuine, forged) == pytest.approx(expected)


def test_equal_error_rate_and_interval_for_two_normal_classes():
    genuine, forged = np.random.default_rng(0).normal([[0], [2]], 1, (2, 800))
    assert metrics.equal_error_rate(genuine, forged) == pytest.approx(0.159, abs=0.02)
    low, high = metrics.auc_interval(genuine, forged)
    assert 0.89 < low < 0.921 < high < 0.95


@pytest.mark.parametrize("files", [60, 400])
def test_the_rates_hold_for_new_files_at_least_four_times_in_five(files):
    rng, rates = np.random.default_rng(0), []
    for _ in range(300):
        limits = fit_thresholds(*([to_score(z) for z in rng.normal(mean, 1, files)] for mean in (-2, 0)), "")
        rates.append([norm.sf(to_log_odds(limits.upper), -2), norm.cdf(to_log_odds(limits.lower))])
    held = np.mean(np.array(rates) <= (0.02, 0.10), axis=0)
    assert 0.75 < held.min() <= held.max() < 0.95


def test_too_few_genuine_files_set_no_thresholds():
    with pytest.raises(SeamlightError, match="need 49"):
        fit_thresholds([0.1] * 48, [0.9] * 99, "")


def labels(root, files, source="", split="test"):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content, "utf-8")
    return {(file.path.name, file.forged, file.group) for file in read_labelled(root / source, split)}


def test_folders(tmp_path):
    files = dict.fromkeys(["set/Real/a.JPG", "set/fake/swap/deep/b.mp4", "set/fake/notes.txt"], "")
    assert labels(tmp_path, files, "set") == {("a.JPG", False, "set"), ("b.mp4", True, "swap")}


def test_faceforensics_keeps_to_its_split(tmp_path):
    names = ["original_sequences/youtube/c23/videos/001.mp4", "original_sequences/youtube/c23/videos/777.mp4"]
    names += [f"manipulated_sequences/Deepfakes/{kind}/videos/002_001.mp4" for kind in ("c23", "masks")]
    files = dict.fromkeys(names, "") | {"splits/test.json": '[["001", "002"]]'}
    assert labels(tmp_path, files) == {("001.mp4", False, "youtube"), ("002_001.mp4", True, "Deepfakes")}
    assert [file.compression for file in read_labelled(tmp_path)] == ["c23", "c23"]


def test_celeb_df_where_one_means_genuine(tmp_path):
    files = dict.fromkeys(["Celeb-real/a.mp4", "Celeb-real/b.mp4", "Celeb-synthesis/c.mp4"], "")
    files["List_of_testing_videos.txt"] = "1 Celeb-real/a.mp4\n0 Celeb-synthesis/c.mp4\n"
    assert labels(tmp_path, files) == {("a.mp4", False, "Celeb-real"), ("c.mp4", True, "Celeb-synthesis")}
    assert labels(tmp_path, files, split="train") == {("b.mp4", False, "Celeb-real")}


def test_dfdc(tmp_path):
    listing = json.dumps({"a.mp4": {"label": "FAKE", "original": "b.mp4"}, "b.mp4": {"label": "REAL"}})
    assert labels(tmp_path, {"part_0/metadata.json": listing}) == {("a.mp4", True, "DFDC"), ("b.mp4", False, "DFDC")}


@pytest.mark.parametrize(
    "text",
    [
        "path,label\né.mp4,real\nb.mp4,fake\n",
        '\ufeffOur labels;\r\nLabel; File \r\n0;"é.mp4"\r\n;\r\nFAKE;b.mp4\r\n',
        "filename\tlabel\né.mp4\t0\nb.mp4\t1.0",
    ],
)
def test_a_csv_however_it_was_saved(tmp_path, text):
    assert labels(tmp_path, {"x.csv": text}, "x.csv") == {("é.mp4", False, "x"), ("b.mp4", True, "x")}


@pytest.mark.parametrize(
    ("text", "cause"),
    [("path,label\na,yes", "line 2"), ("a,real", "no header"), ("path,label\na,0\na,1", "both real and fake")],
)
def test_an_ambiguous_csv_is_refused(tmp_path, text, cause):
    with pytest.raises(SeamlightError, match=cause):
        labels(tmp_path, {"x.csv": text}, "x.csv")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("step = 5", "step"),
        ("steps = 0", "steps"),
        ("[blends]\nx = 1", "blends"),
        ("[treatments]\nx = 1", "treatments"),
        ("[heads.swap]", "every head needs a part"),
        ("method = 'difld'\nvideo = { genuine = ['a'], forged = ['b'] }", "needs low_rank_vit"),
        ("extends = 'r.toml'", "circle"),
        ("[[mix]]\nshare = 1\nblends.decoded_face = 1", "reconstructions"),
    ],
)
def test_a_wrong_recipe_names_the_key(tmp_path, text, cause):
    (tmp_path / "r.toml").write_text(text)
    with pytest.raises(SeamlightError, match=cause):
        read_recipe(str(tmp_path / "r.toml"))


def test_a_recipe_replaces_the_keys_of_the_one_that_it_extends(tmp_path):
    (tmp_path / "r.toml").write_text("extends = 'starter'\nsteps = 7\ntreatments.grain = 1")
    changes = {"steps": 7, "treatments": {"grain": 1}}
    assert read_recipe(str(tmp_path / "r.toml")) == msgspec.structs.replace(read_recipe("starter"), **changes)


@pytest.mark.parametrize("name", ["starter", "starter-permissive"])
def test_each_model_that_ships_was_made_by_its_recipe(name):
    assert msgspec.convert(find_model(name).card.recipe, Recipe) == read_recipe(name)


def test_easy_files_cannot_hide_the_false_alarms_of_one_origin_or_of_videos(analyzer, exhibits):
    still = analyzer.analyze(exhibits / "pair.png")

    def trials(count, origin, log_odds, frames=1):
        track = replace(still.tracks[0], samples=(still.tracks[0].samples[0]._replace(score=to_score(log_odds)),))
        analysis = replace(still, tracks=(track,), facts=replace(still.facts, frames=frames))
        return [Trial(LabelledFile(still.path, False, origin), analysis)] * count

    def upper(*groups):
        evaluation = Evaluation([*trials(500, "studio", -3), *chain(*groups)]).judged_by(still.settings.thresholds)
        return to_log_odds(evaluation.fitted_thresholds("ours").upper)

    assert upper(trials(2, "studio", 1)) < -2.9
    assert upper(trials(2, "webcam", 1), trials(58, "webcam", -3)) > 1
    assert upper(trials(2, "studio", 1, frames=2)) > 1


@pytest.mark.parametrize("path", sorted((FOLDER / "recipes").iterdir()), ids=lambda path: path.stem)
def test_each_named_recipe_reads_and_is_documented(path):
    assert read_recipe(path.stem) == read_recipe(str(path))
    assert f"`{path.stem}`" in TRAINING_PAGE.read_text()


def test_every_recipe_key_is_documented():
    for struct in (Recipe, CardText, Head, Part, Video, Contrast, DomainAlignment, Compression):
        for key in struct.__struct_fields__:
            assert re.search(rf"`\[*{key}\b", TRAINING_PAGE.read_text()), key
