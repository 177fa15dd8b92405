import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from seamlight.cases import items
from seamlight.cases.case import Case
from seamlight.errors import CaseError
from seamlight.media.inventory import OtherFile
from tests.cases.tampering import tamper

CUT_OFF = """
DELETE FROM audit WHERE id >= (SELECT id FROM audit WHERE subject = 'evidence' AND subject_id = 3);
DELETE FROM runs WHERE evidence = 3; DELETE FROM descriptions WHERE evidence = 3;
DELETE FROM locations WHERE evidence = 3; DELETE FROM signatures WHERE id = 3; DELETE FROM evidence WHERE id = 3;
UPDATE sqlite_sequence SET seq = (SELECT max(id) FROM audit)
"""


def problems(path):
    with Case(path, "read") as case:
        return case.record_problems()


def add_notes(path, count=1):
    with Case(path) as case:
        for _ in range(count):
            case.annotate(case.evidence.get(1), "a note")


def test_a_case_whose_end_was_cut_off_fails_however_it_is_moved_or_worked_on(case_path, tmp_path):
    assert problems(case_path) == []
    tamper(case_path, CUT_OFF)
    (problem,) = problems(case_path)
    assert "has gone back" in problem
    assert problems(shutil.copy(case_path, tmp_path / "renamed"))
    add_notes(case_path, 9)
    assert problems(case_path) == [problem]
    Path(problem.rpartition("delete ")[2]).unlink()
    assert problems(case_path) == [], "the case alone cannot show it"


def test_a_case_that_was_emptied_fails(tmp_path):
    Case(tmp_path / "a").close()
    tamper(tmp_path / "a", "DELETE FROM audit; DELETE FROM sqlite_sequence")
    assert "has gone back" in problems(tmp_path / "a")[0]


def test_copies_and_a_new_case_in_an_old_place_are_no_false_alarm(case_path, tmp_path):
    working = shutil.copy(case_path, tmp_path / "working copy")
    add_notes(working)
    assert problems(case_path) == problems(working) == []
    add_notes(case_path, 2)
    assert problems(case_path) == problems(working) == problems(shutil.copy(working, tmp_path / "third")) == []
    case_path.unlink()
    Case(tmp_path / "unrelated").close()
    assert problems((tmp_path / "unrelated").rename(case_path)) == []
    case_path.unlink()
    with Case(working) as case:
        case.copy_to(case_path)
    assert problems(case_path) == []


@pytest.mark.parametrize(
    "after", ["", "CREATE TRIGGER samples_no_update BEFORE UPDATE ON samples WHEN 0 BEGIN SELECT 1; END"]
)
def test_a_dropped_or_disarmed_trigger_fails(case_path, after):
    with closing(sqlite3.connect(case_path)) as connection:
        connection.executescript(f"DROP TRIGGER samples_no_update; {after}")
    add_notes(case_path)
    assert ["samples_no_update" in problem for problem in problems(case_path)] == [True]


def test_a_digest_depends_on_values_and_not_on_the_layout_of_columns(case_path):
    with Case(case_path, "read") as case:
        before = case.runs.load(case.evidence.get(1), case.runs.latest(case.evidence.get(1)))
    tamper(
        case_path,
        """ALTER TABLE samples ADD COLUMN later REAL; ALTER TABLE tracks ADD COLUMN later REAL;
        ALTER TABLE samples RENAME COLUMN x TO old; ALTER TABLE samples ADD COLUMN x INTEGER;
        UPDATE samples SET x = old; ALTER TABLE samples DROP COLUMN old""",
    )
    with Case(case_path, "read") as case:
        assert (case.record_problems(), case.runs.load(case.evidence.get(1), before.summary)) == ([], before)
    tamper(case_path, """UPDATE samples SET heads = '{"slipped in": 0.9}' WHERE run = 2""")
    assert problems(case_path)


def test_a_defect_is_not_blamed_on_the_case_but_damage_is(case_path, monkeypatch):
    with Case(case_path, "read") as case, monkeypatch.context() as patch:
        patch.setattr(items, "stored_verdict", lambda row: row + 1)
        with pytest.raises(TypeError):
            case.items()
    tamper(case_path, "UPDATE runs SET outcome = 'other'")
    with Case(case_path, "read") as case, pytest.raises(CaseError, match="damaged"):
        case.items()


def test_other_files_are_listed_once_under_the_audit_log(case_path, tmp_path):
    files = [OtherFile(tmp_path / "a'; --\udce9.txt", 5, "text"), OtherFile(tmp_path / "b.pdf", 9, "PDF document")]
    with Case(case_path) as case:
        case.other_files.add(files)
        head = case.head()
        case.other_files.add(files)
        assert (sorted(case.other_files.all()), case.head(), case.record_problems()) == (files, head, [])
    tamper(case_path, "DELETE FROM other_files WHERE size = 9")
    assert problems(case_path)


@pytest.mark.parametrize("locked", ["file", "folder"])
def test_a_read_only_case_verifies_and_says_how_to_export(run, case_path, tmp_path, tmp_path_factory, locked):
    elsewhere, before = tmp_path_factory.mktemp("elsewhere"), case_path.read_bytes()
    (case_path if locked == "file" else tmp_path).chmod(0o500)
    assert run("verify", case_path)[0] == 0
    status, _, errors = run("report", case_path, "--out", elsewhere / "report")
    assert (status, "Make a copy that you can write to" in errors) == (1, True)
    with Case(case_path, "write") as case:
        with pytest.raises(CaseError, match="read-only"):
            case.annotate(case.evidence.get(1), "a note")
        case.copy_to(elsewhere / "copy")
    add_notes(elsewhere / "copy")
    assert (case_path.read_bytes(), list(tmp_path.iterdir()), problems(case_path)) == (before, [case_path], [])
    tmp_path.chmod(0o700)
