"""Passing training faces through a backbone that does not learn: once, with the result kept."""

from collections.abc import Callable, Generator, Mapping
from pathlib import Path

import msgspec
import torch

from seamlight.core.progress import Progress
from seamlight.core.storage import staged
from seamlight.training.batches import Batches
from seamlight.training.mix import Source
from seamlight.training.recipes import Recipe
from seamlight.training.trainer import Batch

_PAIRS_AT_ONCE = 8

Job = tuple[int, Callable[[int], Batch]]  # a number of steps, and what measures one: tensors of 2 × pairs × …


def job_for(number: int, source: Source, recipe: Recipe, measure: Callable[[Batch], Batch]) -> Job:
    """The pairs that are kept of one of the recipe's `parts`."""
    batches = Batches([source], msgspec.structs.replace(recipe, pairs=_PAIRS_AT_ONCE, seed=recipe.seed + number))
    return -(-source.kept // _PAIRS_AT_ONCE), lambda step: measure(batches(step))


def measured(stage: str, jobs: Mapping[str, Job], folder: Path) -> Generator[Progress, None, list[Batch]]:
    """Each job's steps, joined. A job whose name is already in `folder` is not measured again."""
    results, done, total = [], 0, sum(steps for steps, _ in jobs.values())
    for name, (steps, measure) in jobs.items():
        if not (path := folder / f"{name}.pt").exists():
            parts = []
            for step in range(steps):
                yield Progress(stage, done + step, total)
                parts.append(measure(step))
            with staged(path) as draft:
                torch.save({key: torch.cat([part[key] for part in parts], 1) for key in parts[0]}, draft)
        results.append(torch.load(path, mmap=True, weights_only=True))
        done += steps
    return results
