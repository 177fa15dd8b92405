"""What a Quick adaptation does to the starter's errors, on test files that it never saw.

python -m tests.benchmarks.adaptation FACEFORENSICS_STILLS

The set has train/ and test/ folders. Labels only put the folders together and mark the result.
"""

import hashlib
import random
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch

from seamlight.adaptation import measuring
from seamlight.adaptation.job import adapt
from seamlight.adaptation.plan import Plan
from seamlight.core.log_odds import to_log_odds
from seamlight.datasets.facesets import collect_faces
from seamlight.datasets.labelled import read_labelled
from seamlight.evaluation.metrics import auc
from seamlight.faces.geometry import crop_face
from seamlight.models.library import find_model
from seamlight.models.networks import load_network
from seamlight.training.features import features_of, joined

METHODS = ("Deepfakes", "Face2Face", "FaceSwap", "NeuralTextures")
RUNS = [(method, 0.5) for method in METHODS] + [("Face2Face", 0)]
RUNS += [(method, share) for method in METHODS[:2] for share in (0.1, 1)]

COLUMNS = ("AUC", "| genuine flagged", "| forged flagged")

_measured = {}


def measured_once(network, crops, *progress):
    """Every run has the same parent and draws on the same files, so no crop need be measured twice."""
    keys = [hashlib.sha256(crop.tobytes()).digest() for crop in crops]
    if new := {key: crop for key, crop in zip(keys, crops, strict=True) if key not in _measured}:
        features = features_of(network, new.values(), *progress)
        _measured.update({key: features[row : row + 1] for row, key in enumerate(new)})
    return joined([_measured[key] for key in keys])


def folder_of(files, folder):
    folder.mkdir()
    for number, file in enumerate(random.Random(0).sample(files, len(files))):
        (folder / f"{number}{file.path.suffix}").symlink_to(file.path)
    return folder


def plan_for(parent, files, method, share, with_reference, scratch):
    """A third of the genuine files are the reference, if there is one. The folder is as large as the rest allow."""
    rng = random.Random(0)
    genuine, forged = [file for file in files if not file.forged], [file for file in files if file.group == method]
    rng.shuffle(genuine)
    reference, genuine = (genuine[::3], genuine[1::3] + genuine[2::3]) if with_reference else ([], genuine)
    count = len(genuine) if share == 1 else round(len(genuine) * share / (1 - share))
    folder = folder_of(genuine * (share < 1) + rng.sample(forged, min(count, len(forged))), scratch / "folder")
    return Plan(folder, parent, folder_of(reference, scratch / "reference") if reference else None)


def figures(log_odds, model, genuine, forged):
    flags = log_odds >= to_log_odds(model.card.thresholds.upper)
    return 100 * np.array([auc(log_odds[genuine], log_odds[forged]), flags[genuine].mean(), flags[forged].mean()])


def main(root):
    parent, files = find_model("starter"), read_labelled(root / "train")
    faces, network = collect_faces(read_labelled(root / "test"), 1)[0], load_network(parent)
    crop = parent.card.crop
    crops = np.stack(
        [crop_face(face.portrait.picture, face.portrait.region, crop.pixels, crop.margin) for face in faces]
    )
    with torch.inference_mode():
        outputs = [network.outputs(batch) for batch in torch.from_numpy(crops).split(8)]
    genuine, groups = np.array([not face.file.forged for face in faces]), np.array([face.file.group for face in faces])
    for method, share in RUNS:
        before = figures(torch.cat([each.log_odds for each in outputs]).numpy(), parent, genuine, groups == method)
        for with_reference in (False, True):
            with tempfile.TemporaryDirectory() as scratch, patch.object(measuring, "features_of", measured_once):
                plan = plan_for(parent, files, method, share, with_reference, Path(scratch))
                result = adapt(plan, Path(scratch, "adapted"))
                row = f"| {method}, {share:.0%} | {'with' if with_reference else 'no'} reference |"
                if not result.model:
                    print(row, f"rejected: {result.rejected} |", flush=True)
                    continue
                head = load_network(result.model).added_heads[-1]  # all that Quick adds to the parent
            after = figures(
                torch.cat([head.amend(each.log_odds, head(each.stages, each.embedding)) for each in outputs]).numpy(),
                result.model,
                genuine,
                groups == method,
            )
            changes = (f"{name} {a:.1f} → {b:.1f}" for name, a, b in zip(COLUMNS, before, after, strict=True))
            print(row, *changes, f"| error cut by {1 - (100 - after[0]) / (100 - before[0]):.0%} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
