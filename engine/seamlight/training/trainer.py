"""The one training loop. A method supplies named losses; everything else is here."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from torch import Tensor, nn

from seamlight.core.storage import staged
from seamlight.errors import ModelError
from seamlight.models.batching import cpu_autocast
from seamlight.models.networks import own_state
from seamlight.runtime.concurrency import ahead
from seamlight.training.stopping import EarlyStopping

Batch = Mapping[str, Tensor]
Losses = dict[str, Tensor]

_CHECKPOINT_EVERY = 20
_GPU_FEEDERS = 8


@dataclass(frozen=True)
class Schedule:
    """A short warm-up, a plateau, then a straight line down to zero over the last `decay_share` of the steps."""

    steps: int
    learning_rate: float = 1e-3
    weight_decay: float = 0.01
    decay_share: float = 0.6
    optimiser: Literal["adamw", "adam", "sgd"] = "adamw"
    warm_up: int = 10

    def rate_at(self, step: int) -> float:
        falling = (self.steps - step) / (self.steps * self.decay_share) if self.decay_share else 1
        return self.learning_rate * min((step + 1) / self.warm_up, 1, falling)

    def optimiser_for(self, parameters: list[nn.Parameter]) -> torch.optim.Optimizer:
        match self.optimiser:
            case "adamw":
                return torch.optim.AdamW(parameters, betas=(0.9, 0.98), weight_decay=self.weight_decay, fused=True)
            case "adam":
                return torch.optim.Adam(parameters, weight_decay=self.weight_decay, fused=True)
            case "sgd":
                return torch.optim.SGD(parameters, momentum=0.9, nesterov=True, weight_decay=self.weight_decay)


@dataclass(frozen=True)
class Step:
    done: int
    losses: dict[str, float]


def fit(
    method: nn.Module,
    batch_at: Callable[[int], Batch],
    schedule: Schedule,
    device: torch.device,
    checkpoint: Path,
    stopping: EarlyStopping | None = None,
) -> Iterator[Step]:
    """Trains `method`, which maps a batch to its losses, in place.

    A batch depends on its step alone, so a run resumed from `checkpoint` ends with the same weights. Under
    `accelerate launch`, each process takes batches of its own and their gradients are averaged.
    """
    several = DistributedDataParallelKwargs(find_unused_parameters=True)
    accelerator = Accelerator(cpu=device.type == "cpu", mixed_precision=_precision(device), kwargs_handlers=[several])
    method.to(accelerator.device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    trained = [parameter for parameter in method.parameters() if parameter.requires_grad]
    optimiser, first = schedule.optimiser_for(trained), 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, "cpu", weights_only=True)
        method.load_state_dict(saved["weights"], strict=False)
        optimiser.load_state_dict(saved["optimiser"])
        first = saved["done"]
        if stopping:
            stopping.state = saved["stopping"]
    prepared, optimiser = accelerator.prepare(method, optimiser)
    own = range(accelerator.process_index, schedule.steps * accelerator.num_processes, accelerator.num_processes)
    for step, batch in enumerate(_batches(batch_at, own[first:], 1 if device.type == "cpu" else _GPU_FEEDERS), first):
        if stopping and stopping.exhausted:
            break
        optimiser.param_groups[0]["lr"] = schedule.rate_at(step)
        with cpu_autocast(method):
            losses: Losses = prepared({name: tensor.to(accelerator.device) for name, tensor in batch.items()})
        total = torch.stack(list(losses.values())).sum()
        if not torch.isfinite(total):
            raise ModelError(f"training diverged at step {step}; lower the recipe's learning rate")
        optimiser.zero_grad()
        accelerator.backward(total)
        accelerator.clip_grad_norm_(trained, float("inf") if schedule.optimiser == "sgd" else 1.0)
        optimiser.step()
        last = step + 1 == schedule.steps
        if stopping and ((step + 1) % stopping.every == 0 or last):
            method.eval()
            stopping.note(accelerator.reduce(stopping.accuracy(), "mean").item(), method)  # so that all stop together
            method.train()
        if accelerator.is_main_process and ((step + 1) % _CHECKPOINT_EVERY == 0 or last):
            state = {"weights": own_state(method), "optimiser": optimiser.state_dict(), "done": step + 1}
            with staged(checkpoint) as draft:
                torch.save(state | {"stopping": stopping and stopping.state}, draft)
        yield Step(step + 1, {name: loss.item() for name, loss in losses.items()})
    if stopping:
        method.load_state_dict(stopping.state["weights"], strict=False)
    method.eval()


def _batches(batch_at: Callable[[int], Batch], numbers: range, threads: int) -> Iterator[Batch]:
    """Making a batch takes longer than a GPU's step, so the next ones are made meanwhile."""
    with ThreadPoolExecutor(threads, "batches") as pool:
        yield from ahead(pool, batch_at, numbers, threads)


def _precision(device: torch.device) -> str:
    if device.type == "cuda":
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    return "no"
