"""Linear heads for forgeries that leave no seam, fitted on a trained network's features without changing them."""

from collections.abc import Sequence

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression

from seamlight.lab.examples import as_filmed
from seamlight.lab.facesets import LabelledFace
from seamlight.lab.recipes import Probe, Recipe
from seamlight.models.low_rank_vit import LowRankVit
from seamlight.pictures import Floats, Picture
from seamlight.progress import OnProgress, Progress, ignore

_BATCH = 16


def add_probes(
    network: LowRankVit, faces: Sequence[LabelledFace], recipe: Recipe, on_progress: OnProgress = ignore
) -> tuple[str, ...]:
    """Gives the names of those added. A probe whose folders are not among the faces is left out."""
    added = []
    for name, probe in recipe.probes.items():
        genuine, forged = (draw(faces, probe, wanted, recipe.seed) for wanted in (False, True))
        if genuine and forged:
            rows = [
                features_of(network, filmed(each, recipe), f"Fitting {name}", on_progress) for each in (genuine, forged)
            ]
            network.add_probe(*fit_probe(rows[0], rows[1], probe))
            added.append(name)
    return tuple(added)


def draw(faces: Sequence[LabelledFace], probe: Probe, forged: bool, seed: int) -> list[LabelledFace]:
    """`probe.crops` faces of one class, in equal shares from its folders."""
    rng, groups = np.random.default_rng(seed), probe.forged if forged else probe.genuine
    folders = [[face for face in faces if (face.file.forged, face.file.group) == (forged, group)] for group in groups]
    folders = [folder for folder in folders if folder]
    return [
        folder[index]
        for folder in folders
        for index in np.resize(rng.permutation(len(folder)), max(1, probe.crops // len(folders)))
    ]


def filmed(faces: Sequence[LabelledFace], recipe: Recipe) -> list[Picture]:
    """Both classes get the same run of degradations, so that sharpness and framing give nothing away."""
    return [as_filmed(seed, face.portrait, None, recipe.pixels, recipe.margin).crop for seed, face in enumerate(faces)]


def features_of(network: LowRankVit, crops: Sequence[Picture], stage: str, on_progress: OnProgress = ignore) -> Floats:
    rows = []
    for start in range(0, len(crops), _BATCH):
        on_progress(Progress(stage, start, len(crops)))
        batch = torch.from_numpy(np.stack(crops[start : start + _BATCH])).to(network.face_head.weight.device)
        with torch.no_grad():
            patches, face = network.features(batch)
        rows.append(torch.cat([patches.mean((2, 3)), face], 1).cpu().numpy())
    return np.concatenate(rows)


def fit_probe(genuine: Floats, forged: Floats, probe: Probe) -> tuple[Floats, float]:
    """Weights and a bias that take a row of features to log-odds."""
    rows = np.concatenate([genuine, forged])
    spread = rows.std(axis=0) + 1e-6
    fit = LogisticRegression(C=probe.strength / rows.shape[1], class_weight="balanced", max_iter=1000)
    fit.fit((rows - rows.mean(axis=0)) / spread, [0] * len(genuine) + [1] * len(forged))
    weights = fit.coef_[0] / spread
    bias = float(fit.intercept_[0] - weights @ rows.mean(axis=0) - probe.caution)
    return weights * probe.steepness, bias * probe.steepness
