"""Evidence beside the score, from the command line to a reproduced report."""

import hashlib
import json
import shutil
from contextlib import redirect_stdout
from io import StringIO
from types import SimpleNamespace

import pytest

from seamlight.reports.rerun import rerun
from seamlight_app.cli.main import main
from tests import footage
from tests.reports.reading import text_of


def lines_of(*words):
    with redirect_stdout(StringIO()) as out:
        assert main([str(word) for word in words]) == 0
    return [json.loads(line) for line in out.getvalue().splitlines() if line.startswith("{")]


@pytest.fixture(scope="module")
def worked(tmp_path_factory, small_model):
    root = tmp_path_factory.mktemp("evidence")
    folder, case, report = root / "files", root / "a.seamlight", root / "report"
    folder.mkdir()
    tags = {"comment": "Made with FaceFusion #panic()"}
    footage.write_video(folder / "a.mp4", footage.numbered(8), prepare=lambda s: s.container.metadata.update(tags))
    analysed = lines_of("analyze", folder, "--case", case, "--model", small_model.path, "--json")
    lines_of("report", case, "--out", report)
    lines_of("verify", case)
    results = json.loads((report / "results.json").read_text())
    return SimpleNamespace(folder=folder, report=report, analysed=analysed, results=results, text=text_of(report))


def test_a_named_generator_is_reported_and_leaves_the_outcome_alone(worked):
    line, exhibit = worked.analysed[0], worked.results["exhibits"][0]
    assert [finding["kind"] for finding in line["findings"]] == ["generator_named", "editor_named"]
    assert (line["outcome"], exhibit["runs"][0]["findings"]) == ("not_assessed", line["findings"])
    first_page = worked.text.partition("What the outcomes mean")[0]
    assert ("Made with FaceFusion #panic()" in first_page, "re-encoder" in first_page) == (True, False)
    assert hashlib.md5((worked.folder / "a.mp4").read_bytes()).hexdigest() == line["md5"]
    for expected in (line["md5"], exhibit["times"]["modified"], "re-encoder", "The size of each coded frame"):
        assert expected in worked.text


def test_a_rerun_notices_a_finding_that_was_left_out(worked, tmp_path):
    copy = shutil.copytree(worked.report, tmp_path / "copy")
    record = json.loads((copy / "results.json").read_text())
    runs = record["exhibits"][0]["runs"]
    runs.append(runs[0] | {"findings": runs[0]["findings"][1:]})
    (copy / "results.json").write_text(json.dumps(record))
    assert [result.reproduced for result in rerun(copy)] == [True, False]
