"""Evidence beside the score, from the command line to a reproduced report."""

import hashlib
import json
import shutil
from contextlib import redirect_stdout
from io import StringIO
from types import SimpleNamespace

import pytest

from seamlight.cases.case import Case
from seamlight.cases.casework import analyze_into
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
def worked(tmp_path_factory, analyzer):
    """Exhibit 1 is an altered copy of 2, and 3 is identical to 2."""
    root, tags = tmp_path_factory.mktemp("evidence"), {"comment": "Made with FaceFusion #panic()"}
    altered = (shot(index, altered=True) for index in range(3))
    files = [
        footage.write_video(root / "a.mp4", altered, prepare=lambda stream: stream.container.metadata.update(tags)),
        footage.write_video(root / "b.mp4", map(shot, range(3))),
    ]
    files.append(shutil.copy(files[1], root / "c.mp4"))
    with Case(root / "a.seamlight") as case:
        analysed = [analyze_into(case, analyzer, path).analysis.as_json() for path in files]
        actions = [entry["action"] for entry in case.audit_log()]
    compared = [lines_of("compare", *files[:2], "--case", case.path, "--json") for _ in range(2)]
    grouped = lines_of("group", case.path, "--json")
    lines_of("report", case.path, "--out", root / "report")
    lines_of("verify", case.path)
    results, text = json.loads((root / "report/results.json").read_text()), text_of(root / "report")
    said = {"analysed": analysed, "compared": compared, "grouped": grouped, "actions": actions, "results": results}
    return SimpleNamespace(root=root, text=text, first_page=text.partition("What the outcomes mean")[0], **said)


def test_a_named_generator_is_reported_beside_the_outcome(worked):
    line, exhibit = worked.analysed[0], worked.results["exhibits"][0]
    assert [finding["kind"] for finding in line["findings"]] == ["generator_named", "editor_named"]
    assert (exhibit["outcome"], exhibit["runs"][0]["findings"][:2]) == (line["outcome"], line["findings"])
    assert ("Made with FaceFusion #panic()" in worked.first_page, "re-encoder" in worked.first_page) == (True, False)
    assert hashlib.md5((worked.root / "a.mp4").read_bytes()).hexdigest() == line["md5"]
    for expected in (line["md5"], exhibit["times"]["modified"], "re-encoder", "The size of each coded frame"):
        assert expected in worked.text


def test_a_faces_fine_texture_is_kept_and_reported(worked):
    (track,) = worked.results["exhibits"][0]["runs"][0]["tracks"]
    assert track["texture"] == worked.analysed[0]["tracks"][0]["texture"]
    assert f"Fine texture {abs(track['texture']):.1f} dB" in worked.text
    assert "Fine texture, averaged" in worked.text


def test_a_comparison_is_kept_once_and_reported(worked):
    (first,), (again,) = worked.compared
    exhibit = worked.results["exhibits"][0]
    (kept,) = exhibit["comparisons"]
    assert (first, [change["in_face"] for change in first["changes"]]) == (again, [True])
    assert kept["result"].items() <= first.items()
    assert exhibit["runs"][0]["findings"][-1]["kind"] == "differs_from_reference"
    assert "It differs from exhibit 2 in a face" in worked.first_page
    assert "1 difference, 1 in a face" in worked.text


def test_an_identical_exhibit_is_analysed_once_and_counted_once(worked):
    assert worked.actions.count("analysed an exhibit") == 2
    assert worked.analysed[2] == worked.analysed[1] | {"path": str(worked.root / "c.mp4")}
    assert ("covers 2 distinct exhibits" in worked.first_page, "c.mp4" in worked.first_page) == (True, False)
    assert "Identical: exhibit 3" in worked.first_page
    assert ([each["exhibits"] for each in worked.grouped], worked.results["groups"]) == ([[1, 2, 3]], worked.grouped)
    assert "3 versions of one scene" in worked.text


def test_a_rerun_repeats_it_all_and_notices_what_was_left_out(worked, tmp_path):
    record = json.loads(json.dumps(worked.results))
    first, *others = record["exhibits"]
    runs, comparisons = first["runs"], first["comparisons"]
    runs.append(runs[0] | {"findings": runs[0]["findings"][1:]})
    comparisons.append(comparisons[0] | {"result": comparisons[0]["result"] | {"changes": []}})
    record["exhibits"][1:] = [each | {"runs": []} for each in others]
    (tmp_path / "results.json").write_text(json.dumps(record))
    assert [result.reproduced for result in rerun(tmp_path)] == [True, False, True, False, True]
