"""Files written by a release open whole in every later one. These fixtures are never regenerated."""

import shutil
from pathlib import Path

import pytest
import torch

from seamlight.cases.case import Case
from seamlight.media.credentials import Standing
from seamlight.models.file import read_model
from seamlight.models.networks import load_network

FIXTURES = Path(__file__).with_name("fixtures")
CROP = (torch.arange(64 * 64 * 3) * 7 % 251).view(1, 64, 64, 3).byte()


def test_a_model_of_format_1_gives_the_score_that_it_always_gave():
    model = read_model(FIXTURES / "format-1.safetensors")
    assert (model.card.architecture.probes, model.card.validation[0].genuine.flagged) == (("probe",), 1)
    assert load_network(model)(CROP).item() == pytest.approx(0.3341, abs=0.002)


def test_a_model_of_format_2_keeps_its_readout_and_its_lineage():
    model = read_model(FIXTURES / "format-2.safetensors")
    assert (model.card.lineage.parent_name, model.card.lineage.checks[0].passed) == ("format-1", True)
    assert load_network(model)(CROP).item() == pytest.approx(3.0879, abs=0.002)


def test_a_model_of_format_3_keeps_its_allowance():
    model = read_model(FIXTURES / "format-3.safetensors")
    assert load_network(model)(CROP).item() == pytest.approx(0.022, abs=0.002)


def test_a_case_of_format_1_opens_verifies_and_takes_more_work(tmp_path):
    with Case(shutil.copy(FIXTURES / "format-1.seamlight", tmp_path)) as case:
        analysed, failed = case.items()
        assert failed.error == "the file is empty"
        exhibit = analysed.exhibit
        first, extended = case.runs.of(exhibit)
        run = case.runs.load(exhibit, extended)
        assert (extended.extends, run.analysis.counts["faces_scored"]) == (first.id, 18)
        assert [face.name for face in case.review(run).faces] == ["Admiral"]
        assert [(note.frame, note.text) for note in case.annotations(exhibit)] == [(3, "A bookmark")]
        assert case.evidence.description(exhibit).credentials.standing is Standing.NONE
        assert (
            case.runs.model(first.settings.model_sha256).sha256 == read_model(FIXTURES / "format-1.safetensors").sha256
        )
        case.annotate(exhibit, "added by a later release")
        assert case.record_problems() == []
