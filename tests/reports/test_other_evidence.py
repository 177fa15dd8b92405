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
from tests.comparison.copies import shot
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
    altered = (shot(index, altered=True) for index in range(8))
    footage.write_video(folder / "a.mp4", altered, prepare=lambda stream: stream.container.metadata.update(tags))
    original = footage.write_video(root / "original.mp4", map(shot, range(8)))
    analysed = lines_of("analyze", folder, "--case", case, "--model", small_model.path, "--json")
    compared = [lines_of("compare", folder / "a.mp4", original, "--case", case, "--json") for _ in range(2)]
    lines_of("report", case, "--out", report)
    lines_of("verify", case)
    results = json.loads((report / "results.json").read_text())
    said = {"analysed": analysed, "compared": compared, "results": results, "text": text_of(report)}
    return SimpleNamespace(folder=folder, report=report, **said)


def test_a_named_generator_is_reported_beside_the_outcome(worked):
    line, exhibit = worked.analysed[0], worked.results["exhibits"][0]
    assert [finding["kind"] for finding in line["findings"]] == ["generator_named", "editor_named"]
    assert (exhibit["outcome"], exhibit["runs"][0]["findings"][:2]) == (line["outcome"], line["findings"])
    first_page = worked.text.partition("What the outcomes mean")[0]
    assert ("Made with FaceFusion #panic()" in first_page, "re-encoder" in first_page) == (True, False)
    assert hashlib.md5((worked.folder / "a.mp4").read_bytes()).hexdigest() == line["md5"]
    for expected in (line["md5"], exhibit["times"]["modified"], "re-encoder", "The size of each coded frame"):
        assert expected in worked.text


def test_a_comparison_is_kept_once_and_reported(worked):
    (first,), (again,) = worked.compared
    exhibit = worked.results["exhibits"][0]
    (kept,) = exhibit["comparisons"]
    assert (first, [change["in_face"] for change in first["changes"]]) == (again, [True])
    assert kept["result"].items() <= first.items()
    assert exhibit["runs"][0]["findings"][-1]["kind"] == "differs_from_reference"
    assert (
        f"It differs from exhibit {kept['reference']['id']} in a face" in worked.text.partition("What the outcomes")[0]
    )
    assert "1 difference, 1 in a face" in worked.text


def test_a_rerun_repeats_it_all_and_notices_what_was_left_out(worked, tmp_path):
    copy = shutil.copytree(worked.report, tmp_path / "copy")
    record = json.loads((copy / "results.json").read_text())
    runs, comparisons = (record["exhibits"][0][name] for name in ("runs", "comparisons"))
    runs.append(runs[0] | {"findings": runs[0]["findings"][1:]})
    comparisons.append(comparisons[0] | {"result": comparisons[0]["result"] | {"changes": []}})
    (copy / "results.json").write_text(json.dumps(record))
    assert [result.reproduced for result in rerun(copy)] == [True, False, True, False]
