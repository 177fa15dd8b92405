"""A mixed folder, from the command line to a reproduced report."""

import csv
import json
import math
import shutil
import subprocess
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from types import SimpleNamespace

import numpy as np
import pytest

from seamlight.reports import wording
from seamlight.reports.rerun import rerun
from seamlight_app.cli.main import main
from tests import footage
from tests.reports.reading import text_of

HEBREW = "_".join(("ראשון", "שני", "שלישי", "רביעי", "חמישי", "שישי", "שביעי", "שמיני", "תשיעי", "עשירי"))


@pytest.fixture(scope="module")
def seized(tmp_path_factory, exhibits, analyzer):
    root, out, errors = tmp_path_factory.mktemp("seized"), StringIO(), StringIO()
    folder, case = root / "phone", root / "a.seamlight"
    folder.mkdir()
    genuine, forged = (footage.scene((240, 180, 170, each)) for each in (False, True))
    half_dark = np.hstack([genuine, (genuine * 0.07).astype(np.uint8)])
    members = {"clip": exhibits / "stretch.mp4", "pages": footage.write_pages(root / "a.tif", [half_dark, forged])}
    footage.write_zip(folder / "chat.zip", members | {"=chat.txt": b"hello"})
    shutil.copy(exhibits / "wall.jpg", folder / HEBREW)
    (folder / "more.7z").write_bytes(b"7z\xbc\xaf\x27\x1c" + bytes(40))
    with redirect_stdout(out), redirect_stderr(errors):
        status = main(["analyze", str(folder), "--case", str(case), "--json"])
    moved = folder.rename(root / "moved")
    assert main(["relink", str(case), str(moved)]) == main(["verify", str(case)]) == 0
    assert main(["report", str(case), "--out", str(root / "report")]) == 0
    results = json.loads((root / "report" / "results.json").read_text())
    lines = [json.loads(line) for line in out.getvalue().splitlines()]
    about = {"status": status, "lines": lines, "errors": errors.getvalue(), "results": results}
    return SimpleNamespace(folder=folder, moved=moved, report=root / "report", text=text_of(root / "report"), **about)


def test_every_file_is_accounted_for(seized):
    names = "chat.zip/clip", "chat.zip/pages", "more.7z", HEBREW
    assert [line["path"] for line in seized.lines] == [str(seized.folder / name) for name in names]
    assert (seized.status, "7z archive" in seized.lines[2]["error"]) == (1, True)
    assert "1 other file is not a video or still" in seized.errors
    assert seized.results["other_files"] == [{"path": f"{seized.folder}/chat.zip/=chat.txt", "size": 5, "kind": "text"}]
    assert "=chat.txt" in (seized.report / "other-files.csv").read_text()
    for expected in ("1 other file", "=chat.txt", "7z archive", "Part 2: page 2", "Face 1 of page 2"):
        assert expected.replace(" ", "") in seized.text.replace(" ", "")


def test_a_finding_is_in_the_json_the_results_and_the_pdf(seized):
    (finding,) = seized.lines[1]["findings"]
    assert seized.results["exhibits"][1]["runs"][0]["findings"] == [finding]
    assert (finding["part"], seized.text.count("1 of 2 faces could not be assessed")) == (1, 3)


def test_a_relinked_exhibit_keeps_its_original_path(seized):
    exhibit = seized.results["exhibits"][0]
    assert (exhibit["original_path"], exhibit["path"]) == tuple(
        f"{top}/chat.zip/clip" for top in (seized.folder, seized.moved)
    )
    assert exhibit["original_path"] in seized.text.replace(" ", "")


def test_a_stretchs_printed_numbers_follow_from_the_csv(seized):
    rows = list(csv.DictReader((seized.report / "faces.csv").read_text("utf-8-sig").splitlines()))
    (stretch,) = seized.lines[0]["tracks"][0]["stretches"]
    first, last = stretch["first_frame"], stretch["last_frame"]
    rows = [row for row in rows if row["exhibit"] == "1" and first <= int(row["frame"]) <= last]
    scores, starts, ends = np.array(
        [[row[key] for row in rows] for key in ("score", "covers_from", "covers_to")], float
    )
    score = 1 / (1 + math.exp(-np.average(np.log(scores / (1 - scores)), weights=ends - starts)))
    assert score == pytest.approx(stretch["score"], abs=1e-5)
    times = [wording.timecode(each) for each in (first / 10, last / 10, starts[0], ends[-1])]
    assert f"{times[0]} {times[1]} {first} to {last} {times[2]} to {times[3]} {wording.number(score)}" in seized.text
    heads = {sample["frame"]: sample["heads"] for sample in seized.lines[0]["tracks"][0]["samples"]}
    assert all(json.loads(row["heads"] or "{}") == heads[int(row["frame"])] for row in rows)


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is not installed")
def test_a_long_right_to_left_name_reads_in_order(seized):
    text = subprocess.run(["pdftotext", "-l", "1", seized.report / "report.pdf", "-"], capture_output=True, text=True)
    letters = ["".join(each for each in name if "א" <= each <= "ת") for name in (HEBREW, text.stdout)]
    assert letters[0] == letters[1]


def test_a_rerun_checks_every_part_of_every_member(seized, tmp_path):
    copy = shutil.copytree(seized.report, tmp_path / "copy")
    record = json.loads((copy / "results.json").read_text())
    record["exhibits"][0]["runs"] = []  # the video would add time and nothing else
    runs = record["exhibits"][1]["runs"]
    runs.append(json.loads(json.dumps(runs[0])))
    next(s for track in runs[1]["parts"][0]["tracks"] for s in track["samples"] if s["score"])["score"] += 0.05
    (copy / "results.json").write_text(json.dumps(record))
    assert [result.reproduced for result in rerun(copy)] == [True, False, True]
