"""From a labelled set and a recipe to a model file."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import torch
from accelerate import PartialState

from seamlight.analysis.thresholds import thresholds_from
from seamlight.core.log_odds import to_score
from seamlight.core.progress import OnProgress, ignore
from seamlight.core.storage import cache, require_new_file, saved_work, sha256_of
from seamlight.datasets.facesets import LabelledFace
from seamlight.datasets.labelled import LabelledFile
from seamlight.datasets.portraits import Portrait
from seamlight.errors import SeamlightError
from seamlight.models.backbones import BACKBONES, backbone_file
from seamlight.models.card import Backbone, ModelCard, Thresholds, TrainingSet
from seamlight.models.detector import Detector
from seamlight.models.file import Model, read_model
from seamlight.models.library import find_model
from seamlight.models.low_rank_vit import LowRankVit
from seamlight.models.networks import build_network, save_network, torch_device
from seamlight.training.mix import mix_of
from seamlight.training.probing import take_adapters
from seamlight.training.recipes import Recipe
from seamlight.training.ridge import fit_video_head
from seamlight.training.tuning import TrainingFaces, tune

_FEWEST_FILES = 4
_MOST_HELD_OUT = 100


def train(
    faces: Sequence[LabelledFace],
    recipe: Recipe,
    out: Path,
    device: str = "auto",
    on_progress: OnProgress = ignore,
    target: Sequence[Portrait] = (),
) -> Model:
    """`target` holds the unlabelled faces for DomainForensics. Stopped part-way, the same call carries on."""
    require_new_file(out)
    if recipe.method == "domainforensics" and recipe.adaptation.alignment != "none" and not target:
        raise SeamlightError('DomainForensics needs a target with usable faces; for none, set alignment = "none"')
    held_files = set(held_out_files(faces, recipe))
    held_out = [face for face in faces if face.file in held_files]
    faces = [face for face in faces if face.file not in held_files]
    mix = mix_of(faces, recipe, torch_device(device), on_progress)
    data = replace(training_faces(faces, target), mix=mix[: len(recipe.mix)], held_out=training_faces(held_out))
    backbone, weights = _backbone(recipe, on_progress)
    crop, donor = recipe.crop(), find_model(recipe.adapters) if recipe.adapters else None
    checkpoints = checkpoints_for(data, recipe, donor.sha256 if donor else backbone.sha256)
    torch.manual_seed(recipe.seed)
    second = [backbone_file(BACKBONES[recipe.video.backbone], on_progress)] if recipe.video else []
    network = build_network(recipe.network(), backbone, crop, weights, *second)
    if donor and isinstance(network, LowRankVit):
        take_adapters(network, recipe, donor, backbone.sha256)
    processes = PartialState(cpu=torch_device(device).type == "cpu")  # several under `accelerate launch`
    with saved_work(checkpoints, on_progress) if processes.is_main_process else nullcontext():
        for progress in tune(network, data, recipe, device, checkpoints):
            on_progress(progress)
        if network.video_head:
            for progress in fit_video_head(network.video_head, faces, mix[len(recipe.mix) :], recipe, checkpoints):
                on_progress(progress)
        if processes.is_main_process:
            limits = _provisional_thresholds(network, [face for face in held_out if not face.file.forged], recipe)
            save_network(out, network, _card(out.stem, recipe, backbone, limits, faces, len(target)))
        processes.wait_for_everyone()
    return read_model(out)


def held_out_files(faces: Sequence[LabelledFace], recipe: Recipe) -> list[LabelledFile]:
    """The tenth of the genuine files that training never sees. Early stopping needs a tenth of the forged ones too."""
    genuine, forged = (list(dict.fromkeys(f.file for f in faces if f.file.forged == kind)) for kind in (False, True))
    if (count := len(genuine)) < _FEWEST_FILES:
        raise SeamlightError(f"training needs usable faces in {_FEWEST_FILES} genuine files or more, not {count}")
    rng = np.random.default_rng(recipe.seed)
    return [
        files[index]
        for files in (genuine, forged if recipe.compression.patience and len(forged) >= _FEWEST_FILES else [])
        for index in rng.permutation(len(files))[: min(_MOST_HELD_OUT, max(1, len(files) // 10))]
    ]


def training_faces(faces: Sequence[LabelledFace], target: Sequence[Portrait] = ()) -> TrainingFaces:
    genuine, forged = ([face.portrait for face in faces if face.file.forged == wanted] for wanted in (False, True))
    return TrainingFaces(genuine, forged, target)


def checkpoints_for(data: TrainingFaces, recipe: Recipe, start: str) -> Path:
    """`start` is the hash of the weights that the run begins from. What comes after the long stage is left out."""
    after: dict[str, object] = {
        "keep": None,
        "unfamiliar": None,
        "heads": recipe.head_names,
        "terms": None,
        "card": None,
    }
    if video := recipe.video:
        pairs = [msgspec.structs.replace(part, share=1, gap=1) for part in video.mix]
        after["video"] = video.genuine, video.forged, video.backbone, video.blocks, pairs
    long_stage = msgspec.structs.asdict(recipe) | after
    key = hashlib.sha256(msgspec.json.encode([start, long_stage]))
    for faces in (data.genuine, data.forged, data.target):
        key.update(b"".join(face.landmarks.tobytes() for face in faces) + b"|")
    return cache("training") / key.hexdigest()[:32]


def _card(
    name: str, recipe: Recipe, backbone: Backbone, limits: Thresholds, faces: Sequence[LabelledFace], targets: int
) -> ModelCard:
    used = Counter((face.file.forged, face.file.group) for face in faces)
    sets = [
        TrainingSet(f"{'forged' if forged else 'genuine'}: {group}", count, recipe.terms.get(group, "not stated"))
        for (forged, group), count in sorted(used.items())
    ]
    return ModelCard(
        name=name,
        description=recipe.card.description,
        terms=recipe.card.licence,
        blind_spots=recipe.card.blind_spots,
        architecture=recipe.network(),
        backbone=backbone,
        crop=recipe.crop(),
        thresholds=limits,
        training_sets=(*sets, TrainingSet("unlabelled target", targets, "not stated")) if targets else tuple(sets),
        recipe=msgspec.to_builtins(recipe),
        seed=recipe.seed,
        self_contained=bool(recipe.weights) or recipe.architecture != "low_rank_vit",
    )


def _backbone(recipe: Recipe, on_progress: OnProgress) -> tuple[Backbone, Path]:
    if not recipe.weights:
        return BACKBONES[recipe.backbone], backbone_file(BACKBONES[recipe.backbone], on_progress)
    path = Path(recipe.weights)
    return Backbone(recipe.backbone, "", path.name, sha256_of(path), path.stat().st_size), path


def _provisional_thresholds(network: Detector, held_out: Sequence[LabelledFace], recipe: Recipe) -> Thresholds:
    batches = training_faces(held_out).batches(recipe)
    steps = range(1 + min(len(held_out), _MOST_HELD_OUT) // recipe.pairs)
    with torch.inference_mode():
        log_odds = torch.cat([network(batches(step)["crops"].to(network.device)).view(2, -1) for step in steps], 1)
    genuine, forged = ([to_score(value) for value in row] for row in log_odds.tolist())
    basis = f"{len(genuine)} crops of held-out genuine training faces, and blends of them"
    return thresholds_from(genuine, forged, basis, validated=False)
