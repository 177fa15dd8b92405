"""Covered faces are declined, and a GIF's palette gets no genuine face flagged."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from seamlight.analysis.analyzer import Analyzer
from seamlight.analysis.outcomes import allowing_for_a_palette
from seamlight.analysis.results import Outcome, Rules
from seamlight.core.log_odds import to_log_odds
from seamlight.faces import mesh
from seamlight.faces.records import Decline
from seamlight.reports import wording
from tests import footage
from tests.benchmarks.subgroups import covered


def from_heads(sample):
    return np.logaddexp.reduce([to_log_odds(score) for score in sample.heads.values()])


@pytest.mark.parametrize("points", [mesh.LOWER_FACE, mesh.EYES], ids=["mouth", "eyes"])
def test_a_covered_face_is_declined_but_not_when_an_old_run_is_repeated(analyzer, tmp_path, points):
    path = footage.write_still(tmp_path / "a.jpg", covered(footage.portrait(), points, (190, 150, 130)))
    verdict = analyzer.analyze(path).verdict
    assert (verdict.outcome, verdict.reason) == (Outcome.NOT_ASSESSED, Decline.TURNED)
    assert analyzer.analyze(path, rules=Rules.FIRST).verdict.reason != Decline.TURNED


@pytest.mark.parametrize("suffix", [".gif", ".png"])
def test_a_palette_lowers_a_high_score_says_so_and_still_lets_a_forgery_be_flagged(analyzer, tmp_path, suffix):
    path = (tmp_path / "a").with_suffix(suffix)
    Image.fromarray(footage.scene((240, 180, 220, True))).quantize().save(path)
    analysis = analyzer.analyze(path)
    (sample,) = analysis.tracks[0].samples
    assert to_log_odds(sample.score) < from_heads(sample) - 0.5
    assert analysis.verdict.outcome is Outcome.FLAGGED
    assert wording.remarks(analysis) == [f"{wording.PALETTE}."]


def test_full_colour_grey_and_older_models_get_no_allowance(analyzer, small_model, tmp_path):
    colour = footage.scene((400, 300, 120, True), size=(1280, 720))
    grey = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)
    for name, picture in (("colour.png", colour), ("grey.png", grey), ("palette.gif", colour)):
        Image.fromarray(picture).save(tmp_path / name)
    with Analyzer(small_model) as older:
        analyses = [*analyzer.analyze_all(tmp_path.glob("*.png")), older.analyze(tmp_path / "palette.gif")]
    for analysis in analyses:
        assert (analysis.counts["faces_scored"], analysis.counts["frames_paletted"]) == (1, 0)


@given(st.floats(-8, 8), st.floats(0.01, 2))
def test_the_allowance_keeps_the_order_of_scores_and_clears_no_face(starter, log_odds, step):
    limits = starter.card.thresholds
    low, high = (allowing_for_a_palette(each, limits) for each in (log_odds, log_odds + step))
    assert min(log_odds, to_log_odds(limits.lower)) <= low < high <= log_odds + step


def test_the_hard_genuine_pictures_are_not_flagged(analyzer, data):
    names = "palette.gif", "infrared.jpg", "make-up-filter.jpg", "mask-sticker.jpg", "glasses-sticker.jpg"
    results = analyzer.analyze_all(data / "hard" / f"genuine-{name}" for name in names)
    assert [each.path.name for each in results if each.verdict.outcome is Outcome.FLAGGED] == []
