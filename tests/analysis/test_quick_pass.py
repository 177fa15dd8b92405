import json

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from seamlight.analysis.results import Sampling
from seamlight.analysis.sampling import QUICK_GAPS, quick_pass
from tests import footage


@given(st.integers(1, 4000), st.integers(1, 600))
def test_a_quick_pass_leaves_no_long_gap_and_keeps_to_key_frames_where_they_are_dense(count, interval):
    times, keys = np.arange(count) / 25, range(0, count, interval)
    frames = quick_pass(times, keys)
    assert np.diff(times[[*frames, -1]]).max() <= QUICK_GAPS[1] + 0.05
    if interval <= 125 and times[-1] > 10:
        assert set(frames) <= set(keys)


def test_a_quick_pass_decodes_little_flags_a_forgery_and_says_what_it_can_miss(run, analyzer, tmp_path):
    footage.write_video(tmp_path / "a.mp4", footage.talking_head(90), rate=5, options={"sc_threshold": "0"})
    footage.write_video(tmp_path / "b.mp4", footage.talking_head(30, forged=range(0, 30)), rate=5)
    genuine, forged = map(json.loads, run("analyze", tmp_path, "--quick", "--json")[1].splitlines())
    assert (genuine["outcome"], genuine["counts"]["frames_decoded"]) == ("inconclusive", 9)  # 5, and 4 for motion
    assert (
        "5 of 90 frames, so it can miss a face or a forged stretch that lasts under 4 s"
        in genuine["findings"][0]["text"]
    )
    assert forged["outcome"] == "flagged"


def test_a_quick_pass_finds_a_small_face_unless_a_large_one_is_in_a_video_with_it(analyzer, tmp_path):
    small, large, size = (1100, 150, 50, False), (400, 400, 300, False), (1280, 720)
    alone, both = (footage.scene(*faces, size=size) for faces in ([small], [small, large]))
    paths = [footage.write_video(tmp_path / f"{n}.mp4", [each] * 3) for n, each in enumerate((alone, both))]
    paths.append(footage.write_still(tmp_path / "both.png", both))
    results = list(analyzer.analyze_all(paths, Sampling(quick=True)))
    assert [len(each.tracks) for each in results] == [1, 1, 2]
    assert "a small face beside a large one" in results[1].findings[0].text
