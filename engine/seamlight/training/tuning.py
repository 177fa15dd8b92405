"""Running a recipe's method on a network: the part that training and adaptation share."""

import math
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import msgspec
import torch
from torch import nn

from seamlight.core.progress import Progress
from seamlight.datasets.portraits import Portrait
from seamlight.errors import ModelError
from seamlight.models.batching import cpu_autocast, out_of_memory
from seamlight.models.detector import Detector
from seamlight.models.low_rank_vit import LowRankVit
from seamlight.models.networks import own_state, placed, torch_device
from seamlight.training.batches import Batches
from seamlight.training.methods.difld import Difld
from seamlight.training.methods.domainforensics import Backward, Discriminator, Forward
from seamlight.training.methods.paired import Paired
from seamlight.training.methods.wise_ft import wise_ft
from seamlight.training.mix import Source, plain_mix
from seamlight.training.probing import MeasuredPairs
from seamlight.training.recipes import Recipe
from seamlight.training.stopping import EarlyStopping
from seamlight.training.trainer import Batch, Schedule, fit

TRAINING, FORWARD, BACKWARD = "Training", "Forward adaptation", "Backward adaptation"
_SETTLING_STEPS = 24
_NOVELTY_CROPS = 1024
_VALIDATIONS_PER_EPOCH = 10
_MOST_VALIDATED = 64  # batches


@dataclass(frozen=True)
class TrainingFaces:
    genuine: Sequence[Portrait]
    forged: Sequence[Portrait] = ()
    target: Sequence[Portrait] = ()  # of unknown origin
    mix: Sequence[Source] = ()  # the recipe's own, if it has one
    held_out: TrainingFaces | None = None

    @property
    def faces(self) -> list[Portrait]:
        return [*self.genuine, *self.forged]

    def sources(self, recipe: Recipe) -> Sequence[Source]:
        return self.mix or plain_mix(self.genuine, self.forged, recipe)

    def batches(self, recipe: Recipe) -> Batches:
        return Batches(self.sources(recipe), recipe, self.target)


def tune(network: Detector, data: TrainingFaces, recipe: Recipe, device: str, checkpoints: Path) -> Iterator[Progress]:
    """Changes the network in place. With the same folder of checkpoints, a second call carries on from the first."""
    torch.manual_seed(recipe.seed)
    width = placed(network, device).outline(recipe.pixels).embedding.shape[1]
    steps, backward_steps = steps_of(recipe, data)
    schedule = Schedule(steps, recipe.learning_rate, recipe.weight_decay, recipe.decay_share, recipe.optimiser)

    def run(
        stage: str,
        method: nn.Module,
        schedule: Schedule,
        batches: Callable[[int], Batch],
        stopping: EarlyStopping | None = None,
    ) -> Iterator[Progress]:
        try:
            for step in fit(method, batches, schedule, torch_device(device), checkpoints / f"{stage}.pt", stopping):
                yield Progress(stage, step.done, schedule.steps, step.losses)
        except RuntimeError as error:
            if not out_of_memory(error):
                raise
            # A smaller batch would be another recipe, so it is the user's choice.
            raise ModelError("the GPU ran out of memory: free some, or lower the recipe's pairs") from error

    batches, options = data.batches(recipe), recipe.adaptation
    if isinstance(network, LowRankVit) and not network.fixed_statistics:
        network.novelty.forget()  # it describes features that are about to move
    if recipe.method == "difld":
        losses = recipe.compression
        method = Difld(network, width, losses.high_frequency, losses.distribution, losses.stages)
        yield from run(TRAINING, method, schedule, batches, _stopping(method, data, recipe))
    elif recipe.method == "blends" and isinstance(network, LowRankVit):
        if recipe.adapters:
            measured = MeasuredPairs(data.sources(recipe), recipe)
            yield from measured.measure(network, checkpoints)
            yield from run(TRAINING, Paired(network), schedule, measured)
            faces = measured.faces()
        else:
            published = deepcopy(own_state(network.vit))
            yield from run(TRAINING, Paired(network, recipe.patch_dropout), schedule, batches)
            with cpu_autocast(network):
                wise_ft(network, published, recipe.keep, (batches(step)["crops"] for step in range(_SETTLING_STEPS)))
            enough = range(math.ceil(_NOVELTY_CROPS / (2 * recipe.pairs)))
            faces = (network.read(batches(step)["crops"].to(network.device))[1] for step in enough)
        if recipe.unfamiliar:
            with torch.no_grad(), cpu_autocast(network):
                network.fit_novelty(torch.cat([each.float() for each in faces]), recipe.unfamiliar)
        for index, head in enumerate(recipe.heads.values()):
            network.calibrate(index, head.scale, head.bias, head.patches)
    elif not data.target:
        yield from run(TRAINING, Forward(network, Discriminator(width), "none", 0), schedule, batches)
    else:
        discriminator = Discriminator(width, options.discriminator_gain)
        yield from run(FORWARD, Forward(network, discriminator, options.alignment, options.weight), schedule, batches)
        if options.backward != "none":
            pairs = options.backward_pairs or recipe.pairs
            temperature = options.temperature if options.backward == "distillation" else None
            epoch = _epoch(data.target, pairs)
            yield from run(
                BACKWARD,
                Backward(network, discriminator, options.backward_weight, temperature, epoch, options.rehearsal),
                replace(schedule, steps=backward_steps, learning_rate=options.backward_learning_rate),
                data.batches(msgspec.structs.replace(recipe, pairs=pairs, seed=recipe.seed ^ 1)),
            )


def steps_of(recipe: Recipe, data: TrainingFaces) -> tuple[int, int]:
    """Of the first stage, and of the backward stage if there is one."""
    options = recipe.adaptation
    first = recipe.epochs * _epoch(data.faces, recipe.pairs)
    backward = options.backward_epochs * _epoch(data.target, options.backward_pairs or recipe.pairs)
    return first or recipe.steps, backward or options.backward_steps


def _stopping(method: Difld, data: TrainingFaces, recipe: Recipe) -> EarlyStopping | None:
    if not recipe.compression.patience or not data.held_out:
        return None
    held, steps = data.held_out.batches(recipe), range(min(_epoch(data.held_out.faces, recipe.pairs), _MOST_VALIDATED))
    batches = [{name: batch[name] for name in ("compressed", "labels")} for batch in map(held, steps)]
    every = math.ceil(_epoch(data.faces, recipe.pairs) / _VALIDATIONS_PER_EPOCH)
    return EarlyStopping(partial(method.accuracy, batches), every, recipe.compression.patience)


def _epoch(faces: Sequence[Portrait], pairs: int) -> int:
    return math.ceil(len(faces) / (2 * pairs))
