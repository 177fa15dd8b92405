"""What a Quick adaptation does to the starter's errors, on other files than those it adapted to.

python -m tests.benchmarks.adaptation DATA

Labels only put the folders together and mark the result. Each figure is the mean of three draws of the folder, in which
a rejected run counts as no change.
"""

import csv
import hashlib
import random
import sys
import tempfile
from collections import defaultdict
from functools import cache, partial
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch

from seamlight.adaptation import measuring
from seamlight.adaptation.decision import decide
from seamlight.adaptation.intake import FaceCache
from seamlight.adaptation.table import Role
from seamlight.core.log_odds import to_log_odds
from seamlight.core.progress import Progress, ignore
from seamlight.datasets import starter_data
from seamlight.evaluation.metrics import auc
from seamlight.models.library import find_model
from seamlight.models.networks import load_network, placed
from seamlight.models.zone_head import with_parents_vote
from seamlight.training.features import features_of, joined, standardised

SEEDS = range(3)
FOLDERS = [(0.5, True), (0, False), (0.1, False), (0.5, False), (1, False)]  # share forged, originals beside them


class Bench:
    """Every run has the same parent and draws on the same files, so nothing need be measured twice."""

    def __init__(self, parent):
        self.parent, self.network = parent, placed(load_network(parent))
        self.files, self.features, self.trials = {}, {}, {}

    def usable(self, labelled):
        if new := [file.path for file in labelled if file.path not in self.files]:
            self.files |= dict.fromkeys(new) | {file.path: file for file in FaceCache().of_files(new).files}
        return [file for file in labelled if self.files[file.path]]

    def measured(self, faces):
        keys = [hashlib.sha256(face.crop.tobytes()).digest() for face in faces]
        if new := {key: face for key, face in zip(keys, faces, strict=True) if key not in self.features}:
            features = features_of(self.network, new.values(), Progress(""))
            self.features |= {key: features[row : row + 1] for row, key in enumerate(new)}
        return joined([self.features[key] for key in keys])

    def faces_of(self, file):
        return self.measured([face.as_input(self.parent.card.crop) for face in self.files[file.path].portraits])

    def table(self, folder, reference):
        sets = {Role.UNKNOWN: folder, Role.GENUINE: reference}
        sets = {role: sorted((self.files[f.path] for f in each), key=lambda f: f.sha256) for role, each in sets.items()}
        measurer = measuring.Measurer(sets, self.parent.card.crop, measuring.QUICK, {})
        make = measurer._trial_crops

        def trials(rows):
            paths, made = [measurer.files[row].path for row in rows], list(make(rows))
            for path, *both in zip(paths, made[: len(rows)], made[len(rows) :], strict=True):
                self.trials.setdefault(path, both)
            return [self.trials[path][kind] for kind in (0, 1) for path in paths]

        with (
            tempfile.TemporaryDirectory() as scratch,
            patch.object(measurer, "_trial_crops", trials),
            patch.object(measuring, "features_of", lambda network, faces, *progress: self.measured(faces)),
        ):
            return measurer.measure(self.network, Path(scratch), "", ignore)

    def figures(self, files, proposal=None):
        """AUC, and the shares of genuine and of forged files that are flagged, each by the mean of its faces."""
        scores = []
        for faces in map(self.faces_of, files):
            log_odds = faces.log_odds
            if proposal:
                own = proposal.gain * (faces.zones - proposal.fit.centre) @ proposal.fit.weights + proposal.bias
                both = map(torch.from_numpy, (own + proposal.parent_weight * log_odds, log_odds))
                log_odds = with_parents_vote(*both, proposal.vote).numpy()
            scores.append(log_odds.mean())
        classes = [np.array(scores)[[file.forged == kind for file in files]] for kind in (False, True)]
        upper = to_log_odds((proposal or self.parent.card).thresholds.upper)
        return 100 * np.array([auc(*classes), *(np.mean(each >= upper) for each in classes)])


