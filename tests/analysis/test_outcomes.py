import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seamlight.analysis import sampling
from seamlight.analysis.outcomes import judge_file, judge_tracks
from seamlight.analysis.results import Outcome, Sample, Sampling
from seamlight.core.log_odds import to_score
from seamlight.faces.records import Box, Decline, Region
from seamlight.models.card import Thresholds

# Genuine log-odds are taken to be normal, with mean -2 and spread 1: 2% of them pass the upper threshold.
LIMITS = Thresholds(to_score(-2), to_score(0.054), 1.0, "a simulation")
PLACE = Box(0, 0, 9, 9), Region(4, 4, 9)


def track(log_odds, step=1.0):
    return [Sample(n, n * step, *PLACE, to_score(z), None, n * step, (n + 1) * step) for n, z in enumerate(log_odds)]


def verdict(*tracks):
    return judge_file(judge_tracks(dict(enumerate(tracks)), LIMITS))


@pytest.mark.parametrize(("faces", "seconds"), [(1, 1), (30, 1), (1, 600), (8, 60)])
def test_crowds_and_long_videos_are_flagged_no_more_often(faces, seconds):
    rng = np.random.default_rng(0)
    files = ([track(rng.normal(-2, 1, 300).repeat(2)[:seconds]) for _ in range(faces)] for _ in range(300))
    assert sum(verdict(*tracks).outcome is Outcome.FLAGGED for tracks in files) <= 12


def test_two_forged_seconds_in_ten_minutes_are_not_averaged_away():
    (judged,) = judge_tracks({1: track([-2] * 300 + [3.5] * 2 + [-2] * 298)}, LIMITS)
    assert judged.verdict.outcome is Outcome.FLAGGED
    assert [(each.start, each.end) for each in judged.stretches] == [(300, 302)]


def test_one_odd_frame_flags_nothing():
    assert verdict(track([-2] * 100 + [9] + [-2] * 100, 0.04)).outcome is not Outcome.FLAGGED


def test_a_crowd_never_clears_a_doubtful_face():
    assert verdict(track([-1.5]), *[track([-4])] * 50).outcome is Outcome.INCONCLUSIVE


@given(st.lists(st.floats(-5, 5), min_size=1, max_size=30), st.data())
def test_looking_harder_at_a_stretch_does_not_raise_the_score(log_odds, data):
    sparse = track(np.repeat(log_odds, 2), 0.5)  # each level has a second sample to confirm it
    at = data.draw(st.integers(0, len(sparse) - 1))
    pieces = [
        sparse[at]._replace(start=sparse[at].start + n / 20, end=sparse[at].start + (n + 1) / 20) for n in range(10)
    ]
    assert verdict(sparse[:at] + pieces + sparse[at + 1 :]).score == pytest.approx(verdict(sparse).score, abs=1e-4)


def test_nothing_scored_is_not_assessed_with_the_commonest_reason():
    declined = [Sample(0, 0, *PLACE, None, reason) for reason in (Decline.DARK, Decline.SMALL, Decline.SMALL)]
    assert (verdict(declined).outcome, verdict(declined).reason) == (Outcome.NOT_ASSESSED, Decline.SMALL)
    assert (verdict().score, verdict().reason) == (None, Decline.NO_FACE)


@given(st.lists(st.floats(0.001, 0.2), max_size=400))
def test_sampling_takes_sixteen_frames_and_one_a_second(gaps):
    times = np.cumsum([0.0, *gaps])
    frames = sampling.first_pass(times, Sampling())
    assert len(frames) >= min(len(times), max(16, times[-1]))
    assert np.all(np.diff(times[frames]) <= 1.2)
    spans = list(sampling.spans(times, times[-1] + 0.04, frames).values())
    assert sum(end - start for start, end in spans) == pytest.approx(times[-1] + 0.04, abs=1e-4)
