"""The false alarms of the rule for short stretches, and the shortest stretch that default sampling finds.

python -m tests.benchmarks.stretches GENUINE_FILE_OR_FOLDER... [--forged FOLDER] [--model NAME]

Each video is scored once, about ten times a second, and its scores are kept in the cache folder. Loops, joins and
splices are made of those scores, and go through the product's own sampling and judging. A forged video belongs to
the genuine one whose name is its own up to the first underscore, as in FaceForensics++.
"""

import argparse
import json
from collections import Counter
from pathlib import Path
from statistics import median

import numpy as np

from seamlight.analysis.analyzer import Analyzer
from seamlight.analysis.outcomes import judge_file
from seamlight.analysis.results import Outcome, Rules, Sampling
from seamlight.core.log_odds import to_log_odds, to_score
from seamlight.core.storage import cache, sha256_of
from seamlight.models.library import find_model
from tests.analysis.replay import replay
from tests.benchmarks.timing import show

RATE = 10
LENGTHS = (0.3, 0.5, 0.6, 0.8, 1.0, 1.5, 2.0)
SPLICES = 10  # for each video and length


def videos_in(paths):
    return sorted(file for path in paths for file in (path, *path.rglob("*")) if file.is_file())


def scores_of(analyzer, path):
    """For each tenth of a second, the score of each track in the nearest examined frame."""
    kept = cache("benchmarks") / f"scores-{analyzer.model.sha256[:12]}-{sha256_of(path)[:12]}.json"
    if not kept.exists():
        analysis = analyzer.analyze(path, Sampling(per_second=RATE, dense_per_second=1, at_least=1))
        faces = {frame: {} for frame in analysis.coverage.examined}
        for track in analysis.tracks:
            for sample in track.samples:
                faces[sample.frame][track.id] = sample.score and [sample.score, sample.heads]
        wanted = np.arange(0, analysis.facts.frames, analysis.facts.frames / analysis.facts.duration / RATE)
        kept.write_text(json.dumps([faces[min(faces, key=lambda frame: abs(frame - each))] for each in wanted]))
    return [{int(track): score for track, score in frame.items()} for frame in json.loads(kept.read_text())]


def looped(frames, seconds):
    """Forwards and backwards, so that the tracks go on unbroken."""
    cycle = frames + frames[::-1]
    return [cycle[n % len(cycle)] for n in range(seconds * RATE)]


def joined(videos):
    return [{(n, track): score for track, score in frame.items()} for n, each in enumerate(videos) for frame in each]


def is_flagged(frames, limits, rules):
    return judge_file(replay(frames, RATE, limits, rules)).outcome is Outcome.FLAGGED


def false_alarms(name, videos, limits):
    flags = [(is_flagged(each, limits, Rules.FIRST), is_flagged(each, limits, Rules.CURRENT)) for each in videos]
    added, removed = flags.count((False, True)), flags.count((True, False))
    total = sum(now for _, now in flags)
    show(
        name,
        f"{total} of {len(flags)} flagged; {added} only by a short stretch; {removed} spared for want of confirmation",
    )


def main_track(frames):
    ((track, _),) = Counter(track for frame in frames for track, score in frame.items() if score).most_common(1)
    return [frame[track] for frame in frames if frame.get(track)]


def found_by_length(name, pairs, limits):
    """Each pair is a genuine face's scores, which are looped for a minute, and the forged ones to splice in."""
    rng, found = np.random.default_rng(0), Counter()
    for genuine, forged in pairs:
        for seconds in LENGTHS * SPLICES:
            scores, length, at = looped(genuine, 60), round(seconds * RATE), rng.integers(2 * RATE, 55 * RATE)
            scores[at : at + length] = looped(forged, 60)[at : at + length]
            (track,) = replay([{1: score} for score in scores], RATE, limits)
            found[seconds] += any(each.first_frame < at + length and each.last_frame >= at for each in track.stretches)
    show(name, ", ".join(f"{seconds} s: {found[seconds]}" for seconds in LENGTHS) + f", of {len(pairs) * SPLICES} each")


def main(options):
    with Analyzer(find_model(options.model)) as analyzer:
        limits = analyzer.model.card.thresholds
        genuine = {path: scores_of(analyzer, path) for path in videos_in(options.genuine)}
        genuine = {path: frames for path, frames in genuine.items() if any(any(each.values()) for each in frames)}
        by_name = {path.stem: main_track(frames) for path, frames in genuine.items()}
        names = {path: path.stem.split("_")[0] for path in videos_in(options.forged)}
        pairs = [(by_name[n], main_track(scores_of(analyzer, path))) for path, n in names.items() if n in by_name]
    videos, rng = list(genuine.values()), np.random.default_rng(0)
    show("Genuine video with a scored face", f"{len(videos)} files, {sum(map(len, videos)) / RATE:.0f} s")
    false_alarms("As they are", videos, limits)
    for seconds in (10, 60, 600):
        false_alarms(f"Looped for {seconds} s", [looped(each, seconds) for each in videos], limits)
    joins = [joined(videos[n] for n in rng.permutation(len(videos))[:10]) for _ in range(50)]
    false_alarms("Joins of ten", joins, limits)
    blatant = [to_score(to_log_odds(limits.upper) + 3 * limits.spread)]
    faces = list(by_name.values())[:: -(-len(by_name) // 10)]
    faces = [[score for score, _ in each] for each in faces]
    found_by_length("Found in a minute, 3 spreads above the threshold", [(each, blatant) for each in faces], limits)
    caught = [pair for pair in pairs if median(score for score, _ in pair[1]) >= limits.upper]
    found_by_length(f"Found, from the {len(caught)} of {len(pairs)} forgeries above the threshold", caught, limits)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("genuine", type=Path, nargs="+")
    parser.add_argument("--forged", type=Path, nargs="+", default=[])
    parser.add_argument("--model", default="starter")
    main(parser.parse_args())
