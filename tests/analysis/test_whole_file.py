import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seamlight.analysis import findings
from seamlight.analysis.findings import partly_assessed
from seamlight.analysis.results import Cap, Coverage, Finding, Outcome, Rules, Sample, Track, Verdict
from seamlight.analysis.whole_file import join_parts, judge_together
from seamlight.cases.casework import analyze_into
from seamlight.core.log_odds import to_log_odds, to_score
from seamlight.faces.records import Box, Decline, Region
from seamlight.media.files import find_media
from seamlight.models.card import Thresholds
from tests import footage

LIMITS = Thresholds(0.2, 0.8, 1.0, "a test", False)
GENUINE, FORGED = (footage.scene((240, 180, 170, forged)) for forged in (False, True))


@pytest.fixture(scope="module")
def template(analyzer, exhibits):
    analysis = analyzer.analyze(exhibits / "wall.jpg")
    return replace(analysis, settings=replace(analysis.settings, thresholds=LIMITS))


def part_with(template, *faces, part=1, parts=1, unreadable=(), missing=0):
    """Each face is a score, or None, for each second."""
    frames, tracks = len(faces[0]), []
    for number, scores in enumerate(faces, 1):
        samples = (
            Sample(n, n, Box(0, 0, 9, 9), Region(4, 4, 9), score, None if score else Decline.DARK, n, n + 1)
            for n, score in enumerate(scores)
        )
        tracks.append(Track(number, tuple(samples), Verdict(Outcome.NOT_ASSESSED)))
    facts = replace(template.facts, frames=frames, part=part, parts=parts, missing_frames=missing)
    return replace(template, facts=facts, tracks=tuple(tracks), coverage=Coverage(tuple(range(frames)), unreadable))


def judged(*parts):
    parts = [replace(part, tracks=tracks) for part, tracks in zip(parts, judge_together(parts), strict=True)]
    return join_parts(parts, (), tuple(partly_assessed.find(join_parts(parts), None)))


@pytest.mark.parametrize(
    ("faces", "damage", "text"),
    [
        ([[0.1] * 7 + [None] * 3], {}, None),
        ([[0.1] * 6 + [None] * 4], {}, "for 40% of their time in view (face too dark"),
        ([[0.1] * 90 + [None] * 9], {}, None),
        ([[0.1] * 90 + [None] * 10], {}, "for 10 seconds in a row"),
        ([[0.1], [0.1], [None]], {}, None),
        ([[0.1], [None]], {}, "1 of 2 faces"),
        ([[0.1] * 10], {"unreadable": (4,)}, None),
        ([[0.1] * 10], {"unreadable": (4, 9)}, "20% of the frames"),
        ([[0.1] * 10], {"missing": 10}, "50% of the frames"),
    ],
)
def test_no_indication_is_earned(template, faces, damage, text):
    analysis = judged(part_with(template, *faces, **damage))
    assert analysis.verdict.score == pytest.approx(0.1, abs=1e-4)
    assert analysis.verdict.outcome is (Outcome.INCONCLUSIVE if text else Outcome.NO_INDICATION)
    assert [text in finding.text for finding in analysis.findings] == ([True] if text else [])


@given(st.lists(st.lists(st.none() | st.floats(0.01, 0.99), min_size=1, max_size=5), min_size=2, max_size=4))
def test_a_file_has_its_highest_parts_score_and_a_finding_only_ever_withholds_no_indication(template, scores):
    analysis = judged(*(part_with(template, each, part=n, parts=len(scores)) for n, each in enumerate(scores, 1)))
    verdicts = [track.verdict for part in analysis.parts for track in part.tracks]
    highest = max(verdicts, key=lambda verdict: verdict.score or 0)
    assert analysis.verdict.score == highest.score
    if highest.outcome is Outcome.NO_INDICATION and any(not any(each) for each in scores):
        assert analysis.verdict.cap is Cap.PARTLY_ASSESSED
    assert analysis.verdict.outcome is (Outcome.INCONCLUSIVE if analysis.verdict.cap else highest.outcome)
    assert not analysis.verdict.cap or highest.outcome is Outcome.NO_INDICATION


def test_an_album_is_not_flagged_for_its_length(template):
    marginal = to_score(to_log_odds(LIMITS.upper) + 0.3)
    assert judged(part_with(template, [marginal])).verdict.outcome is Outcome.FLAGGED
    pages = [part_with(template, [marginal if n == 7 else 0.1], part=n, parts=50) for n in range(1, 51)]
    assert judged(*pages).verdict.outcome is Outcome.INCONCLUSIVE


