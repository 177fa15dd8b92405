import csv
import json
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfReader
from scipy.stats import binomtest

from seamlight.analysis.analyzer import Analyzer
from seamlight.cases.case import Case
from seamlight.cases.casework import analyze_into
from seamlight.cases.records import Change, Correction
from seamlight.errors import Cancelled, EvidenceError, SeamlightError
from seamlight.models.card import Lineage
from seamlight.models.file import write_model
from seamlight.reports import checksums, wording
from seamlight.reports.details import Details, recall, remember
from seamlight.reports.export import export_report
from seamlight.reports.rerun import rerun
from tests.footage import scene, write_still
from tests.reports.reading import text_of

MARKUP = '#panic("x") *b* $a$ <b>@c</b> \\ // d'
DETAILS = Details(
    "Laboratoire Général", "实验室", paper="letter", case_number=MARKUP, requester="مختبر", scope="\x07\U000e0fff"
)
BANNED = re.compile(r"\b(fake|real|authentic|probability|confiden(ce|t)|compli(es|ant))\b|[✓✔✅]", re.IGNORECASE)


@pytest.fixture(scope="module")
def report(_analysed_case, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    with Case(shutil.copy(_analysed_case, folder / "case.seamlight")) as case:
        video, pair, _ = case.evidence.all()
        case.annotate(video, "Edge of the jaw", 40, 4.0)
        case.correct(case.runs.load(pair, case.runs.latest(pair)), Correction(Change.RENAME, 1, text="=1+1 é"))
        head, logo = case.head(), write_still(folder / "logo.png", scene())
        export_report(case, folder / "out", replace(DETAILS, logo=str(logo)))
        assert case.head().entries == head.entries + 1
    return folder / "out", head


@pytest.fixture
def copy(report, tmp_path):
    return shutil.copytree(report[0], tmp_path / "copy")


def test_the_pdf_holds_what_a_court_needs(report, starter):
    folder, head = report
    text, reader = text_of(folder), PdfReader(folder / "report.pdf")
    results = json.loads((folder / "results.json").read_text())
    for expected in (
        *(exhibit["sha256"] for exhibit in results["exhibits"]),
        *(head.hash, starter.sha256, f"Page 1 of {len(reader.pages)}", "(UTC", "Edge of the jaw", "Renamed Face 1"),
        *("Not assessed: no face found", "Flagged from", "Content Credentials", "Signature", wording.GRAD_CAM),
    ):
        assert expected in text
    assert "1 not assessed" in reader.pages[0].extract_text()
    assert b"pdfaid:part>2<" in reader.xmp_metadata.stream.get_data()
    assert reader.pages[0].mediabox.width == 612


def test_whole_frames_show_each_face_and_bookmark_and_pages_name_their_exhibits(report):
    pages = [" ".join(page.extract_text().split()) for page in PdfReader(report[0] / "report.pdf").pages]
    first, last = (next(n for n, page in enumerate(pages) if each in page) for each in ("Exhibit 1:", "Exhibit 3:"))
    assert all(re.search(r"Exhibit \d: \w+\.\w+", page) for page in pages[first : last + 1])
    assert "Exhibit 1: stretch.mp4 (continued)" in pages[first + 1]
    assert "Frame 40 at 00:00:04.000. Bookmark: Edge of the jaw" in " ".join(pages)
    assert re.search(r"=1\+1 é ?Face 2 ?The whole picture", " ".join(pages)), "the names are drawn on the picture"


def test_no_banned_phrase_is_used(report):
    spoken = [str(value) for name, value in vars(wording).items() if name.isupper() and name != "NO_INDICATION_CAVEAT"]
    for text in (text_of(report[0]), *spoken):
        assert not BANNED.findall(text.replace(wording.NO_INDICATION_CAVEAT, ""))


def test_anyones_text_stays_text(report):
    text = text_of(report[0])
    for expected in (MARKUP, "Laboratoire Général", "实验室", "[U+0007][U+E0FFF]", "=1+1 é"):
        assert expected in text
    assert "مختبر" in text or "مختبر"[::-1] in text


def test_the_csv_has_every_scored_face_and_no_formula(report):
    rows = list(csv.DictReader((report[0] / "faces.csv").read_text("utf-8-sig").splitlines()))
    runs = [
        run for exhibit in json.loads((report[0] / "results.json").read_text())["exhibits"] for run in exhibit["runs"]
    ]
    scores = [sample["score"] for run in runs for track in run["tracks"] for sample in track["samples"]]
    assert [float(row["score"]) for row in rows] == scores
    assert {row["name"] for row in rows} == {"Face 1", "'=1+1 é", "Face 2"}


@pytest.mark.skipif(not shutil.which("sha256sum"), reason="sha256sum is not installed")
def test_the_ordinary_tool_accepts_the_sums(report):
    subprocess.run(["sha256sum", "--check", "--strict", "--quiet", "SHA256SUMS"], cwd=report[0], check=True)


@given(st.data())
def test_verify_catches_any_changed_byte(report, data):
    folder = report[0]
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    path = data.draw(st.just(folder / "SHA256SUMS") | st.sampled_from(files))
    original = path.read_bytes()
    changed = bytearray(original)
    changed[data.draw(st.integers(0, 2**30)) % len(changed)] ^= data.draw(st.integers(1, 255))
    try:
        path.write_bytes(changed)
        assert checksums.problems(folder)
    finally:
        path.write_bytes(original)


def test_verify_catches_added_and_removed_files(copy):
    assert checksums.problems(copy) == []
    (copy / "faces.csv").rename(copy / "other.csv")
    assert checksums.problems(copy) == ["faces.csv is missing", "other.csv is not listed in SHA256SUMS"]


def test_a_rerun_finds_moved_evidence_and_catches_a_doctored_score(copy, exhibits, tmp_path):
    record = json.loads((copy / "results.json").read_text())
    for exhibit in record["exhibits"]:
        shutil.copy(exhibit["path"], tmp_path / f"{exhibit['id']}.bin")
        exhibit["path"] = "/no/longer/there"
    record["exhibits"][1]["runs"][0]["tracks"][0]["samples"][0]["score"] += 0.03
    (copy / "results.json").write_text(json.dumps(record))
    assert [result.reproduced for result in rerun(copy, tmp_path)] == [True, False, True]


def test_a_failed_export_leaves_nothing_and_overwrites_nothing(case, copy, exhibits, tmp_path):
    def cancel(progress):
        if progress.stage == "Drawing exhibits":
            raise Cancelled

    out = tmp_path / "reports"
    with pytest.raises(Cancelled):
        export_report(case, out / "a", Details(), on_progress=cancel)
    with pytest.raises(SeamlightError, match="nothing is overwritten"):
        export_report(case, copy, Details())
    changed = Path(shutil.copy(exhibits / "wall.jpg", tmp_path / "changed.jpg"))
    case.evidence.take_in(changed)
    changed.write_bytes(b"other")
    with pytest.raises(EvidenceError, match=r"changed\.jpg"):
        export_report(case, out / "b", Details())
    assert (list(out.iterdir()), checksums.problems(copy)) == ([], [])


def test_an_adapted_model_is_reported_beside_its_parent(starter, exhibits, tmp_path, case):
    pair = case.evidence.get(2)
    fresh = Path(shutil.copy(pair.path, tmp_path / "unseen.png"))
    card = replace(
        starter.card, name="tuned", validation=(), lineage=Lineage(starter.sha256, "starter", {pair.sha256: "x.png"})
    )
    card = replace(card, thresholds=replace(card.thresholds, validated=False))
    with Analyzer(write_model(tmp_path / "tuned.safetensors", card, starter.tensors())) as analyzer:
        number = analyze_into(case, analyzer, fresh).summary.exhibit
    export_report(case, tmp_path / "out", Details(), [number])
    text = text_of(tmp_path / "out")
    for expected in ("This exhibit was among them", "Parent model: ", "x.png", "No error counts", "3 other exhibits"):
        assert expected in text
    assert text.count("false alarms on unaltered files") == 1, "that is claimed for the parent alone"
    assert [run.settings.model_name for run in case.runs.of(case.evidence.get(number))] == ["tuned", "starter"]


def test_the_laboratory_is_remembered_and_the_opinion_never(case):
    remember(Details("Lab", "Examiner", paper="letter", case_number="7", opinion="Mine"))
    assert recall(case) == Details("Lab", paper="letter")


@given(st.integers(0, 60), st.integers(1, 900))
def test_a_count_is_given_with_its_wilson_interval(events, others):
    for count in (events, events + others):
        low, high = binomtest(count, events + others).proportion_ci(method="wilson")
        assert wording.rate(count, events + others) == f"{count} of {events + others} ({low:.0%} to {high:.0%})"
