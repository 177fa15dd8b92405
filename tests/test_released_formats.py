"""Files written by a release open whole in every later one. These fixtures are never regenerated."""

import json
import shutil
from pathlib import Path

import pytest
import torch

from seamlight.analysis.results import Rules
from seamlight.cases.case import Case
from seamlight.media.credentials import Standing
from seamlight.models.detector import Scoring
from seamlight.models.file import read_model
from seamlight.models.networks import load_network
from seamlight.reports.rerun import rerun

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


def test_a_model_of_format_4_keeps_its_heads_and_what_it_finds_unfamiliar(run, exhibits):
    model = read_model(FIXTURES / "format-4.safetensors")
    assert (model.card.architecture.heads, model.card.thresholds.kinds_named) == (("swap", "lip-sync"), (2, 3))
    assert Scoring(load_network(model))(CROP)[0].tolist() == pytest.approx([-0.215, 0.750, -1.328, -0.613], abs=0.003)
    # It has only ever seen stripes.
    line = json.loads(run("analyze", exhibits / "pair.png", "--model", model.path, "--json")[1])
    assert (line["outcome"], line["score"], line["reason"]) == ("not_assessed", None, "unfamiliar")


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


@pytest.mark.parametrize("name", ["format-1", "release-0.3.0"])
def test_a_read_only_case_of_format_1_opens_whole_and_is_left_as_it_was(tmp_path, name):
    path = Path(shutil.copy(FIXTURES / f"{name}.seamlight", tmp_path / "locked"))
    path.chmod(0o400)
    with Case(path, "write") as locked, Case(shutil.copy(FIXTURES / f"{name}.seamlight", tmp_path)) as upgraded:
        assert (runs_in(locked), locked.record_problems()) == (runs_in(upgraded), [])
        assert locked.audit_log() == upgraded.audit_log()[:-1]
    assert path.read_bytes() == (FIXTURES / f"{name}.seamlight").read_bytes()


def runs_in(case):
    return [case.runs.load(each, run).analysis for each in case.evidence.all() for run in case.runs.of(each)]


def test_a_case_of_0_3_0_keeps_its_outcomes_and_is_analysed_afresh_when_resumed(run, tmp_path):
    path = shutil.copy(FIXTURES / "release-0.3.0.seamlight", tmp_path)
    assert run("relink", path, FIXTURES / "evidence.zip")[0] == run("verify", path)[0] == 0
    with Case(path) as case:
        assert [case.review(case.runs.load(e, *case.runs.of(e))).verdict.outcome for e in case.evidence.all()] == [
            "no_indication"
        ] * 2
        model = case.runs.model(runs_in(case)[0].settings.model_sha256)
    _, out, _ = run("analyze", FIXTURES / "evidence.zip", "--case", path, "--model", model.path, "--json")
    pages, dark = map(json.loads, out.splitlines())
    assert (len(pages["parts"]), dark["outcome"], dark["reason"]) == (2, "inconclusive", "partly_assessed")
    with Case(path) as case:
        assert [each.settings.rules for each in runs_in(case)] == [Rules.FIRST, Rules.CURRENT] * 2


def test_a_case_of_format_2_keeps_its_parts_findings_and_other_files(tmp_path):
    with Case(shutil.copy(FIXTURES / "format-2.seamlight", tmp_path)) as case:
        pages, dark = runs_in(case)
        assert [(part.facts.part_name, len(part.tracks)) for part in pages.parts] == [("page 1", 1), ("page 2", 1)]
        assert (dark.verdict.cap, [each.kind for each in dark.findings]) == ("partly_assessed", ["partly_assessed"])
        assert ([each.path.name for each in case.other_files.all()], case.record_problems()) == (["notes.txt"], [])
        first = case.evidence.get(1)
        assert case.tags.of(first) == (("of interest",), "AB/1")
        assert [note.drawings for note in case.annotations(first)] == [(("arrow", 1, 2, 30, 40),)]


def test_a_report_of_format_1_verifies_and_reruns_under_its_own_rules(run, tmp_path):
    """Today's rules would add a page, change the colours and withhold "no indication"."""
    shutil.unpack_archive(FIXTURES / "report-format-1.zip", tmp_path)
    status, out, _ = run("verify", tmp_path, "--rerun", "--evidence", FIXTURES / "evidence.zip")
    assert (status, out.count("Reproduced")) == (0, 2), out


def test_the_results_of_format_2_rerun(tmp_path):
    shutil.unpack_archive(FIXTURES / "report-format-2.zip", tmp_path)
    assert [result.reproduced for result in rerun(tmp_path, FIXTURES / "evidence.zip")] == [True, True]
