"""Which head raised a score, and which kinds a low score says little about."""

from dataclasses import replace

import numpy as np
import pytest

from seamlight.analysis.outcomes import judge_tracks
from seamlight.analysis.results import Sample
from seamlight.core.log_odds import to_log_odds, to_score
from seamlight.faces.records import Box, Region
from seamlight.models.card import Thresholds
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


def test_a_case_keeps_each_head_and_the_kind(case, starter):
    exhibit = case.evidence.get(2)
    analysis = case.runs.load(exhibit, case.runs.latest(exhibit)).analysis
    (sample,) = analysis.tracks[1].samples
    assert tuple(sample.heads) == starter.card.architecture.heads == ("swap", "lip-sync", "generated")
    fused = np.logaddexp.reduce([*map(to_log_odds, sample.heads.values())])
    assert to_score(fused) == pytest.approx(sample.score, abs=0.01)
    assert analysis.as_json()["most_like"] == analysis.tracks[1].verdict.most_like == "swap"
