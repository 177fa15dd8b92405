"""The product's own sampling and judging, run on scores that are known for every frame."""

from collections import defaultdict

import numpy as np

from seamlight.analysis import sampling
from seamlight.analysis.outcomes import judge_tracks
from seamlight.analysis.results import Rules, Sample, Sampling, Settings
from seamlight.faces.records import Box, Decline, Region

_PLACE = Box(0, 0, 9, 9), Region(4, 4, 9)


def replay(frames, rate, thresholds, rules=Rules.CURRENT):
    """Each frame maps the tracks in it to their scores, None where declined. Gives the judged tracks.

    A score may come with those of its heads, as a list of the two.
    """
    times, examined, tracks = np.arange(len(frames)) / rate, set(), defaultdict(list)
    settings = Settings("", "", thresholds, Sampling(), None, {}, rules)

    def examine(chosen):
        for frame in sorted(set(chosen) - examined):
            examined.add(frame)
            for track, given in frames[frame].items():
                score, heads = given if isinstance(given, list) else (given, {})
                declined = None if score else Decline.BLURRED
                tracks[track].append(Sample(frame, times[frame], *_PLACE, score, declined, heads=heads))
        for samples in tracks.values():
            samples.sort()

    examine(sampling.first_pass(times, settings.sampling))
    for chosen in sampling.closer_looks(times, examined, tracks, settings):
        examine(chosen)
    spans = sampling.spans(times, len(frames) / rate, sorted(examined))
    timed = {
        track: [each._replace(start=spans[each.frame][0], end=spans[each.frame][1]) for each in samples]
        for track, samples in tracks.items()
    }
    return judge_tracks(timed, thresholds, rules, len(frames))