def faceforensics(bench, data, method):
    """The files' names do not tell their scenes, so each forgery goes with the genuine face that is most like it."""
    train, test = (
        bench.usable([f for f in starter_data.research(data, "ffpp-faces", split) if not f.forged or f.group == method])
        for split in ("train", "test")
    )
    around = joined([*map(bench.faces_of, train)]).surroundings
    rows, genuine = standardised(around, around)[0], np.flatnonzero([not file.forged for file in train])
    nearest = (rows @ (rows[genuine].T / np.linalg.norm(rows[genuine], axis=1))).argmax(axis=1)
    return lambda rng: (scenes_of(train, nearest), test)


def dfdc(bench, data):
    train, test = (bench.usable(starter_data.research(data, "dfdc-faces", split)) for split in ("train", "test"))
    with (data / "research" / "dfdc-faces" / "pairs.csv").open() as listing:
        scene = {Path(name).name: row for row, names in enumerate(csv.reader(listing)) for name in names}
    return lambda rng: (scenes_of(train, [scene[file.path.name] for file in train]), test)


def current_tools(bench, data):
    """Videos from repositories that the starter did not learn from. Half of the scenes are kept for measuring."""
    files = bench.usable([file for split in ("val", "test") for file in starter_data.current(data, "videos", split)])

    def halves(rng):
        scenes = scenes_of(files, [file.scene or file.path for file in files])
        rng.shuffle(scenes)
        return scenes[::2], [file for scene in scenes[1::2] for kind in scene for file in kind]

    return halves


def scenes_of(files, keys):
    scenes = defaultdict(lambda: ([], []))
    for file, key in zip(files, keys, strict=True):
        scenes[key][file.forged].append(file)
    return list(scenes.values())


def drawn(rng, scenes, share, paired, with_reference):
    """A third of the genuine scenes are the reference, if there is one. The folder is as large as the rest allow."""
    scenes = rng.sample(scenes, len(scenes))
    aside = [scene for scene in scenes if scene[0]][::3] * with_reference
    reference, scenes = [scene[0][0] for scene in aside], [scene for scene in scenes if scene not in aside]
    if paired:
        return [kind[0] for scene in scenes if all(scene) for kind in scene], reference
    kinds = [], []
    for scene in sorted(scenes, key=all):
        wanted = len(kinds[1]) < share * (1 + len(kinds[0]) + len(kinds[1]))
        kind = wanted if all(scene) else not scene[0]
        kinds[kind].append(scene[kind][0])
    size = min(len(each) / part for each, part in zip(kinds, (1 - share, share), strict=True) if part)
    return kinds[0][: round(size * (1 - share))] + kinds[1][: round(size * share)], reference


def run(bench, draw, seed, *folder):
    scenes, others = draw(rng := random.Random(seed))
    files, reference = drawn(rng, scenes, *folder)
    proposal = decide(bench.table(files, reference), bench.parent.card.thresholds).proposal
    return len(files), bool(proposal), bench.figures(others), bench.figures(others, proposal)


def sets_of(bench, data):
    sets = {"Face2Face": partial(faceforensics, method="Face2Face"), "DFDC": dfdc, "Current videos": current_tools}
    return {name: cache(partial(draw, bench, data)) for name, draw in sets.items()}


def main(bench, data):
    for (name, make), (share, paired), with_reference in product(sets_of(bench, data).items(), FOLDERS, (False, True)):
        if paired and name == "Current videos":  # few have their originals
            continue
        sizes, kept, *both = zip(*(run(bench, make(), s, share, paired, with_reference) for s in SEEDS), strict=True)
        (before, after), changes = np.mean(both, axis=1), np.subtract(*both[::-1])
        print(
            f"| {name} | {share:.0%} of {np.mean(sizes):.0f}{', with originals' * paired}",
            f"| {'with' if with_reference else 'no'} reference | {sum(kept)} of {len(kept)} kept",
            f"| AUC {before[0]:.1f} → {after[0]:.1f} ({1 - (100 - after[0]) / (100 - before[0]):.0%})",
            f"| genuine flagged {changes[:, 1].max():+.1f} at worst | forged {changes[:, 2].mean():+.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main(Bench(find_model("starter")), Path(sys.argv[1]).absolute())
