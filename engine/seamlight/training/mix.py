"""A recipe's mix, made from the faces at hand: where each training pair comes from, and which head it teaches."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np
import torch

from seamlight.core.progress import OnProgress
from seamlight.datasets.autoencoder import fingerprint, reconstructions
from seamlight.datasets.blends import DECODED
from seamlight.datasets.facesets import LabelledFace
from seamlight.datasets.pairs import BlendedPairs, LabelledPairs, Pool
from seamlight.datasets.portraits import Portrait
from seamlight.errors import SeamlightError
from seamlight.training.recipes import KEPT_PAIRS, Part, Recipe


class Source(NamedTuple):
    pairs: BlendedPairs | LabelledPairs
    share: float
    head: int = 0
    degraded: float = 1.0  # the share of its pairs that may be degraded heavily
    kept: int = KEPT_PAIRS  # how many are made, where only the heads learn
    genuine_treatments: Mapping[str, float] = frozendict()  # done to its genuine faces alone


def plain_mix(genuine: Sequence[Portrait], forged: Sequence[Portrait], recipe: Recipe) -> list[Source]:
    """For a recipe with no mix of its own."""
    labelled = recipe.labelled_share if forged else 0
    sources = [Source(BlendedPairs(Pool(genuine), recipe.blends), 1 - labelled)] if labelled < 1 else []
    return sources + ([Source(LabelledPairs(Pool(genuine), Pool(forged)), labelled)] if labelled else [])


def mix_of(
    faces: Sequence[LabelledFace], recipe: Recipe, device: torch.device, on_progress: OnProgress
) -> list[Source]:
    """A source for each of the recipe's `parts`."""
    chosen = [
        face
        for folder, count in recipe.reconstructions.items()
        for face in islice(cycle(sorted(_pool(faces, False, {folder: 1}).faces, key=fingerprint)), count)
    ]
    decoded, sources = Pool(reconstructions(chosen, device, on_progress) if chosen else []), []
    for part in recipe.parts:
        genuine = decoded if part.blends.keys() & DECODED else _pool(faces, False, part.genuine)
        pairs = (
            BlendedPairs(genuine, part.blends)
            if part.blends
            else LabelledPairs(genuine, _pool(faces, True, part.forged))
        )
        head = recipe.head_names.index(part.head) if isinstance(part, Part) else 0
        sources.append(Source(pairs, part.share, head, part.degraded, part.kept, part.genuine_treatments))
    return sources


def in_folder(faces: Sequence[LabelledFace], forged: bool, folder: str) -> list[LabelledFace]:
    inside = [face for face in faces if (face.file.forged, face.file.group) == (forged, folder)]
    if not inside:
        raise SeamlightError(f"the recipe names {'fake' if forged else 'real'}/{folder}, which has no usable face")
    return inside


def _pool(faces: Sequence[LabelledFace], forged: bool, shares: Mapping[str, float]) -> Pool:
    """Each folder gets its share. Within one, a scene that is there many times counts for less than as many others."""
    members: list[LabelledFace] = []
    weights = []
    for folder, share in shares.items():
        inside = in_folder(faces, forged, folder)
        scenes = [face.file.scene or face.file.path for face in inside]
        counts = Counter(scenes)
        within = np.array([counts[scene] ** -0.5 for scene in scenes])
        members += inside
        weights.append(share * within / within.sum())
    return Pool([face.portrait for face in members], np.concatenate(weights), [face.file.scene for face in members])
