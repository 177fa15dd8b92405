"""The wizard's steps, as its child process runs them. The faces that one step finds are there for the next."""

from functools import cache
from pathlib import Path

from seamlight.adaptation.plan import Adaptation, Census, Estimate, Plan
from seamlight.core.progress import OnProgress
lazy from seamlight.adaptation import job
lazy from seamlight.adaptation.intake import FaceCache


def count_faces(folder: Path, on_progress: OnProgress) -> Census:
    return _face_cache().of_folder(folder, on_progress).census


def estimate(plan: Plan, on_progress: OnProgress) -> Estimate:
    return job.estimate(plan, on_progress, _face_cache())


def adapt(plan: Plan, out: Path, on_progress: OnProgress) -> Adaptation:
    return job.adapt(plan, out, on_progress, _face_cache())


@cache
def _face_cache() -> FaceCache:
    return FaceCache()
