"""The experiments of DomainForensics and DIFLD. Models are kept in the cache, so a stopped run carries on.

python -m tests.benchmarks.papers FACEFORENSICS [--dataset DFDC_OR_CELEB_DF] [--generated FOLDER] [--only NAME...]

Each set is either as published, or has train/ and test/ folders. For the papers' own scale, pass
--recipe domainforensics --difld-recipe difld.
"""

import argparse
import hashlib
from collections import defaultdict
from contextlib import nullcontext
from functools import cache as remembered
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import msgspec
import numpy as np
from msgspec.structs import replace

from seamlight.core.progress import Progress
from seamlight.core.storage import cache
from seamlight.datasets.degradations import h264
from seamlight.datasets.facesets import collect_faces
from seamlight.datasets.labelled import read_labelled
from seamlight.datasets.portraits import Portrait
from seamlight.evaluation.metrics import auc
from seamlight.models.file import read_model
from seamlight.models.networks import load_network, placed
from seamlight.training import job
from seamlight.training.features import features_of
from seamlight.training.recipes import read_recipe
from seamlight.training.tuning import BACKWARD

DF, F2F, FS, NT = METHODS = ("Deepfakes", "Face2Face", "FaceSwap", "NeuralTextures")


class Experiment(NamedTuple):
    source: tuple[str, ...]
    target: tuple[str, ...]  # methods of FaceForensics++, or the option that names another set
    every: int = 1  # of the target's files, one in this many is used


EXPERIMENTS = {
    "DF-F2F": Experiment((DF,), (F2F,)),
    "DF-FS": Experiment((DF,), (FS,)),
    "NT-FS": Experiment((NT,), (FS,)),
    "FS-DF": Experiment((FS,), (DF,)),
    "one-to-many": Experiment((DF,), (F2F, FS, NT)),
    "a-fifth": Experiment((DF,), (FS,), every=5),
    "across-sets": Experiment(METHODS, ("dataset",)),
    "to-generated": Experiment((DF,), ("generated",)),
}
ABLATIONS = {
    "reversal": {"alignment": "reversal", "backward": "none"},
    "mmd": {"alignment": "mmd", "backward": "none"},
    "forward": {"backward": "none"},
    "distillation": {"backward_weight": 0.0},
    "entropy": {"backward": "entropy"},
    "rehearsal": {"rehearsal": 4.0},
}
DIFLD_LOSSES = {
    "neither-loss": {"high_frequency": 0.0, "distribution": 0.0},
    "high-frequency": {"distribution": 0.0},
    "distribution": {"high_frequency": 0.0},
    "difld": {},
}
SEEDS = range(3)


