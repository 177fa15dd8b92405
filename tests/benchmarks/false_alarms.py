"""How often genuine footage is flagged once it has been recompressed, shrunk, dimmed or made long.

python -m tests.benchmarks.false_alarms GENUINE_FILE_OR_FOLDER... [--model NAME]
"""

import argparse
import math
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from seamlight.analysis.analyzer import Analyzer
from seamlight.analysis.results import Outcome
from seamlight.datasets.degradations import h264, jpeg, recompress
from seamlight.media.files import find_media, open_media
from seamlight.models.library import find_model
from tests.benchmarks.clips import looped
from tests.footage import write_still


def shrunk(picture, side):
    return cv2.resize(picture, None, None, *[side / max(picture.shape)] * 2, cv2.INTER_AREA)


def like_old_film(picture):
    grey = cv2.GaussianBlur(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), (0, 0), 1.2)
    grainy = np.clip(grey + np.random.default_rng(0).normal(0, 6, grey.shape), 0, 255).astype(np.uint8)
    return h264(np.dstack([grainy] * 3), 28)


def under_stage_lights(picture):
    rng = np.random.default_rng(int(picture.sum()))
    light = cv2.resize(rng.uniform(0.55, 1.25, (3, 3, 3)), picture.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    return jpeg(np.clip(picture * light, 0, 255).astype(np.uint8), 85)


TREATMENTS = {
    "as they are": np.asarray,
    "H.264, quantiser 28": partial(h264, quantiser=28),
    "H.264, quantiser 40": partial(h264, quantiser=40),
    "JPEG, quality 30": partial(jpeg, quality=30),
    "128 px, JPEG quality 70": lambda picture: jpeg(shrunk(picture, 128), 70),
    "64 px": partial(shrunk, side=64),
    "grey, soft and grainy": like_old_film,
    "patches of coloured light": under_stage_lights,
    "a quarter as bright, JPEG quality 80": lambda picture: jpeg(picture // 4, 80),
}


def report(analyzer, name, paths):
    counts = Counter(result.verdict.outcome for result in analyzer.analyze_all(paths))
    scored = counts.total() - counts[Outcome.NOT_ASSESSED]
    print(f"| {name} | {counts[Outcome.FLAGGED]} | {scored} of {counts.total()} |", flush=True)


def main(options, scratch):
    stills, videos = [], {}
    for path in find_media(options.genuine):
        with open_media(path) as source:
            if source.facts.frames == 1:
                stills.append(source.picture(0))
            else:
                videos[path] = source.facts.duration
    with Analyzer(find_model(options.model)) as analyzer:
        for name, treat in TREATMENTS.items() if stills else ():
            copies = [write_still(scratch / f"{number}.png", treat(each)) for number, each in enumerate(stills)]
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
