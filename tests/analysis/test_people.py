from itertools import islice

import cv2
import numpy as np

from seamlight.analysis.people import likely_people
from seamlight.analysis.results import Outcome, Sample, Track, Verdict
from seamlight.faces.survey import shared_finder
from seamlight.media.facts import Part
from seamlight.media.files import open_media
from seamlight.media.held import release
from tests import footage


def test_people_are_found_again_across_cuts_and_flicker_and_two_in_one_studio_are_kept_apart(data, tmp_path):
    """Both speakers sit before the same blue backdrop."""
    clips = []
    for name in ("bbaf2n.mpg", "lbbc2a.mpg"):
        with open_media(data / "videos" / "genuine" / name) as video:
            clips.append([frame.picture() for frame in islice(video.scan(range(0, 70, 7)), 10)])
    one, other = clips
    shots = [one[:3], other[:3], [cv2.convertScaleAbs(each, alpha=0.85) for each in one[3:6]], other[6:9], one[7:]]
    pictures = [picture for shot in shots for picture in shot]
    samples = [
        Sample(frame, frame / 10, None, shared_finder().find(picture)[0].region, 0.5)
        for frame, picture in enumerate(pictures)
    ]
    tracks = [Track(n + 1, tuple(samples[3 * n :][:3]), Verdict(Outcome.INCONCLUSIVE)) for n in range(len(shots))]
    part = Part(footage.write_video(tmp_path / "interview.mp4", map(np.ascontiguousarray, pictures)))
    try:
        assert likely_people(part, tracks) == [(1, 3, 5), (2, 4)]
        assert likely_people(part, [tracks[0], Track(9, tracks[0].samples, tracks[0].verdict)]) == [], "seen together"
    finally:
        release()


def test_a_closer_look_across_a_cut_gives_each_shot_one_track(analyzer, data, tmp_path):
    clips = []
    for name in ("videos/genuine/bbaf2n.mpg", "research/ffpp-c23-videos/fake/Deepfakes/183_253.mp4"):
        with open_media(data / name) as video:
            pictures = [frame.picture() for frame in video.scan(range(70))]
        clips.append([cv2.resize(each, None, fx=(k := 288 / len(each)), fy=k) for each in pictures])
    calm, forged = ([each[:, (each.shape[1] - 360) // 2 :][:, :360].copy() for each in clip] for clip in clips)
    path = footage.write_video(tmp_path / "cuts.mp4", [*calm[:35], *forged[:50], *calm[35:], *forged[20:]])
    tracks = analyzer.analyze(path).tracks
    assert [track.verdict.outcome is Outcome.FLAGGED for track in tracks] == [False, True, False, True]
