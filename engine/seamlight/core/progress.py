"""How a long job reports, and how it is stopped."""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Progress:
    stage: str
    done: int = 0
    total: int = 0  # 0 while unknown
    curves: dict[str, float] = field(default_factory=dict)  # while learning: the newest point of each


# Called often. Raise `Cancelled` from it to stop the job.
OnProgress = Callable[[Progress], None]


def ignore(progress: Progress) -> None:
    """For callers that do not watch."""


def reported_as(progress: Progress, on_progress: OnProgress) -> OnProgress:
    """For one step of a larger job: the watcher hears only of the job, but can still cancel inside the step."""
    on_progress(progress)
    return lambda _: on_progress(progress)
