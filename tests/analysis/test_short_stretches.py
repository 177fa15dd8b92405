import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seamlight.analysis.outcomes import judge_file
from seamlight.analysis.results import Outcome, Rules
from seamlight.core.log_odds import to_score
from seamlight.models.card import Thresholds
from tests import footage
from tests.analysis.replay import replay

LIMITS = Thresholds(to_score(-2), to_score(0.054), 1.0, "a simulation")
RATE = 25


def judged(log_odds, rules=Rules.CURRENT, limits=LIMITS):
    """NaN is a frame without a face."""
    return replay([{} if np.isnan(z) else {1: to_score(z)} for z in log_odds], RATE, limits, rules)


def outcome(log_odds, rules=Rules.CURRENT):
    return judge_file(judged(log_odds, rules)).outcome


def minute(rest, stretch, first=500, frames=RATE):
    log_odds = np.full(60 * RATE, rest, float)
    log_odds[first : first + frames] = stretch
    return log_odds


@given(st.integers(0, 59 * RATE), st.floats(-2, 2), st.floats(0.5, 1.5))
def test_one_forged_second_is_listed_wherever_it_falls_and_whatever_the_scale(first, shift, scale):
    limits = Thresholds(to_score(shift - 2 * scale), to_score(shift), scale, "a simulation")
    (track,) = judged(shift + scale * minute(-2.5, 1.5, first), limits=limits)
    (found,) = track.stretches
    assert track.verdict.outcome is Outcome.FLAGGED
    assert (found.start, found.end) == pytest.approx((first / RATE, first / RATE + 1), abs=0.15)
    assert found.score == track.verdict.score == pytest.approx(to_score(shift + 1.5 * scale))


def test_one_low_sample_does_not_break_a_short_stretch():
    log_odds = minute(-2.5, 2.2, frames=30)
    (track,) = judged(log_odds)
    frames = [each.frame for each in track.samples if 500 <= each.frame < 530]
    log_odds[frames[1]] = -0.5
    assert len(judged(log_odds)[0].stretches) == 1


@pytest.mark.parametrize(
    "log_odds",
    [
        pytest.param(minute(-6, -0.2), id="far above the rest, but under the threshold"),
        pytest.param(minute(-1, 1.5), id="above the threshold, but near the rest"),
        pytest.param(minute(-2.5, 3, frames=8), id="as brief as a blink"),
        pytest.param(minute(np.repeat(np.resize([-4.5, -2.5, -0.5], 60), RATE), 1.5), id="on a track that scatters"),
    ],
)
def test_other_bumps_flag_nothing(log_odds):
    assert outcome(log_odds) is not Outcome.FLAGGED


def test_a_longer_video_needs_a_stretch_that_stands_out_more():
    log_odds = minute(-2.5, 1.2)
    assert outcome(log_odds) is Outcome.FLAGGED
    assert outcome(np.concatenate([log_odds, np.full(540 * RATE, -2.5)])) is not Outcome.FLAGGED


def test_a_short_stretch_is_listed_beside_a_long_one():
    log_odds = minute(-2.5, 1.5)
    log_odds[1000:1200] = 4
    (track,) = judged(log_odds)
    assert [(round(each.start), round(each.end)) for each in track.stretches] == [(20, 21), (40, 48)]


@pytest.mark.parametrize("frame", [0, 100, 249])
def test_a_face_found_once_is_examined_further_and_stays_inconclusive(frame):
    log_odds = np.full(10 * RATE, np.nan)
    log_odds[frame] = 6
    (track,) = judged(log_odds)
    assert (track.verdict.outcome, track.stretches) == (Outcome.INCONCLUSIVE, ())
    assert track.verdict.score < LIMITS.upper
    assert track.samples[0].end - track.samples[0].start <= 0.125


@pytest.mark.parametrize(("neighbours", "flagged"), [(6, True), (-3, False)])
def test_the_frames_beside_a_lone_high_sample_decide(neighbours, flagged):
    log_odds = np.full(10 * RATE, np.nan)
    log_odds[96:105] = neighbours  # between the samples of the dense pass
    log_odds[100] = 6
    assert (outcome(log_odds) is Outcome.FLAGGED) == flagged


@pytest.mark.parametrize("log_odds", [[3], [np.nan, 3], [3] * 6])
def test_a_still_or_a_few_frames_need_no_confirmation(log_odds):
    assert outcome(np.array(log_odds)) is Outcome.FLAGGED


def test_the_first_rules_know_neither_short_stretches_nor_confirmation():
    assert outcome(minute(-2.5, 1.5), Rules.FIRST) is not Outcome.FLAGGED
    lone = np.full(10 * RATE, np.nan)
    lone[100] = 6
    (track,) = judged(lone, Rules.FIRST)
    assert track.verdict.outcome is Outcome.FLAGGED
    assert track.samples[0].end - track.samples[0].start > 0.2


def test_a_blended_face_in_one_frame_of_a_video_flags_nothing(analyzer, tmp_path):
    wall, face = footage.scene(), footage.scene((240, 180, 170, True))
    path = footage.write_video(tmp_path / "a.mp4", (face if n == 100 else wall for n in range(250)))
    analysis = analyzer.analyze(path)
    assert analysis.tracks[0].samples[0].score >= analysis.settings.thresholds.upper
    assert analysis.verdict.outcome is Outcome.INCONCLUSIVE


def test_a_published_forgery_of_one_second_is_listed(analyzer, data):
    analysis = analyzer.analyze(data / "hard" / "one-forged-second.mp4")
    (found,) = (stretch for track in analysis.tracks for stretch in track.stretches)
    assert (found.start, found.end) == pytest.approx((22, 23), abs=0.3)


@pytest.mark.parametrize(("usual", "listed"), [(-8, 1), (-3, 0)])
def test_a_short_stretch_may_stand_out_in_the_head_that_raised_it_while_another_holds_the_score_up(usual, listed):
    def face(swap):
        return {1: [to_score(np.logaddexp(swap, 0.5)), {"swap": to_score(swap), "video": to_score(0.5)}]}

    frames = [face(2.5 if 220 <= frame < 232 else usual) for frame in range(600)]
    (track,) = replay(frames, 10, Thresholds(0.4, to_score(1.9), 0.8, "made up"))
    assert len(track.stretches) == listed
