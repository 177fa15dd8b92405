"""Fitting the video head, by ridge regression.

A labelled video is a row, the mean of its frames, and a degraded copy of it is another. A pair of stills is one row
too: the difference of its two faces, in which the person and the scene cancel out.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from seamlight.core.progress import Progress
from seamlight.datasets.examples import as_filmed, as_framed
from seamlight.datasets.facesets import LabelledFace
from seamlight.datasets.labelled import LabelledFile
from seamlight.datasets.portraits import Portrait
from seamlight.errors import SeamlightError
from seamlight.faces.records import NO_MOTION
from seamlight.models.batching import cpu_autocast
from seamlight.models.video_head import VideoHead, proportions, stillness
from seamlight.training.measurements import Job, job_for, measured
from seamlight.training.mix import Source, in_folder
from seamlight.training.recipes import Recipe, Video
from seamlight.training.trainer import Batch

MEASURING = "Measuring faces for the video head"
_MOTION_WEIGHT = 0.5  # of all the measures of motion together, where those of texture have 1
_DEGRADED_EVERY = 3  # frames


class Rows(NamedTuple):
    features: Tensor
    targets: Tensor
    weights: Tensor


def fit_video_head(
    head: VideoHead, faces: Sequence[LabelledFace], pairs: Sequence[Source], recipe: Recipe, folder: Path
) -> Iterator[Progress]:
    """`pairs` are the sources of the head's own mix. What is already in `folder` is not measured again."""
    options = recipe.video
    assert options
    videos = moving_faces(faces, options)
    jobs: dict[str, Job] = {"videos": (len(videos), partial(_of_video, head, list(videos.values()), recipe))}
    for number, source in enumerate(pairs, len(recipe.mix)):
        jobs[f"pairs-{number}"] = job_for(number, source, recipe, partial(_of_pairs, head))
    files, *contrasts = (each["features"] for each in (yield from measured(MEASURING, jobs, folder)))
    weights = torch.outer(torch.tensor([1 - options.degraded, options.degraded]), balanced(list(videos))).flatten()
    centre, labels = weights @ files.flatten(0, 1), torch.tensor([file.forged - 0.5 for file in videos] * 2)
    rows = [Rows(files.flatten(0, 1) - centre, labels, weights)]
    for (genuine, forged), part in zip(contrasts, options.mix, strict=True):
        ones = torch.ones(len(forged))
        rows.append(Rows(forged - genuine, part.gap * ones, part.share * ones / len(ones)))
    texture, motion = (files[0].std(0) + 1e-6).tensor_split([-len(NO_MOTION)])
    spread = torch.cat([texture * len(texture) ** 0.5, motion * (len(motion) / _MOTION_WEIGHT) ** 0.5])
    head.assign(options.scale * ridge(rows, spread, options.ridge), centre, options.bias)
    head.pivot.fill_(options.pivot)
    for index, other in enumerate(recipe.heads.values()):
        head.support[index] = other.video


def ridge(rows: Sequence[Rows], spread: Tensor, penalty: float) -> Tensor:
    """Minimises the weighted squared errors + penalty × the squared coefficients of features divided by `spread`."""
    features, targets, weights = (torch.cat(each).double() for each in zip(*rows, strict=True))
    scaled = features / spread
    gram = (scaled.T * weights) @ scaled + penalty * torch.eye(len(spread))
    solution: Tensor = torch.linalg.solve(gram, scaled.T @ (targets * weights)) / spread
    return solution.float()


def moving_faces(faces: Sequence[LabelledFace], options: Video) -> dict[LabelledFile, list[Portrait]]:
    videos: dict[LabelledFile, list[Portrait]] = {}
    for forged, folders in ((False, options.genuine), (True, options.forged)):
        for folder in folders:
            inside = [face for face in in_folder(faces, forged, folder) if not stillness(_motion([face.portrait]))]
            if not inside:
                raise SeamlightError(f"[video] names {'fake' if forged else 'real'}/{folder}, where no face moves")
            for face in inside:
                videos.setdefault(face.file, []).append(face.portrait)
    return videos


def balanced(files: Sequence[LabelledFile]) -> Tensor:
    """Each class weighs a half. The many files of one origin are much alike, and count for less than as many others."""
    origins = [(file.origin or file.path, file.forged) for file in files]
    counts = Counter(origins)
    weights, forged = torch.tensor([counts[each] ** -0.5 for each in origins]), torch.tensor([f.forged for f in files])
    return weights / torch.where(forged, weights[forged].sum(), weights[~forged].sum()) / 2


def _of_video(head: VideoHead, videos: Sequence[Sequence[Portrait]], recipe: Recipe, number: int) -> Batch:
    frames, size = videos[number], (None, recipe.pixels, recipe.margin)
    seeds = np.random.default_rng([recipe.seed, number]).integers(1 << 30, size=len(frames)).tolist()
    plain = [as_framed(seed, face, *size).crop for seed, face in zip(seeds, frames, strict=True)]
    degraded = [as_filmed(seeds[0], face, *size, recipe.motion).crop for face in frames[::_DEGRADED_EVERY]]
    texture = _texture(head, torch.from_numpy(np.stack(plain + degraded))).tensor_split([len(plain)])
    motion = proportions(_motion(frames)).mean(0)
    return {"features": torch.stack([torch.cat([each.mean(0), motion]) for each in texture])[:, None]}


def _of_pairs(head: VideoHead, batch: Batch) -> Batch:
    texture = _texture(head, batch["crops"])
    return {"features": torch.cat([texture, torch.zeros(len(texture), len(NO_MOTION))], 1).unflatten(0, (2, -1))}


@torch.no_grad()
def _texture(head: VideoHead, crops: Tensor) -> Tensor:
    with cpu_autocast(head):
        return head.eval().texture(crops.to(head.bias.device)).float().cpu()


def _motion(frames: Sequence[Portrait]) -> Tensor:
    return torch.from_numpy(np.stack([face.motion for face in frames]))
