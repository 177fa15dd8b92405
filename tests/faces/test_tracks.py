import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seamlight.faces.records import Box, Cut, Detection, Region
from seamlight.faces.tracks import Tracker
from tests import footage


def person(who, x):
    return Detection(Box(0, 0, 1, 1), Region(x, 100, 100), None, None, np.eye(8)[who])


def test_two_people_who_cross_keep_their_tracks():
    tracker = Tracker()
    for frame in range(10):
        assert tracker.link(frame, frame, [person(0, 80 * frame), person(1, 720 - 80 * frame)]) == [1, 2]


@pytest.mark.parametrize(("greedy", "tracks"), [(False, [1, 2]), (True, [2, 3])])
def test_look_alikes_who_move_together_are_paired_as_a_whole(greedy, tracks):
    """The cheapest single link joins the wrong two, and the first edition of the rules took it."""
    tracker = Tracker(greedy=greedy)
    tracker.link(0, 0, [person(0, 0), person(0, 200)])
    assert tracker.link(1, 1, [person(0, 105), person(0, 305)]) == tracks


def test_two_poor_links_do_not_oust_a_good_one():
    tracker = Tracker()
    tracker.link(0, 0, [person(0, 0), person(0, 250)])
    assert tracker.link(1, 1, [person(0, 250), person(0, 500)]) == [2, 3]


def test_someone_else_in_the_same_place_is_a_new_track():
    tracker = Tracker()
    assert [tracker.link(frame, frame, [person(who, 0)]) for frame, who in enumerate((0, 0, 1))] == [[1], [1], [2]]


@given(st.permutations(range(12)), st.integers(0, 10))
def test_no_track_crosses_a_cut_in_whatever_order_frames_come(frames, before):
    tracker = Tracker([Cut(before, before + 1)])
    tracks = {frame: tracker.link(frame, frame / 25, [person(0, 0)])[0] for frame in frames}
    assert len({tracks[frame] for frame in range(before + 1)}) == 1
    assert len({tracks[frame] for frame in range(before + 1, 12)}) == 1
    assert tracks[0] != tracks[11]


def test_a_cut_in_real_video_ends_the_track(analyzer, tmp_path):
    shots = (
        footage.scene((240, 180, 90, False), backdrop=(20, 60, 140) if n < 43 else (200, 170, 90)) for n in range(90)
    )
    first, second = analyzer.analyze(footage.write_video(tmp_path / "cut.mp4", shots)).tracks
    assert first.samples[-1].frame < 43 <= second.samples[0].frame


def test_a_small_face_that_enters_a_still_scene_is_found(analyzer, tmp_path):
    wall, entered = (footage.scene(*faces, size=(1920, 1080)) for faces in ([], [(1300, 700, 44, False)]))
    path = footage.write_video(tmp_path / "a.mp4", (entered if n >= 20 else wall for n in range(40)), rate=5)
    (track,) = analyzer.analyze(path).tracks
    assert 4 <= track.samples[0].time <= 6
    assert track.samples[-1].frame == 39


def test_gates_pass_nine_tenths_of_ordinary_footage(analyzer, data):
    paths = sorted((data / "videos" / "sdfvd" / "real").iterdir())[::4]
    paths += [data / "videos" / "genuine" / name for name in ("book.mkv", "friday.mp4", "lbbc2a.mpg", "walk.mkv")]
    counts = [analysis.counts for analysis in analyzer.analyze_all(paths)]
    assert sum(each["faces_rejected"] for each in counts) <= 0.1 * sum(each["faces_scored"] for each in counts)
    assert all(each["faces_scored"] for each in counts)
