"""Whether the test files could be told apart without finding a forgery: by the face's size, its sharpness or the scene.

python -m tests.benchmarks.shortcuts DATA [--model NAME]
"""

import argparse
from pathlib import Path

import cv2
import numpy as np

from seamlight.analysis.analyzer import Analyzer
from seamlight.datasets import starter_data
from seamlight.evaluation.metrics import auc
from seamlight.evaluation.validation import evaluate
from seamlight.faces.geometry import crop_face
from seamlight.faces.quality import detail
from seamlight.media.files import open_media
from seamlight.models.library import find_model


def sharpness(trial):
    with open_media(trial.file.path) as source:
        crop = crop_face(source.picture(trial.key_sample.frame), trial.key_sample.region, 128, 0.7)
    return detail(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY).astype(np.float32))


def report(name, trials):
    forged = np.array([trial.file.forged for trial in trials])
    measures = [(each.analysis.verdict.score, each.key_sample.region.side, sharpness(each)) for each in trials]
    aucs = " | ".join(f"{100 * auc(values[~forged], values[forged]):.0f}" for values in np.transpose(measures))
    higher = [
        forgery.analysis.verdict.score > original.analysis.verdict.score
        for forgery in trials
        for original in trials
        if forgery.file.forged > original.file.forged and forgery.file.scene == original.file.scene != ""
    ]
    print(f"| {name} | {aucs} | {sum(higher)} of {len(higher)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="starter")
    options = parser.parse_args()
    print("| Set | The detector | Size alone | Sharpness alone | Forgery above its own original |")
    with Analyzer(find_model(options.model)) as analyzer:
        for name, files in (
            ("Videos by current tools", starter_data.current(options.data, "videos", "test")),
            ("Stills by current tools", starter_data.current(options.data, "stills", "test")),
            ("SDFVD", starter_data.commercial_swaps(options.data, "test")),
        ):
            report(name, [each for each in evaluate(analyzer, files).trials if each.analysis.verdict.score is not None])
