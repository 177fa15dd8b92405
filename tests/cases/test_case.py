import os
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from seamlight.analysis.results import Outcome
from seamlight.cases.case import Case
from seamlight.cases.casework import analyze_into, score_range
from seamlight.cases.pictures import export_picture
from seamlight.cases.records import Change, Correction, Drawing
from seamlight.errors import CaseError, EvidenceError, MediaError, SeamlightError
from seamlight.media.files import open_media
from seamlight.models.file import write_model
from tests import footage
from tests.cases.tampering import tamper


def run_of(case, number):
    exhibit = case.evidence.get(number)
    return case.runs.load(exhibit, case.runs.latest(exhibit))


def test_a_run_reads_back_exactly_and_is_not_repeated(case, analyzer, exhibits):
    head = case.head()
    assert analyze_into(case, analyzer, exhibits / "stretch.mp4").analysis == analyzer.analyze(exhibits / "stretch.mp4")
    assert (case.head(), case.verify()) == (head, [])
    assert case.path.stat().st_mode & 0o077 == 0


def test_the_file_itself_refuses_edits(case_path):
    with closing(sqlite3.connect(case_path)) as connection, pytest.raises(sqlite3.IntegrityError, match="append-only"):
        connection.execute("UPDATE samples SET score = 0.1")


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE samples SET score = score + 1e-6 WHERE frame = 0 AND run = 1",
        "DELETE FROM samples WHERE run = 2 AND track = 2",
        "UPDATE tracks SET outcome = 'inconclusive' WHERE run = 1",
        "UPDATE runs SET score = 0.1 WHERE id = 2",
        "UPDATE evidence SET taken_in = '2001' WHERE id = 3",
        "UPDATE models SET card = replace(card, 'starter', 'other')",
        "UPDATE audit SET account = 'someone' WHERE id = 2",
        "DELETE FROM audit WHERE id = 3",
        "DELETE FROM runs WHERE id = 3; DELETE FROM audit WHERE id = (SELECT max(id) FROM audit)",
        "INSERT INTO annotations (evidence, made, text) VALUES (1, '', 'slipped in')",
    ],
)
def test_verify_catches_tampering(case_path, sql):
    tamper(case_path, sql)
    with Case(case_path, "read") as case:
        assert case.verify()


def test_changed_evidence_blocks_and_moved_evidence_is_relinked(case, analyzer, exhibits, tmp_path):
    path = Path(shutil.copy(exhibits / "wall.jpg", tmp_path / "a.jpg"))
    number, original = analyze_into(case, analyzer, path).summary.exhibit, path.read_bytes()
    path.write_bytes(original + b"\0")
    with pytest.raises(EvidenceError, match="has changed"):
        analyze_into(case, analyzer, path)
    assert [problem for problem in case.verify() if "a.jpg" in problem]
    path.write_bytes(original)
    (tmp_path / "moved").mkdir()
    moved = path.rename(tmp_path / "moved" / os.fsdecode(b"r\xe9nomm\xe9.bin"))
    assert [each.id for each in case.evidence.relink(case.evidence.astray(), tmp_path)] == [number]
    assert (case.evidence.get(number).path, case.verify()) == (moved, [])
    assert analyze_into(case, analyzer, moved.rename(tmp_path / "again.jpg")).summary.exhibit == number
    assert not any(item.error for item in case.items())


def test_a_failure_is_remembered(case, analyzer, tmp_path):
    (tmp_path / "empty.mp4").touch()
    with pytest.raises(MediaError):
        analyze_into(case, analyzer, tmp_path / "empty.mp4")
    assert [item.error for item in case.items()] == ["", "", "", "the file is empty"]


def test_a_second_writer_is_refused_but_a_reader_is_not(case):
    with pytest.raises(CaseError, match="open in another"):
        Case(case.path)
    with Case(case.path, "read") as reader:
        assert len(reader.items()) == 3
    case.close()
    assert list(case.path.parent.iterdir()) == [case.path]


