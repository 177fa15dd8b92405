import shutil

import numpy as np
import pytest

from seamlight.analysis.examination import Watcher
from seamlight.analysis.results import Failure, Outcome, Sampling
from seamlight.errors import Cancelled, EvidenceError
from seamlight.faces.records import Decline
from tests import footage


@pytest.fixture(scope="module")
def stretch(analyzer, exhibits):
    return analyzer.analyze(exhibits / "stretch.mp4")


def test_a_genuine_and_a_forged_face_get_two_tracks_in_the_right_order(analyzer, exhibits):
    analysis = analyzer.analyze(exhibits / "pair.png")
    left, right = analysis.tracks
    assert left.samples[0].box.x < 400 < right.samples[0].box.x
    assert left.verdict.outcome is not Outcome.FLAGGED
    assert right.verdict.outcome is analysis.verdict.outcome is Outcome.FLAGGED


def test_no_face_is_not_assessed(analyzer, exhibits):
    verdict = analyzer.analyze(exhibits / "wall.jpg").verdict
    assert (verdict.outcome, verdict.score, verdict.reason) == (Outcome.NOT_ASSESSED, None, Decline.NO_FACE)


def test_a_forged_stretch_is_placed_and_sampled_more_densely(stretch):
    (track,) = stretch.tracks
    (found,) = track.stretches
    assert (found.start, found.end) == pytest.approx((3, 6), abs=0.3)
    frames = np.array([sample.frame for sample in track.samples])
    assert np.diff(frames[(frames > 30) & (frames < 60)]).max() < np.diff(frames[frames < 25]).min()


def test_density_alone_changes_no_outcome(analyzer, exhibits, stretch, tmp_path):
    genuine = footage.write_video(tmp_path / "genuine.mp4", footage.talking_head(40), rate=10)
    for sparse in (stretch, analyzer.analyze(genuine)):
        dense = analyzer.analyze(sparse.path, Sampling(every_frame=True))
        assert [sample.frame for sample in dense.tracks[0].scored] == list(range(dense.facts.frames))
        assert dense.verdict.outcome is sparse.verdict.outcome
        assert dense.verdict.score == pytest.approx(sparse.verdict.score, abs=0.04)


def test_two_forged_seconds_in_a_ten_minute_video_are_found(analyzer, tmp_path):
    stills = {forged: footage.scene((160, 120, 150, forged), size=(320, 240)) for forged in (False, True)}
    wall = footage.scene(size=(320, 240))
    # The face is in view for a minute, which keeps the test short. The outcomes' own tests cover a face that stays.
    frames = (stills[2007 <= n < 2017] if 1850 <= n < 2150 else wall for n in range(3000))
    analysis = analyzer.analyze(footage.write_video(tmp_path / "long.mp4", frames, rate=5))
    assert analysis.verdict.outcome is Outcome.FLAGGED
    ((found,),) = (track.stretches for track in analysis.tracks)
    assert (found.start, found.end) == pytest.approx((401.4, 403.4), abs=0.4)


def test_building_on_an_earlier_run_gives_what_a_fresh_run_gives(analyzer, stretch):
    plan, stages = Sampling(ranges=((5, 12),)), set()
    extended = analyzer.analyze(stretch.path, plan, Watcher(lambda step: stages.add(step.stage)), earlier=stretch)
    assert extended == analyzer.analyze(stretch.path, plan)
    assert stages == {"Hashing", "Scoring every frame"}
    assert set(range(5, 13)) <= set(extended.coverage.examined)


def test_a_broken_file_fails_alone(analyzer, exhibits, tmp_path):
    (tmp_path / "cut.mp4").write_bytes((exhibits / "stretch.mp4").read_bytes()[:3000])
    broken, sound = analyzer.analyze_all([tmp_path / "cut.mp4", exhibits / "pair.png"])
    assert isinstance(broken, Failure)
    assert "damaged" in broken.message
    assert len(sound.tracks) == 2


def test_a_file_that_changes_during_the_run_gets_no_result(analyzer, exhibits, tmp_path):
    path = shutil.copy(exhibits / "pair.png", tmp_path / "a.png")

    def tamper(progress):
        if progress.stage == "Scoring":
            path.write_bytes(path.read_bytes() + b"x")

    with pytest.raises(EvidenceError, match="changed while"):
        analyzer.analyze(path, watcher=Watcher(tamper))


def test_cancelling_leaves_the_analyzer_usable(analyzer, exhibits, stretch):
    def cancel(progress):
        if progress.stage == "Scoring" and progress.done == 2:
            raise Cancelled

    with pytest.raises(Cancelled):
        analyzer.analyze(stretch.path, watcher=Watcher(cancel))
    assert len(analyzer.analyze(exhibits / "pair.png").tracks) == 2


@pytest.mark.parametrize("scene", ["183_253", "469_481"])
def test_published_swaps_score_above_their_originals(analyzer, data, scene):
    folder = data / "research" / "ffpp-c23-videos"
    names = f"real/youtube/{scene[:3]}", f"fake/Deepfakes/{scene}", f"fake/FaceSwap/{scene}"
    original, *swaps = (each.verdict for each in analyzer.analyze_all(folder / f"{name}.mp4" for name in names))
    assert original.outcome is not Outcome.FLAGGED
    assert all(swap.score > original.score for swap in swaps)
