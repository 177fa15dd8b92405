"""How often genuine footage is flagged once it has been recompressed, filtered, covered or made long.

python -m tests.benchmarks.false_alarms GENUINE_FILE_OR_FOLDER... [--model NAME]
"""

import argparse
import math
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from seamlight.analysis.analyzer import Analyzer
from seamlight.analysis.results import Outcome
from seamlight.datasets.degradations import recompress
from seamlight.datasets.facesets import portraits_in
from seamlight.datasets.treatments import TREATMENTS
from seamlight.media.files import find_media, open_media
from seamlight.models.library import find_model
from tests.benchmarks.clips import looped
from tests.benchmarks.treatments import DEGRADATIONS, NEVER_TRAINED_ON
from tests.footage import write_still


def report(analyzer, name, paths):
    counts = Counter(result.verdict.outcome for result in analyzer.analyze_all(paths))
    scored = counts.total() - counts[Outcome.NOT_ASSESSED]
    print(f"| {name} | {counts[Outcome.FLAGGED]} | {scored} of {counts.total()} |", flush=True)


def treated_stills(stills):
    for name, treat in (DEGRADATIONS | NEVER_TRAINED_ON).items():
        yield name, map(treat, stills.values())
    faces, rng = [face for path in stills for face in portraits_in(path, 1)], np.random.default_rng(0)
    for name, treat in TREATMENTS.items():
        yield f"{name}, as in training", [treat(rng, face) for face in faces]


def main(options, scratch):
    stills, videos = {}, {}
    for path in find_media(options.genuine):
        with open_media(path) as source:
            if source.facts.frames == 1:
                stills[path] = source.picture(0)
            else:
                videos[path] = source.facts.duration
    with Analyzer(find_model(options.model)) as analyzer:
        for name, pictures in treated_stills(stills) if stills else ():
            copies = [write_still(scratch / f"{n}.png", each, compress_level=1) for n, each in enumerate(pictures)]
            report(analyzer, f"Stills, {name}", copies)
        if not videos:
            return
        for crf, side in ((23, 1280), (32, 480), (40, 640)):
            copies = [recompress(path, scratch / f"{crf}-{n}.mp4", crf, side) for n, path in enumerate(videos)]
            report(analyzer, f"Videos, CRF {crf} at up to {side} px", copies)
        long = [looped(scratch / f"23-{n}.mp4", math.ceil(600 / each)) for n, each in enumerate(videos.values())]
        report(analyzer, "Videos, looped for ten minutes", long)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("genuine", type=Path, nargs="+")
    parser.add_argument("--model", default="starter")
    with tempfile.TemporaryDirectory() as folder:
        main(parser.parse_args(), Path(folder))
