"""Fitting the linear probe on a second backbone, by ridge regression.

A labelled file is one row: the mean of its frames, as they are. A pair is one row too, the difference of its two
faces, in which the person and the scene cancel out.
"""

from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import torch
from torch import Tensor

from seamlight.core.progress import Progress
from seamlight.core.storage import staged
from seamlight.datasets.facesets import LabelledFace
from seamlight.datasets.portraits import Portrait
from seamlight.faces.geometry import crop_face
from seamlight.models.linear_probe import LinearProbe
from seamlight.training.batches import Batches
from seamlight.training.mix import Source, in_folder
from seamlight.training.recipes import Recipe, Second

MEASURING = "Measuring faces with the second backbone"
_AT_ONCE = 8


class Rows(NamedTuple):
    features: Tensor
    targets: Tensor
    share: float


def fit_probe(
    probe: LinearProbe, faces: Sequence[LabelledFace], pairs: Sequence[Source], recipe: Recipe, folder: Path
) -> Iterator[Progress]:
    """`pairs` are the sources of the second backbone's mix. What is already in `folder` is not measured again."""
    second = recipe.second
    assert second
    files, forged = _files(faces, second)
    counts = [-(-source.kept // _AT_ONCE) for source in pairs]
    progress = (Progress(MEASURING, done, len(files) + sum(counts)) for done in range(len(files) + sum(counts)))
    crops = (np.stack([crop_face(f.picture, f.region, recipe.pixels, recipe.margin) for f in each]) for each in files)
    by_file = yield from _measured(probe, map(torch.from_numpy, crops), folder / "second-files.pt", progress)
    means, labels = torch.stack([each.mean(0) for each in by_file]), torch.tensor(forged).float()
    rows = [Rows(means - means.mean(0), labels - labels.mean(), 1)]
    for number, (source, part, count) in enumerate(zip(pairs, second.mix, counts, strict=True)):
        own = msgspec.structs.replace(recipe, pairs=_AT_ONCE, seed=recipe.seed + len(recipe.mix) + number)
        batches = (batch["crops"] for batch in map(Batches([source], own), range(count)))
        measured = yield from _measured(probe, batches, folder / f"second-{number}.pt", progress)
        differences = torch.cat([each[_AT_ONCE:] - each[:_AT_ONCE] for each in measured])
        rows.append(Rows(differences, torch.full((len(differences),), part.gap), part.share))
    probe.gains.copy_(torch.tensor([head.second for head in recipe.heads.values()]))
    probe.centre.copy_(means.mean(0))
    probe.weights.copy_(ridge(rows, torch.cat(by_file).std(0) + 1e-6, second.ridge))


def ridge(rows: Sequence[Rows], spread: Tensor, penalty: float) -> Tensor:
    """Minimises Σ share × mean squared error + penalty × the squared weights, of features scaled by `spread`."""
    scale = spread.double() * len(spread) ** 0.5
    gram, moments = penalty * torch.eye(len(spread)).double(), torch.zeros(len(spread)).double()
    for features, targets, share in rows:
        scaled = features.double() / scale
        gram += scaled.T @ scaled * (share / len(scaled))
        moments += scaled.T @ targets.double() * (share / len(scaled))
    weights: Tensor = torch.linalg.solve(gram, moments) / scale
    return weights.float()


def _files(faces: Sequence[LabelledFace], second: Second) -> tuple[list[list[Portrait]], list[bool]]:
    files, forged = [], []
    for kind, folders in ((False, second.genuine), (True, second.forged)):
        for folder in folders:
            by_file: dict[Path, list[Portrait]] = {}
            for face in in_folder(faces, kind, folder):
                by_file.setdefault(face.file.path, []).append(face.portrait)
            for each in by_file.values():
                files.append([each[n] for n in np.unique(np.linspace(0, len(each) - 1, second.frames).astype(int))])
            forged += [kind] * len(by_file)
    return files, forged


def _measured(
    probe: LinearProbe, batches: Iterator[Tensor], path: Path, progress: Iterator[Progress]
) -> Generator[Progress, None, list[Tensor]]:
    if not path.exists():
        parts = []
        for crops in batches:
            yield next(progress)
            with torch.no_grad():
                parts.append(probe.eval().features(crops.to(probe.weights.device)).cpu())
        with staged(path) as draft:
            torch.save(parts, draft)
        return parts
    kept: list[Tensor] = torch.load(path, weights_only=True)
    for _ in kept:
        next(progress)
    return kept