def test_a_full_disk_loses_nothing(case):
    exhibit, head = case.evidence.get(1), case.head()
    case._store.rows("PRAGMA max_page_count = 1")  # SQLite's own way to meet a full disk
    with pytest.raises(CaseError, match="disk is full"):
        case.annotate(exhibit, "x" * 100_000)
    assert (case.head(), case.annotations(exhibit), case.verify()) == (head, [], [])


def test_foreign_and_newer_files_are_refused_untouched(case_path, exhibits, tmp_path):
    tamper(case_path, "PRAGMA user_version = 99")
    tamper(tmp_path / "other.db", "CREATE TABLE theirs (a)")
    video = Path(shutil.copy(exhibits / "stretch.mp4", tmp_path))
    for path, cause in {case_path: "newer", tmp_path / "other.db": "not a Seamlight", video: "not a Seamlight"}.items():
        before = path.read_bytes()
        with pytest.raises(CaseError, match=cause):
            Case(path)
        assert path.read_bytes() == before


def test_notes_are_edited_and_withdrawn_by_adding(case):
    exhibit = case.evidence.get(1)
    case.annotate(exhibit, "'); DROP TABLE runs; --")
    case.annotate(exhibit, "first", 12, 1.2)
    note, bookmark = case.annotations(exhibit)
    assert note.text == "'); DROP TABLE runs; --"
    case.annotate(exhibit, "second", 12, 1.2, replaces=bookmark.id)
    case.annotate(exhibit, None, replaces=note.id)
    assert [(each.frame, each.text) for each in case.annotations(exhibit)] == [(12, "second")]
    assert [entry["action"] for entry in case.audit_log()[-2:]] == ["edited a bookmark", "withdrew a note"]


def test_corrections_change_the_review_and_never_the_run(case, analyzer):
    run = run_of(case, 1)
    early, late = case.correct(run, Correction(Change.SPLIT, 1, 25)).faces
    assert [face.track.verdict.outcome is Outcome.FLAGGED for face in (early, late)] == [False, True]
    excluded = case.correct(run, Correction(Change.EXCLUDE, late.track.id, text="a poster"))
    assert excluded.verdict == early.track.verdict == case.items()[0].verdict
    case.correct(run, Correction(Change.UNDO, 1, excluded.standing[-1].id))
    assert case.correct(run, Correction(Change.MERGE, late.track.id, 1)).faces[0].track == run.analysis.tracks[0]
    case.correct(run, Correction(Change.RENAME, 1, text="Admiral"))
    extended = score_range(case, analyzer, case.evidence.get(1), run, 2, 4)
    assert [face.name for face in case.review(extended).faces] == ["Admiral"]
    assert (case.runs.load(case.evidence.get(1), run.summary), case.verify()) == (run, [])


@pytest.mark.parametrize(
    "correction",
    [
        Correction(Change.MERGE, 1, 2),
        Correction(Change.JOIN, 1, text="2"),
        Correction(Change.JOIN, 1, text="x"),
        Correction(Change.EXCLUDE, 1),
        Correction(Change.SPLIT, 1, 0),
    ],
)
def test_a_senseless_correction_is_refused(case, correction):
    head = case.head()
    with pytest.raises(SeamlightError):
        case.correct(run_of(case, 2), correction)
    assert case.head() == head


def test_the_case_keeps_a_model_that_is_later_deleted(case, starter, tmp_path):
    model = write_model(tmp_path / "mine.safetensors", replace(starter.card, name="mine"), starter.tensors())
    case.runs.add(case.evidence.get(2), run_of(case, 2).analysis, model)
    model.path.unlink()
    assert case.runs.model(model.sha256).card.name == "mine"


