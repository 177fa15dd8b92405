"""The one training loop. A method supplies named losses; everything else is here."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from seamlight.errors import ModelError
from seamlight.models.networks import own_state
from seamlight.storage import staged

Batch = Mapping[str, Tensor]
Losses = dict[str, Tensor]

_CHECKPOINT_EVERY = 20


@dataclass(frozen=True)
class Schedule:
    """AdamW: a short warm-up, a plateau, then a straight line down to zero."""

    steps: int
    learning_rate: float = 1e-3
    weight_decay: float = 0.01
    warm_up: int = 10
    decay_share: float = 0.6

    def rate_at(self, step: int) -> float:
        return self.learning_rate * min(
            (step + 1) / self.warm_up, 1, (self.steps - step) / (self.steps * self.decay_share)
        )


@dataclass(frozen=True)
class Step:
    done: int
    losses: dict[str, float]


def fit(
    method: nn.Module, batch_at: Callable[[int], Batch], schedule: Schedule, device: torch.device, checkpoint: Path
) -> Iterator[Step]:
    """Trains `method`, which maps a batch to its losses, in place.

    A batch depends on its step alone, so a run resumed from `checkpoint` ends with the same weights.
    """
    method.to(device).train()
    trained = [parameter for parameter in method.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(trained, betas=(0.9, 0.98), weight_decay=schedule.weight_decay)
    first = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, device, weights_only=True)
        method.load_state_dict(saved["weights"], strict=False)
        optimiser.load_state_dict(saved["optimiser"])
        first = saved["done"]
    for step in range(first, schedule.steps):
        optimiser.param_groups[0]["lr"] = schedule.rate_at(step)
        with torch.autocast(device.type, torch.bfloat16, enabled=_has_fast_bf16(device)):
            losses: Losses = method({name: tensor.to(device) for name, tensor in batch_at(step).items()})
        optimiser.zero_grad()
        torch.stack(list(losses.values())).sum().backward()
        if not torch.isfinite(nn.utils.clip_grad_norm_(trained, 1.0)):
            raise ModelError(f"training diverged at step {step}; lower the recipe's learning rate")
        optimiser.step()
        if (step + 1) % _CHECKPOINT_EVERY == 0:
            with staged(checkpoint) as draft:
                torch.save({"weights": own_state(method), "optimiser": optimiser.state_dict(), "done": step + 1}, draft)
        yield Step(step + 1, {name: loss.item() for name, loss in losses.items()})
    method.eval()


def _has_fast_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())
