import csv
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from seamlight.analysis.results import Outcome, Verdict
from seamlight.cases.items import Item
from seamlight.errors import EvidenceError, SeamlightError
from seamlight.reports import checksums, triage
from seamlight.reports.selection import export_files, export_table
from seamlight.reports.triage import COLUMNS, Row
from tests.footage import write_zip

NO_FACE = Verdict(Outcome.NOT_ASSESSED)
URGENT_FIRST = [
    Item(Path("both"), verdict=Verdict(Outcome.FLAGGED, 0.7), findings=("generator_named",)),
    Item(Path("no face"), verdict=NO_FACE, findings=("declared_generated",)),
    Item(Path("Élan"), verdict=Verdict(Outcome.FLAGGED, 0.9), tags=("of interest",)),
    Item(Path("middling"), verdict=Verdict(Outcome.INCONCLUSIVE, 0.4), findings=("editor_named", "trailing_data")),
    Item(Path("broken"), error="the file is empty"),
    Item(Path("wall"), verdict=NO_FACE),
    Item(Path("low"), verdict=Verdict(Outcome.NO_INDICATION, 0.02)),
]


def names(rows):
    return [row.item.path.name for row in rows]


def test_strong_findings_rise_even_without_a_face_and_empty_cells_sink():
    rows, score = [Row(item) for item in reversed(URGENT_FIRST)], next(c for c in COLUMNS if c.title == "Score")
    assert [row.item for row in triage.in_order(rows)] == URGENT_FIRST
    assert names(triage.in_order(rows, score))[:4] == ["low", "middling", "both", "Élan"]
    assert names(triage.in_order(rows, score, descending=True))[:4] == ["Élan", "both", "middling", "low"]
    assert all(len(triage.in_order(rows, column)) == len(rows) for column in COLUMNS)


def test_a_search_ignores_case_and_accents_and_needs_every_word():
    rows = [Row(item) for item in URGENT_FIRST]
    found = [names(triage.matching(rows, each)) for each in ("ELAN interest", "élan wall", "empty")]
    assert found == [["Élan"], [], ["broken"]]


def test_the_saved_table_has_exact_numbers_and_no_formula_and_is_logged(case, tmp_path):
    case.tags.set_reference(case.evidence.get(1), "=cmd()")
    rows = [Row(item) for item in case.items()]
    export_table(case, rows, tmp_path / "a.csv")
    video, _, wall = csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines())
    assert (video["Reference"], float(video["Score"])) == ("'=cmd()", rows[0].item.verdict.score)
    assert (float(video["Duration"]), wall["Duration"], wall["SHA-256"]) == (8, "", rows[2].item.exhibit.sha256)
    assert case.audit_log()[-1]["action"] == "exported the triage table"
    with pytest.raises(SeamlightError, match="nothing is overwritten"):
        export_table(case, rows, tmp_path / "a.csv")


def test_copies_are_exact_even_out_of_an_archive_and_a_changed_file_stops_them(case, exhibits, tmp_path):
    member = case.evidence.take_in(write_zip(tmp_path / "a.zip", {"b/c:d.jpg": exhibits / "wall.jpg"}) / "b/c:d.jpg")
    export_files(case, [case.evidence.get(1), member], tmp_path / "out")
    assert (tmp_path / "out" / "4 c_d.jpg").read_bytes() == (exhibits / "wall.jpg").read_bytes()
    assert checksums.problems(tmp_path / "out") == []
    changed = replace(member, path=Path(shutil.copy(exhibits / "pair.png", tmp_path)))
    with pytest.raises(EvidenceError, match="has changed"):
        export_files(case, [changed], tmp_path / "other")
    assert not (tmp_path / "other").exists()