def test_an_exported_picture_holds_the_decoded_pixels_and_its_provenance(case, analyzer, tmp_path):
    exhibit, face = case.evidence.get(1), run_of(case, 1).analysis.tracks[0].key_sample
    with analyzer.worker() as worker:
        export_picture(case, exhibit, face.frame, face.region, tmp_path / "face.png", worker)
        with pytest.raises(SeamlightError, match="already exists"):
            export_picture(case, exhibit, 0, None, tmp_path / "face.png", worker)
    with Image.open(tmp_path / "face.png") as image, open_media(exhibit.path) as source:
        x, y, width, height = map(int, image.text["Box"].split(","))
        assert np.array_equal(image, source.picture(int(image.text["Frame"]))[y : y + height, x : x + width])
        assert image.text["Source SHA-256"] == exhibit.sha256


def test_a_file_with_several_parts_reads_back_and_is_corrected_and_extended_part_by_part(case, analyzer, tmp_path):
    clips = (footage.write_video(tmp_path / f"{n}.mp4", footage.talking_head(20, range(20 * n))) for n in (0, 1))
    run = analyze_into(case, analyzer, footage.write_streams(tmp_path / "a.mkv", *clips))
    exhibit = case.evidence.get(run.summary.exhibit)
    assert (case.runs.of(exhibit), case.runs.load(exhibit, run.summary)) == ([run.summary], run)
    case.correct(run, Correction(Change.SPLIT, 1, 10, part=2))
    extended = score_range(case, analyzer, exhibit, run, 0, 19)
    assert [len(part.coverage.examined) for part in extended.analysis.parts] == [20, 20]
    review = case.review(extended)
    assert ([len(part.faces) for part in review.parts], review.verdict.outcome) == ([1, 2], Outcome.FLAGGED)
    assert case.verify() == []


def test_joined_faces_keep_their_own_outcomes_so_a_genuine_stretch_dilutes_nothing(case):
    run = case.runs.load(case.evidence.get(1), case.runs.latest(case.evidence.get(1)))
    frame = run.analysis.tracks[0].stretches[0].first_frame
    split = case.correct(run, Correction(Change.SPLIT, 1, frame))
    early, late = (face.track for face in split.faces)
    assert (early.verdict.outcome is Outcome.FLAGGED, late.verdict.outcome is Outcome.FLAGGED) == (False, True)
    joined = case.correct(run, Correction(Change.JOIN, 1, text=str(late.id)))
    (person,) = joined.faces
    assert (person.joined, person.track.verdict, person.track.stretches) == (
        (early, late),
        late.verdict,
        late.stretches,
    )
    assert [(face.name, face.verdict) for face in case.items()[0].faces] == [("Face 1", late.verdict)]
    for refused in (Correction(Change.SPLIT, 1, 5), Correction(Change.RENAME, late.id, text="x")):
        with pytest.raises(SeamlightError):
            case.correct(run, refused)
    excluded = case.correct(run, Correction(Change.EXCLUDE, 1, text="a poster"))
    assert excluded.verdict.outcome is Outcome.NOT_ASSESSED
    for last in reversed(excluded.standing[1:]):
        undone = case.correct(run, Correction(Change.UNDO, 0, last.id))
    assert undone.faces == split.faces


def test_a_bookmark_keeps_its_drawings_when_its_text_is_edited(case):
    video, box, arrow = case.evidence.get(1), Drawing("box", 1, 2, 30, 40), Drawing("arrow", 0, 0, 9, 9)
    case.draw(video, 4, 0.4, None)
    assert case.annotations(video) == []
    for drawing in (box, arrow):
        case.draw(video, 4, 0.4, drawing)
    case.annotate(video, "The jaw", 4, 0.4, case.annotations(video)[0].id)
    assert [(note.text, note.drawings) for note in case.annotations(video)] == [("The jaw", (box, arrow))]
    case.draw(video, 4, 0.4, None)
    assert [(note.text, note.drawings) for note in case.annotations(video)] == [("The jaw", ())]
