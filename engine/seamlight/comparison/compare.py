"""The library's front door for comparing a questioned file with a reference."""

from contextlib import closing
from functools import partial
from pathlib import Path

from seamlight.comparison.records import Comparison
from seamlight.core.progress import OnProgress, ignore
from seamlight.media.facts import Part
from seamlight.runtime.worker import Worker
lazy from seamlight.comparison.examination import examine


def compare(
    questioned: Path | str | Part,
    reference: Path | str | Part,
    on_progress: OnProgress = ignore,
    worker: Worker | None = None,
) -> Comparison:
    """A path stands for the file's first part. Raises `MediaError`, which names the file, if one cannot be read."""
    parts = [each if isinstance(each, Part) else Part(Path(each)) for each in (questioned, reference)]
    ours, theirs = (Part(part.path.absolute(), part.number) for part in parts)
    with closing(Worker()) as own:  # it starts only if it is used
        return (worker or own).watch(partial(_examine, ours, theirs), on_progress)


def _examine(questioned: Part, reference: Part, on_progress: OnProgress) -> Comparison:
    """Runs in the worker, so that only the worker loads the decoders and the face finder."""
    return examine(questioned, reference, on_progress)
