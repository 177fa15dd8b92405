"""A report on thirty exhibits, of which three are of interest."""

import json
import re
import shutil

import av
import numpy as np
import pytest
from pypdf import PdfReader

from seamlight.cases.case import Case
from seamlight.cases.records import Drawing
from seamlight.reports import checksums
from seamlight_app.cli.main import main
from tests import footage


@pytest.fixture(scope="module")
def report(_analysed_case, tmp_path_factory, exhibits, analyzer):
    folder = tmp_path_factory.mktemp("large")
    genuine = footage.write_still(folder / "genuine.jpg", footage.scene((240, 180, 170, False)))
    analysis = analyzer.analyze(genuine)
    with Case(shutil.copy(_analysed_case, folder / "case.seamlight")) as case:
        video, _, wall = case.evidence.all()
        for number in range(4, 31):
            (path := folder / f"IMG_{number:04}.jpg").write_bytes(genuine.read_bytes() + bytes(number))
            case.runs.add(case.evidence.take_in(path), analysis, analyzer.model)
        case.draw(video, 40, 4.0, Drawing("box", 20, 20, 120, 90))
        case.tags.add([wall], "of interest")
        case.tags.add([case.evidence.get(30)], "reviewed")
        case.tags.set_reference(video, "AB/1")
    assert main(["report", str(case.path), "--out", str(folder / "out"), "--clips"]) == 0
    return folder / "out"


def test_it_is_short_and_still_gives_every_exhibit_on_a_page_that_names_it(report):
    pages = [" ".join(page.extract_text().split()) for page in PdfReader(report / "report.pdf").pages]
    assert len(pages) <= 13
    assert min(map(len, pages[:-1])) > 700, "a page is nearly blank"
    for expected in ("stretch.mp4 AB/1", "wall.jpg", "The other 27 have short entries", "versions of one scene"):
        assert expected in pages[0]
    for exhibit in json.loads((report / "results.json").read_text())["exhibits"]:
        (page,) = (page for page in pages if exhibit["sha256"] in page)
        assert re.match(rf"Exhibits? [^.]*?\b{exhibit['id']}\b|.*? · Exhibit {exhibit['id']}\b", page), page[:200]
    for expected in ("with the examiner's drawing", "Tagged “of interest”", "tags: reviewed"):
        assert expected in " ".join(pages)


def test_a_clip_keeps_its_frames_and_times_shows_the_drawing_and_is_in_the_checksums(report):
    (path,) = (report / "illustrations").iterdir()
    first, last = map(int, path.stem.split("-")[-2:])
    with av.open(path) as clip:
        assert clip.metadata["comment"].startswith("Illustration, not evidence")
        frames = [(frame.time, frame.to_ndarray(format="rgb24").astype(int)) for frame in clip.decode()]
    assert [time for time, _ in frames] == pytest.approx(np.arange(last - first + 1) / 10)
    magenta = [(np.abs(picture - (255, 79, 216)).sum(axis=2) < 60).sum() > 200 for _, picture in frames]
    assert np.flatnonzero(magenta).tolist() == [40 - first]
    assert all((picture[:22] > 200).sum() > 500 for _, picture in frames), "every frame carries the caption"
    assert f"illustrations/{path.name}" in (report / checksums.NAME).read_text()
