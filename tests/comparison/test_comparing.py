import json

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seamlight.comparison import examination, geometry
from seamlight.comparison.changes import Spot, changes_in
from seamlight.comparison.findings import findings_of
from seamlight.errors import MediaError
from seamlight.faces.records import Box
from seamlight.media.facts import Part
from seamlight.reports import comparison_wording
from tests import footage
from tests.comparison.copies import reposted, shot


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return footage.write_video(tmp_path_factory.mktemp("reference") / "a.mp4", map(shot, range(50)))


@pytest.fixture
def against(original, tmp_path):
    def against(pictures, rate=25):
        copy = footage.write_video(tmp_path / "copy.mp4", pictures, rate, options={"crf": "28"})
        return examination.examine(Part(copy), Part(original))

    return against


def test_ordinary_edits_are_undone_and_list_no_change(against):
    result = against((reposted(shot(9 + round(index * 25 / 15))) for index in range(22)), rate=15)
    assert (result.changes, result.not_compared, result.same_movement) == ((), (), True)
    assert result.offset == pytest.approx(9 / 25, abs=1 / 25)
    assert (result.alignment.mirrored, result.alignment.scale) == (True, pytest.approx(1.2, abs=0.01))


def test_an_altered_stretch_is_listed_with_its_time_and_place(against):
    (change,) = against(reposted(shot(index, altered=20 <= index < 36)) for index in range(5, 50)).changes
    assert (change.start, change.end) == pytest.approx((15 / 25, 31 / 25), abs=0.15)
    assert (change.in_face, 170 < change.box.y + change.box.height / 2 < 220, change.box.height < 110) == (True,) * 3


def test_a_caption_is_a_change_outside_the_face(against):
    def captioned(index):
        picture = shot(index)
        picture[15:35, 15:60] = 250
        return picture

    (change,) = against(map(captioned, range(20))).changes
    assert (change.in_face, change.box) == (False, pytest.approx((15, 15, 45, 20), abs=30))


def test_a_cut_and_foreign_footage_are_named_and_not_taken_for_alterations(against):
    result = against([*map(shot, range(16)), *map(shot, range(30, 50)), *(shot(index, 1) for index in range(12))])
    assert [each.offset for each in result.alignment.segments] == pytest.approx([0, 14 / 25], abs=0.02)
    assert (result.changes, result.not_compared) == ((), (pytest.approx((36 / 25, 48 / 25), abs=0.1),))
    assert "jumps to another place" in " ".join(comparison_wording.explanation(result))


def test_the_same_frames_played_faster_stay_in_step(against):
    result = against(map(shot, range(50)), rate=30)
    assert (result.changes, result.alignment.speed) == ((), pytest.approx(1.2))


def test_the_same_face_in_another_place_is_unrelated(against):
    result = against(shot(index, seed=2) for index in range(12))
    assert {key: result.as_json()[key] for key in ("same_scene", "offset", "changes")} == {
        "same_scene": False,
        "offset": None,
        "changes": [],
    }


def test_another_moment_before_one_camera_is_not_called_a_copy(data, tmp_path):
    with av.open(str(data / "research/ffpp-c40-videos/real/youtube/253.mp4")) as container:
        frames = [frame.to_ndarray(format="rgb24", width=426, height=240) for frame in container.decode(video=0)]
    files = (footage.write_video(tmp_path / f"{first}.mp4", frames[first : first + 55], 30) for first in (0, 75))
    result = examination.examine(*map(Part, files))
    assert result.same_movement is False
    assert all("different moments" in finding.text for finding in findings_of(result, "it"))


def test_the_command_finds_a_still_in_a_video(run, original, tmp_path):
    still = footage.write_still(tmp_path / "a.jpg", shot(31, altered=True), quality=70)
    status, out, _ = run("compare", still, original, "--json")
    line = json.loads(out)
    assert (status, line["same_scene"], line["offset"]) == (0, True, pytest.approx(31 / 25, abs=0.041))
    assert [change["in_face"] for change in line["changes"]] == [True]


def test_an_error_names_the_file_and_a_long_one_is_refused(original, tmp_path, monkeypatch):
    (tmp_path / "broken.mp4").write_text("not a video")
    with pytest.raises(MediaError, match=r"^broken\.mp4: not a video"):
        examination.examine(Part(original), Part(tmp_path / "broken.mp4"))
    monkeypatch.setattr(examination, "MOST_FRAMES", 49)
    with pytest.raises(MediaError, match="past the limit of 49 frames"):
        examination.examine(Part(original), Part(original))


boxes = st.builds(Box, st.integers(0, 500), st.integers(0, 500), st.integers(8, 500), st.integers(8, 500))


@given(boxes, boxes, st.booleans())
def test_a_transform_between_boxes_lands_one_on_the_other(source, target, mirrored):
    transform = geometry.between(source, target, mirrored)
    assert geometry.bounds(transform, source, Box(0, 0, 1000, 1000)) == target
    assert (np.linalg.det(transform) < 0) == mirrored


@given(st.lists(st.lists(st.builds(Spot, boxes, st.booleans(), st.floats(1, 5)), max_size=3), min_size=2, max_size=8))
def test_every_strong_spot_lies_within_a_change(samples):
    changes = changes_in(dict(enumerate(samples)), {frame: (frame, frame + 1) for frame in range(len(samples))})
    for frame, spot in ((frame, spot) for frame, spots in enumerate(samples) for spot in spots if spot.strength >= 2):
        around = (each for each in changes if each.start <= frame < each.end and each.in_face == spot.in_face)
        assert any(geometry.bounds(np.eye(3), spot.box, each.box) == spot.box for each in around)
