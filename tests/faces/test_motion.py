import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from seamlight.explain.views import scored_face
from seamlight.faces import mesh
from seamlight.faces.cuts import CutFinder
from seamlight.faces.motion import displacements, second_frames
from seamlight.faces.reading import read_frames
from seamlight.faces.records import WITHIN_THE_HEAD
from seamlight.media.files import open_media
from seamlight.media.held import release
from seamlight.models.batching import as_batch
from seamlight.models.networks import load_network
from seamlight.models.scorer import TOLERANCE
from tests import footage


@pytest.mark.parametrize(("rate", "steps"), [(10, 1), (23.976, 2), (25, 2), (30, 2), (50, 4), (60, 4), (240, 12)])
def test_the_second_frame_is_the_same_moment_away_at_any_rate_and_on_any_clock(rate, steps):
    times = np.arange(100) / rate
    for clock in (times, times.round(3)):
        assert {second_frames(clock, frame)[0] - frame for frame in range(80)} == {steps}
        assert second_frames(clock, 99)[0] == 99 - steps


def test_a_still_and_a_time_lapse_have_no_second_frame():
    assert second_frames(np.zeros(1), 0) == second_frames(np.arange(5.0), 2) == []


@given(st.tuples(*[st.floats(-0.3, 0.3)] * 3), st.floats(0.7, 1.4), st.floats(-20, 20))
def test_a_head_that_moves_as_a_whole_has_no_motion_within_it(turn, scale, shift):
    before = footage.portrait().landmarks
    after = Rotation.from_rotvec(turn).apply(before - before.mean(0)) * scale + before.mean(0) + shift
    motion = displacements(before, after)
    assert motion[WITHIN_THE_HEAD].max() < 1e-5
    assert motion == pytest.approx(displacements(before * 3, after * 3), abs=1e-4), "a face's size plays no part"


def test_an_opening_mouth_shows_in_the_lower_lip():
    before, lip = footage.portrait().landmarks, 9
    after = before.copy()
    after[mesh.MOVING_PARTS[lip], 1] += 4
    within = displacements(before, after)[WITHIN_THE_HEAD]
    assert within[lip] > 10 * np.delete(within, lip).max()


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return footage.write_video(tmp_path_factory.mktemp("numbered") / "clip.mp4", footage.numbered(45))


@given(frames=st.sets(st.integers(0, 44), min_size=1).map(sorted), watch=st.booleans())
def test_each_chosen_frame_is_read_once_with_its_own_second_frame(clip, frames, watch):
    with open_media(clip) as source:
        readings = list(read_frames(source, frames, CutFinder() if watch else None, motion=True))
        expected = [(frame, frame, second_frames(source.times, frame)[0]) for frame in frames]
    assert [(each.frame, *map(footage.number_of, (each.picture, each.second))) for each in readings] == expected


def test_slow_footage_that_is_padded_with_repeats_still_moves_and_has_no_cuts(tmp_path):
    pictures = [picture for picture in list(footage.numbered(60))[::4] for _ in range(4)]
    with open_media(footage.write_video(tmp_path / "padded.mp4", pictures, rate=30)) as source:
        readings = list(read_frames(source, range(52), CutFinder(), motion=True))
    assert all(footage.number_of(each.second) > footage.number_of(each.picture) for each in readings)
    assert not any(each.cuts for each in readings)


def test_grad_cam_is_given_what_was_scored(analyzer, starter, exhibits):
    analysis, network = analyzer.analyze(exhibits / "stretch.mp4"), load_network(starter)
    samples = analysis.tracks[0].scored[::6]
    with analyzer.worker() as worker:
        faces = [worker.call(scored_face, analysis.source, each.frame, each.region, starter) for each in samples]
        worker.call(release)
    with torch.no_grad():
        heads = network.outputs(*as_batch(faces, network.device)).heads.sigmoid()
    assert heads[:, -1].max() > 2 * TOLERANCE, "the video head must have a say"
    assert heads[:, -1].tolist() == pytest.approx([each.heads["video"] for each in samples], abs=TOLERANCE)