class Bench:
    def __init__(self, options):
        self.options = options
        self._collected = remembered(self._collect)

    def faces(self, domain, split, recipe):
        """A domain is the genuine faces of a set with some of its forgeries, as in the paper."""
        if domain[0] in METHODS:
            faces = self._collected(self.options.faceforensics, split, recipe.frames_per_video, recipe.method)
            return [face for face in faces if not face.file.forged or face.file.group in domain]
        return self._collected(getattr(self.options, domain[0]), split, recipe.frames_per_video, recipe.method)

    def _collect(self, root, split, frames, method):
        if root == self.options.generated:
            files = [file for file in read_labelled(root) if file.group.startswith(("ffhq", "stylegan"))]
            files = [file for number, file in enumerate(files) if (number % 5 == 0) == (split == "test")]
        else:
            files = read_labelled(root / split) if (root / split).is_dir() else read_labelled(root, split)
        if method != "difld":
            files = [file for file in files if file.compression in ("", self.options.quality)]
        return collect_faces(files, frames, paired=method == "difld")[0]

    def scores(self, recipe, experiment, tested, compressed=False):
        """Each test file's mean log-odds, genuine and forged. The trainer is given no label of the target."""
        model = self._kept(recipe, experiment).with_suffix(".safetensors")
        if not model.exists():
            unknown = self.faces(experiment.target, "train", recipe) if experiment.target else []
            files = set(list(dict.fromkeys(face.file for face in unknown))[:: experiment.every])
            target = [face.portrait for face in unknown if face.file in files]
            # Ablations of the backward stage carry on from one forward stage.
            forward = replace(recipe.adaptation, backward="none", backward_weight=0.0, rehearsal=0.0)
            stages = self._kept(replace(recipe, adaptation=forward), experiment)
            stages.mkdir(parents=True, exist_ok=True)
            (stages / f"{BACKWARD}.pt").unlink(missing_ok=True)
            with patch.multiple(job, checkpoints_for=lambda *_: stages, saved_work=lambda *_: nullcontext()):
                job.train(self.faces(experiment.source, "train", recipe), recipe, model, target=target)
        network, faces = placed(load_network(read_model(model))), self.faces(tested, "test", recipe)
        shown = (self._compressed(face.portrait, recipe) if compressed else face.portrait for face in faces)
        crops = (face.as_input(recipe.crop()) for face in shown)
        by_file = defaultdict(list)
        for face, log_odds in zip(faces, features_of(network, crops, Progress("")).log_odds, strict=True):
            by_file[face.file].append(log_odds)
        return [np.array([np.mean(each) for file, each in by_file.items() if file.forged == kind]) for kind in (0, 1)]

    def _kept(self, recipe, experiment):
        paths = [str(path.resolve()) for path in vars(self.options).values() if isinstance(path, Path)]
        key = hashlib.sha256(msgspec.json.encode([recipe, experiment, paths, self.options.quality]))
        return cache("benchmarks") / key.hexdigest()[:24]

    @staticmethod
    def _compressed(face, recipe):
        twin = h264(face.picture, recipe.compression.quantiser) if face.twin is None else face.twin
        return Portrait(twin, face.landmarks)


def domainforensics(bench, name, experiment, **ablated):
    recipe = read_recipe(bench.options.recipe)
    stages = recipe.adaptation
    control = replace(recipe, steps=recipe.steps + stages.backward_steps, epochs=recipe.epochs + stages.backward_epochs)
    control = replace(control, adaptation=replace(stages, alignment="none", backward="none"))
    runs = (
        (control, Experiment(experiment.source, ())),
        (replace(recipe, adaptation=replace(stages, **ablated)), experiment),
    )
    figures = [100 * auc(*bench.scores(*run, tested)) for tested in experiment[:2] for run in runs]
    print("| {} | source {:.1f} → {:.1f} | target {:.1f} → {:.1f} |".format(name, *figures), flush=True)


def difld(bench, name):
    recipe, experiment = read_recipe(bench.options.difld_recipe), Experiment(tuple(bench.options.difld_methods), ())
    recipe, figures = replace(recipe, compression=replace(recipe.compression, **DIFLD_LOSSES[name])), []
    for seed in SEEDS:
        genuine, forged = bench.scores(replace(recipe, seed=seed), experiment, experiment.source, compressed=True)
        figures.append((50 * (np.mean(genuine < 0) + np.mean(forged >= 0)), 100 * auc(genuine, forged)))
    accuracy, area = (f"{each.mean():.1f} ({each.min():.1f} to {each.max():.1f})" for each in np.transpose(figures))
    print(f"| {name} | balanced accuracy {accuracy} | AUC {area} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faceforensics", type=Path)
    parser.add_argument("--dataset", type=Path, help="the target across data sets")
    parser.add_argument("--generated", type=Path, help="holds real/ffhq* and fake/stylegan*")
    parser.add_argument("--quality", default="c23", help="of FaceForensics++ as published")
    parser.add_argument("--recipe", default="domainforensics-small")
    parser.add_argument("--difld-recipe", default="difld-small")
    parser.add_argument("--difld-methods", nargs="+", choices=METHODS, default=[DF])
    names = [*EXPERIMENTS, *ABLATIONS, *DIFLD_LOSSES]
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    bench = Bench(parser.parse_args())
    for name in bench.options.only:
        if name in DIFLD_LOSSES:
            difld(bench, name)
        elif name in ABLATIONS:
            domainforensics(bench, f"DF-F2F, {name}", EXPERIMENTS["DF-F2F"], **ABLATIONS[name])
        elif getattr(bench.options, EXPERIMENTS[name].target[0], True):
            domainforensics(bench, name, EXPERIMENTS[name])


if __name__ == "__main__":
    main()
