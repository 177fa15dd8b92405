"""The wizard's steps, as its child process runs them. The faces that one step finds are there for the next."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from seamlight.lab.adaptation.plan import Adaptation, Census, Plan
from seamlight.progress import OnProgress

if TYPE_CHECKING:
    from seamlight.lab.adaptation.intake import Stockroom


def take_stock(folder: Path, on_progress: OnProgress) -> Census:
    return _stocks().of_folder(folder, on_progress).census


def estimate(plan: Plan, on_progress: OnProgress) -> tuple[float, float]:
    from seamlight.lab.adaptation import job

    return job.estimate(plan, on_progress, _stocks())


def adapt(plan: Plan, out: Path, on_progress: OnProgress) -> Adaptation:
    from seamlight.lab.adaptation import job

    return job.adapt(plan, out, on_progress, _stocks())


@cache
def _stocks() -> "Stockroom":
    from seamlight.lab.adaptation.intake import Stockroom

    return Stockroom()
