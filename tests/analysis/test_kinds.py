"""Which head raised a score, and which kinds a low score says little about."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from seamlight.analysis.analyzer import Analyzer
from seamlight.analysis.outcomes import judge_tracks
from seamlight.analysis.results import Sample
from seamlight.cases.case import Case
from seamlight.cases.casework import analyze_into
from seamlight.core.log_odds import to_log_odds, to_score
from seamlight.faces.records import Box, Region
from seamlight.models.card import Thresholds
from seamlight.models.file import read_model, write_model
from seamlight.reports import wording

LIMITS = Thresholds(0.2, 0.8, 1.0, "", often_cleared=("lip-sync", "animated photographs"), kinds_named=(7, 9))


def verdict(*stretches):
    """Each stretch is a number of seconds, and the heads' log-odds in it."""
    samples = []
    for heads in (heads for seconds, heads in stretches for _ in range(seconds)):
        at, score = len(samples), to_score(np.logaddexp.reduce([*heads.values()]))
        scores = {name: to_score(value) for name, value in heads.items()}
        samples.append(Sample(at, at, Box(0, 0, 9, 9), Region(4, 4, 9), score, None, at, at + 1, scores))
    return judge_tracks({1: samples}, LIMITS)[0].verdict


def test_the_kind_comes_from_the_stretch_that_was_flagged():
    found = verdict((40, {"swap": -1, "lip-sync": -4}), (4, {"swap": 0, "lip-sync": 5}))
    assert (found.outcome, found.most_like) == ("flagged", "lip-sync")
    assert wording.kinds_in_full(found, LIMITS) == (
        "The traces are most like lip-sync or re-enactment. "
        "The kind that this detector names was right for 7 of 9 flagged test forgeries."
    )
    assert "has not been tested" in wording.kinds_in_full(found, LIMITS.succeeding(LIMITS))


@pytest.mark.parametrize("heads", [{"forgery": 5}, {"swap": -3, "lip-sync": -4, "added 1": 5}, {"swap": 0, "other": 0}])
def test_no_kind_is_named_unless_a_named_head_raised_a_flag(heads):
    assert (verdict((4, heads)).most_like, wording.kinds(verdict((4, heads)))) == (None, "")


def test_no_indication_names_what_the_detector_misses_and_an_adapted_model_inherits_that():
    found = verdict((4, {"swap": -5, "lip-sync": -5}))
    assert wording.kinds_in_full(found, LIMITS) == "This detector often misses lip-sync and animated photographs."
    assert replace(LIMITS, often_cleared=()).succeeding(LIMITS).often_cleared == LIMITS.often_cleared


def test_a_case_keeps_each_head_and_the_kind(exhibits, tmp_path):
    model = read_model(Path(__file__).parents[1] / "fixtures" / "format-4.safetensors")
    changed = {"bias": np.float32([-3, 12]), "novelty.gain": np.zeros((), np.float32)}
    model = write_model(tmp_path / "model", model.card, model.tensors() | changed)
    with Case(tmp_path / "case") as case, Analyzer(model, "torch") as analyzer:
        stored = analyze_into(case, analyzer, exhibits / "pair.png")
        analysis = case.runs.load(case.evidence.get(1), stored.summary).analysis
    (sample,) = analysis.tracks[1].samples
    assert tuple(sample.heads) == ("swap", "lip-sync")
    fused = np.logaddexp.reduce([*map(to_log_odds, sample.heads.values())])
    assert to_log_odds(sample.score) == pytest.approx(fused, abs=0.1)
    assert analysis.as_json()["most_like"] == analysis.tracks[1].verdict.most_like == "lip-sync"


def test_the_starter_says_that_it_misses_current_tools(analyzer, data):
    line = analyzer.analyze(data / "current/stills/test/real/caltech-faces/0036947c.jpg").as_json()
    assert (line["outcome"], "lip-sync" in line["often_missed"]) == ("no_indication", True)
