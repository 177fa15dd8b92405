"""What a Quick adaptation does to the starter's errors, on other files than those it adapted to.

python -m tests.benchmarks.adaptation DATA [SET...]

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
DONORS = 24
FOLDERS = [(0.5, True), (0, False), (0.1, False), (0.5, False), (1, False)]  # share forged, originals beside them


class Bench:
    """Every run has the same parent and draws on the same files, so nothing need be measured twice."""

    def __init__(self, parent):
        self.parent, self.network = parent, placed(load_network(parent))
        self.files, self.features, self.trials = {}, {}, {}
        self.faces_of = cache(self._faces_of)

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

    def _faces_of(self, file):
        return self.measured([face.as_input(self.parent.card.crop) for face in self.files[file.path].portraits])

    def table(self, folder, reference):
        sets = {Role.UNKNOWN: folder, Role.GENUINE: reference}
        sets = {role: sorted((self.files[f.path] for f in each), key=lambda f: f.sha256) for role, each in sets.items()}
        measurer = measuring.Measurer(sets, self.parent.card.crop, measuring.QUICK, {})
        make = measurer._trial_crops

        def trials(rows):
            paths = [measurer.files[row].path for row in rows]
            if new := [row for row, path in zip(rows, paths, strict=True) if path not in self.trials]:
                new += [row for row in rows[:DONORS] if row not in new]
                made = list(make(new))
                for row, *both in zip(new, made[: len(new)], made[len(new) :], strict=True):
                    self.trials.setdefault(measurer.files[row].path, both)
            return [self.trials[path][kind] for kind in (0, 1) for path in paths]

        with (
            tempfile.TemporaryDirectory() as scratch,
            patch.object(measurer, "_trial_crops", trials),
            patch.object(measuring, "features_of", lambda network, faces, *progress: self.measured(faces)),
        ):
            return measurer.measure(self.network, Path(scratch), "", ignore)

    def scores(self, files, proposal):
        """Each file's mean log-odds, above the review threshold."""
        scores = []
        for faces in map(self.faces_of, files):
            log_odds = faces.log_odds
            if proposal:
                own = proposal.gain * (faces.zones - proposal.fit.centre) @ proposal.fit.weights + proposal.bias
                both = map(torch.from_numpy, (own + proposal.parent_weight * log_odds, log_odds))
                log_odds = with_parents_vote(*both, proposal.vote).numpy()
            scores.append(log_odds.mean())
        return np.array(scores) - to_log_odds((proposal or self.parent.card).thresholds.upper)

    def figures(self, files, sexes, proposal=None):
        """AUC, and the shares that are flagged of forged files, genuine ones, women and men."""
        classes = [[file for file in files if file.forged == kind] for kind in (True, False)]
        scores = [self.scores(each, proposal) for each in (*classes, *sexes)]
        return 100 * np.array([auc(scores[1], scores[0]), *(np.mean(each >= 0) for each in scores)])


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


def people(bench, data, split):
    """Genuine photographs of women, and of men."""
    files = bench.usable(starter_data.people(data, split))
    return [[file for file in files if file.group == sex] for sex in ("Female", "Male")]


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


def run(bench, files, reference, others, sexes):
    proposal = decide(bench.table(files, reference), bench.parent.card.thresholds).proposal
    return len(files), bool(proposal), bench.figures(others, sexes), bench.figures(others, sexes, proposal)


def report(name, runs):
    sizes, kept, *both = zip(*runs, strict=True)
    (before, after), changes = np.mean(both, axis=1), np.subtract(*both[::-1])
    print(
        f"| {name}, {np.mean(sizes):.0f} files | {sum(kept)} of {len(kept)} kept",
        f"| AUC {before[0]:.1f} → {after[0]:.1f} ({1 - (100 - after[0]) / (100 - before[0]):.0%})",
        f"| at worst {changes[:, 0].min():+.1f}",
        f"| forged flagged {changes[:, 1].mean():+.1f}, at worst {changes[:, 1].min():+.1f}",
        "| genuine {:+.1f}, women {:+.1f}, men {:+.1f} at worst |".format(*changes[:, 2:].max(axis=0)),
        flush=True,
    )


def folders(bench, name, draw, sexes):
    for (share, paired), with_reference in product(FOLDERS, (False, True)):
        if paired and name == "videos":  # few have their originals
            continue
        runs = []
        for rng in map(random.Random, SEEDS):
            scenes, others = draw(rng)
            runs.append(run(bench, *drawn(rng, scenes, share, paired, with_reference), others, sexes))
        report(f"{name} | {share:.0%}{', with originals' * paired}{', with reference' * with_reference}", runs)


def unlike_people(bench, data, sexes):
    """Nothing is forged, and the folder shows more women than its reference does."""
    others = dfdc(bench, data)(None)[1]
    for share in (0.7, 1):
        runs = []
        for rng in map(random.Random, SEEDS):
            women, men = (rng.sample(each, len(each)) for each in people(bench, data, "val"))
            cut = round(share * min(len(women), len(men)))
            runs.append(run(bench, women[:cut] + men[cut:], men[:cut] + women[cut:], others, sexes))
        report(f"sexes | {share:.0%} women", runs)


SETS = {
    **{method: partial(faceforensics, method=method) for method in ("Face2Face", "FaceSwap")},
    "DFDC": dfdc,
    "videos": current_tools,
}


def main(bench, data, names):
    sexes = people(bench, data, "test")
    for name in names or [*SETS, "sexes"]:
        if name == "sexes":
            unlike_people(bench, data, sexes)
        else:
            folders(bench, name, SETS[name](bench, data), sexes)


if __name__ == "__main__":
    main(Bench(find_model("starter")), Path(sys.argv[1]).absolute(), sys.argv[2:])
