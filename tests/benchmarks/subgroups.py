"""Errors that an average would hide: false alarms by sex and ethnic group, and forgeries cleared if turned or covered.

python -m tests.benchmarks.subgroups DATA [--model NAME] [--split train]
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from seamlight.analysis.analyzer import Analyzer
from seamlight.analysis.results import Outcome
from seamlight.datasets import starter_data
from seamlight.datasets.facesets import portraits_in
from seamlight.faces import mesh
from seamlight.faces.quality import yaw
from seamlight.models.library import find_model
from seamlight.reports.wording import rate
from tests.footage import write_still


def report(name, outcomes, error):
    counts = Counter(outcomes)
    print(f"| {name} | {rate(counts[error], counts.total() - counts[Outcome.NOT_ASSESSED])} | {counts.total()} |")


def outcomes_of(analyzer, paths):
    return [result.verdict.outcome for result in analyzer.analyze_all(paths)]


def covered(face, points, colour):
    outline = face.landmarks[points, :2]
    outline = outline.mean(axis=0) + (outline - outline.mean(axis=0)) * (1.15, 1 if len(points) > 8 else 4)
    return cv2.fillConvexPoly(face.picture.copy(), cv2.convexHull(outline.astype(np.int32)), colour)


def people(analyzer, data):
    paths = [file.path for file in starter_data.people(data, "test")]
    outcomes = np.array(outcomes_of(analyzer, paths), object)
    print("| Genuine photographs | Flagged | Files |")
    for label in ("gender", "race"):
        groups = np.array([file.group for file in starter_data.people(data, "test", label)])
        for group in np.unique(groups):
            report(group, outcomes[groups == group], Outcome.FLAGGED)


def hard_views(analyzer, data, split, scratch):
    sets = [starter_data.research(data, name, split) for name in ("ffpp-faces", "dfdc-faces")]
    sets += [starter_data.current(data, "videos", "val" if split == "train" else split)]
    faces = [face for files in sets for file in files if file.forged for face in portraits_in(file.path, 1)]
    views = {
        "Turned less than 30°": [face.picture for face in faces[::3] if yaw(face.landmarks) < 30],
        "Turned 30° to 65°": [face.picture for face in faces if yaw(face.landmarks) >= 30],
        "Under a drawn mask": [covered(face, mesh.LOWER_FACE, (150, 200, 230)) for face in faces[::3]],
        "Under a bar over the eyes": [covered(face, mesh.EYES, (10, 10, 10)) for face in faces[::3]],
    }
    print("| Forged frames | Cleared | Files |")
    for name, pictures in views.items():
        paths = [write_still(scratch / f"{n}.png", each, compress_level=1) for n, each in enumerate(pictures)]
        report(name, outcomes_of(analyzer, paths), Outcome.NO_INDICATION)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="starter")
    parser.add_argument("--split", default="test", help="of the forgeries")
    options = parser.parse_args()
    with Analyzer(find_model(options.model)) as analyzer, tempfile.TemporaryDirectory() as folder:
        people(analyzer, options.data)
        hard_views(analyzer, options.data, options.split, Path(folder))