def test_each_part_scores_as_it_would_alone_and_the_first_rules_see_only_the_first(analyzer, tmp_path):
    path = footage.write_pages(tmp_path / "a.tif", [GENUINE, FORGED])
    alone = [analyzer.analyze(footage.write_still(tmp_path / "b.png", each)) for each in (GENUINE, FORGED)]
    line = analyzer.analyze(path).as_json()
    assert [part["tracks"][0]["samples"] for part in line["parts"]] == [
        each.as_json()["tracks"][0]["samples"] for each in alone
    ]
    assert (line["outcome"], line["part"], line["tracks"]) == ("flagged", 2, line["parts"][1]["tracks"])
    old = analyzer.analyze(path, rules=Rules.FIRST)
    assert (old.parts, old.verdict.score) == ((), pytest.approx(alone[0].verdict.score, abs=0.02))


def test_an_unread_part_is_a_finding(analyzer, tmp_path):
    photo = footage.write_still(tmp_path / "a.jpg", GENUINE, quality=95)
    clip = footage.write_video(tmp_path / "a.mp4", [FORGED] * 3).read_bytes()
    photo.write_bytes(photo.read_bytes() + clip[:2000])
    line = analyzer.analyze(photo).as_json()
    assert line["outcome"] != "no_indication"
    assert [(each["kind"], each["part"]) for each in line["findings"]] == [("partly_assessed", 2)]
    assert set(line["parts"][1]) == {"part", "name", "error"}


@pytest.mark.parametrize(("light", "texts"), [(0.06, ["too dark to search"]), (0, []), (1, [])])
def test_frames_too_dark_to_find_a_face_in_are_a_finding_but_blank_or_empty_ones_are_not(
    analyzer, tmp_path, light, texts
):
    room = (next(footage.numbered(1, (480, 360))) * light).astype(np.uint8)
    analysis = analyzer.analyze(footage.write_video(tmp_path / "a.mp4", [GENUINE] + [room] * 3))
    findings = [finding for finding in analysis.findings if finding.kind == "partly_assessed"]
    assert [text in finding.text for text, finding in zip(texts, findings, strict=True)] == [True] * len(texts)


def test_a_new_kind_of_finding_is_one_new_module(analyzer, case, tmp_path, monkeypatch):
    (tmp_path / "odd_size.py").write_text(
        "from seamlight.analysis.results import Finding\nfrom seamlight.faces.records import Box\n"
        "def find(analysis, worker):\n    yield Finding('odd_size', 'It is odd.', 1, (0.0, 0.5), Box(1, 2, 3, 4))\n"
    )
    monkeypatch.setattr(findings, "__path__", [*findings.__path__, str(tmp_path)])
    run = analyze_into(case, analyzer, footage.write_still(tmp_path / "a.png", np.zeros((9, 9, 3), np.uint8)))
    del sys.modules[f"{findings.__name__}.odd_size"]
    stored = case.runs.load(case.evidence.get(run.summary.exhibit), run.summary).analysis
    assert (stored, stored.findings) == (
        run.analysis,
        (Finding("odd_size", "It is odd.", 1, (0, 0.5), Box(1, 2, 3, 4)),),
    )


@pytest.mark.parametrize(
    ("name", "frames", "highest"),
    [
        ("f_000a1b", [1], 1),
        ("chat-export.zip", [1], 1),
        ("recorder.dav", [90], 1),
        ("camera.mjpeg", [16], 1),
        ("second-stream.mkv", [90, 90], 2),
        ("motion-photo.jpg", [1, 90], 2),
        ("second-page.tif", [1, 1], 2),
        ("second-picture.heic", [1, 1], 2),
        ("animated.avif", [2], 1),
    ],
)
def test_hidden_forgeries_are_flagged(analyzer, data, name, frames, highest):
    (path,) = find_media([data / "hard" / name])
    analysis = analyzer.analyze(path)
    assert ([part.facts.frames for part in analysis.each_part], analysis.facts.part) == (frames, highest)
    assert analysis.verdict.outcome is Outcome.FLAGGED


def test_a_mostly_dark_video_is_not_cleared(analyzer, data):
    analysis = analyzer.analyze(data / "hard" / "mostly-too-dark.mp4")
    assert analysis.verdict.outcome is not Outcome.NO_INDICATION
    assert "too dark" in analysis.findings[0].text
