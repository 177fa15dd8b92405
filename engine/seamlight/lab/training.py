"""From a labelled set and a recipe to a model file."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import torch

from seamlight.analysis.results import to_score
from seamlight.errors import SeamlightError
from seamlight.lab.batches import Batches
from seamlight.lab.facesets import LabelledFace
from seamlight.lab.labelled import LabelledFile
from seamlight.lab.probes import add_probes
from seamlight.lab.recipes import Recipe
from seamlight.lab.thresholds import thresholds_from
from seamlight.learning.paired import Paired
from seamlight.learning.retreat import retreat
from seamlight.learning.trainer import Schedule, fit
from seamlight.models.backbones import BACKBONES, backbone_file
from seamlight.models.card import Architecture, Crop, ModelCard, Thresholds, TrainingSet
from seamlight.models.file import Model, refuse_to_overwrite
from seamlight.models.low_rank_vit import LowRankVit
from seamlight.models.networks import build_network, own_state, save_network, torch_device
from seamlight.progress import OnProgress, Progress, ignore
from seamlight.storage import cache

_FEWEST_FILES = 4
_MOST_HELD_OUT = 100
_SETTLING_STEPS = 12


def train(
    faces: Sequence[LabelledFace], recipe: Recipe, out: Path, device: str = "auto", on_progress: OnProgress = ignore
) -> Model:
    """Stopped part-way, the same call carries on from its last checkpoint."""
    refuse_to_overwrite(out)
    held_files = set(held_out_files(faces, recipe))
    held_out = [face for face in faces if face.file in held_files]
    faces = [face for face in faces if face.file not in held_files]
    network, checkpoint = _train_network(faces, recipe, device, on_progress)
    probes = add_probes(network, faces, recipe, on_progress)
    used = Counter((face.file.forged, face.file.group) for face in faces)
    card = ModelCard(
        name=out.stem,
        description="Trained with `seamlight train`.",
        architecture=replace(_architecture(recipe), probes=probes),
        backbone=BACKBONES[recipe.backbone],
        crop=Crop(recipe.pixels, recipe.margin),
        thresholds=_provisional_thresholds(network, held_out, recipe),
        training_sets=tuple(
            TrainingSet(f"{'forged' if forged else 'genuine'}: {group}", count, recipe.terms.get(group, "not stated"))
            for (forged, group), count in sorted(used.items())
        ),
        recipe=msgspec.to_builtins(recipe),
        seed=recipe.seed,
    )
    model = save_network(out, network, card)
    checkpoint.unlink(missing_ok=True)
    return model


def _train_network(
    faces: Sequence[LabelledFace], recipe: Recipe, device: str, on_progress: OnProgress
) -> tuple[LowRankVit, Path]:
    """The long stage. Gives the network and its checkpoint."""
    taught = [face for face in faces if face.file.group not in recipe.probes_only]
    backbone, crop = BACKBONES[recipe.backbone], Crop(recipe.pixels, recipe.margin)
    torch.manual_seed(recipe.seed)
    network = build_network(_architecture(recipe), backbone, crop, backbone_file(backbone, on_progress))
    checkpoint = _checkpoint_for(taught, recipe)
    schedule = Schedule(recipe.steps, recipe.learning_rate)
    batches, published = _batches(taught, recipe), deepcopy(own_state(network.vit))
    for step in fit(Paired(network), batches, schedule, torch_device(device), checkpoint):
        on_progress(Progress(f"Training (loss {step.losses['face']:.2f})", step.done, recipe.steps))
    if recipe.keep < 1:
        retreat(network, published, recipe.keep, (batches(step)["crops"] for step in range(_SETTLING_STEPS)))
    return network, checkpoint


def held_out_files(faces: Sequence[LabelledFace], recipe: Recipe) -> list[LabelledFile]:
    """The tenth of the genuine files that training never sees."""
    genuine = (face.file for face in faces if not face.file.forged and face.file.group not in recipe.probes_only)
    files = list(dict.fromkeys(genuine))
    if len(files) < _FEWEST_FILES:
        raise SeamlightError(f"training needs usable faces in {_FEWEST_FILES} genuine files or more, not {len(files)}")
    order = np.random.default_rng(recipe.seed).permutation(len(files))
    return [files[index] for index in order[: min(_MOST_HELD_OUT, max(1, len(files) // 10))]]


def _architecture(recipe: Recipe) -> Architecture:
    return Architecture(depth=recipe.depth, frozen=recipe.frozen, patch_depth=recipe.patch_depth, rank=recipe.rank)


def _batches(faces: Sequence[LabelledFace], recipe: Recipe) -> Batches:
    genuine, forged = ([face.portrait for face in faces if face.file.forged == wanted] for wanted in (False, True))
    return Batches(genuine, forged, recipe)


def _checkpoint_for(faces: Sequence[LabelledFace], recipe: Recipe) -> Path:
    key = hashlib.sha256(msgspec.json.encode(msgspec.structs.replace(recipe, keep=1.0, probes={}, terms={})))
    for face in faces:
        key.update(face.portrait.landmarks.tobytes() + bytes([face.file.forged]))
    return cache() / "training" / f"{key.hexdigest()[:32]}.pt"


def _provisional_thresholds(network: LowRankVit, held_out: Sequence[LabelledFace], recipe: Recipe) -> Thresholds:
    batches, device = _batches(held_out, recipe), network.face_head.weight.device
    steps = range(1 + min(len(held_out), _MOST_HELD_OUT) // recipe.pairs)
    with torch.inference_mode():
        log_odds = torch.cat([network(batches(step)["crops"].to(device)).view(2, -1) for step in steps], 1)
    genuine, forged = ([to_score(value) for value in row] for row in log_odds.tolist())
    basis = f"{len(genuine)} crops of held-out genuine training faces, and blends of them"
    return thresholds_from(genuine, forged, basis, validated=False)
