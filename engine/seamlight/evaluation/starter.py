"""Building a detector that ships: training it, setting its thresholds and validating it, each on files of its own."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from seamlight.analysis.analyzer import Analyzer
from seamlight.analysis.thresholds import MISS_RATE
from seamlight.core.progress import OnProgress, ignore
from seamlight.datasets import starter_data
from seamlight.datasets.facesets import collect_faces
from seamlight.errors import SeamlightError
from seamlight.evaluation import known_answer
from seamlight.evaluation.validation import Evaluation, evaluate
from seamlight.models.card import VIDEO, Thresholds, Validation
from seamlight.models.file import Model, write_model
from seamlight.models.library import STARTER, installed
from seamlight.training.job import train
from seamlight.training.recipes import read_recipe

_KINDS = {
    "swap": "face swaps",
    "lip-sync": "lip-sync",
    "animated": "animated photographs",
    "generated": "generated faces",
}
_HEADS = {
    "swap": ("swap",),
    "lip-sync": ("lip-sync", VIDEO),
    "animated": ("generated", VIDEO),
    "generated": ("generated", "portrait", VIDEO),
}


def build(data: Path, name: str, on_progress: OnProgress = ignore) -> Model:
    """Replaces the shipped file. A recipe learns from the folders whose terms it states."""
    recipe = read_recipe(name)
    files = [file for file in starter_data.training_files(data) if file.group in recipe.terms]
    faces, failures = collect_faces(files, recipe.frames_per_video, on_progress)
    if failures:
        raise SeamlightError(f"{failures[0].path}: {failures[0].message}")
    with tempfile.TemporaryDirectory() as scratch:
        trained = train(faces, recipe, Path(scratch, f"{name}.safetensors"), on_progress=on_progress)
        return release(trained, data, Path(scratch), on_progress)


def release(trained: Model, data: Path, scratch: Path, on_progress: OnProgress = ignore) -> Model:
    with Analyzer(trained, on_progress=on_progress) as analyzer:
        chosen = evaluate(analyzer, starter_data.choosing_files(data, scratch), on_progress)
    limits = chosen.fitted_thresholds("current tools, FaceForensics++, DFDC, FairFace and assorted genuine clips")
    model = write_model(scratch / "calibrated", replace(trained.card, thresholds=limits), trained.tensors())
    with Analyzer(model, on_progress=on_progress) as analyzer:
        videos, stills = (
            evaluate(analyzer, starter_data.current(data, medium, "test"), on_progress)
            for medium in ("videos", "stills")
        )
        results = (*_current_tools(videos, stills), *_other_sets(analyzer, data, on_progress))
        if model.card.name == STARTER:
            known_answer.ANSWERS.write_text(json.dumps(known_answer.measure(analyzer)) + "\n")
    card = replace(model.card, thresholds=_with_kinds(limits, (videos, stills)), validation=results)
    installed()[card.name].unlink(missing_ok=True)
    return write_model(installed()[card.name], card, model.tensors())


def _current_tools(videos: Evaluation, stills: Evaluation) -> Iterator[Validation]:
    yield videos.summary("Videos by current tools")
    for medium, evaluation in (("Videos", videos), ("Stills", stills)):
        for kind, part in evaluation.by_method().items():
            yield part.summary(f"{medium} by current tools, {_KINDS[kind]}")


def _other_sets(analyzer: Analyzer, data: Path, on_progress: OnProgress) -> Iterator[Validation]:
    faces = evaluate(analyzer, starter_data.research(data, "ffpp-faces", "test"), on_progress)
    for method, part in faces.by_method().items():
        yield part.summary(f"FaceForensics++ stills, {method}")
    for name, files in (
        ("DFDC stills", starter_data.research(data, "dfdc-faces", "test")),
        ("FaceForensics++ videos, heavily compressed", starter_data.compressed_videos(data, "test")),
        ("SDFVD videos, a commercial swap tool", starter_data.commercial_swaps(data, "test")),
        ("Genuine photographs, FairFace", starter_data.people(data, "test")),
    ):
        yield evaluate(analyzer, files, on_progress).summary(name)


def _with_kinds(limits: Thresholds, evaluations: Sequence[Evaluation]) -> Thresholds:
    """Which kinds of forgery it often misses, and how often it names a flagged one's kind rightly."""
    cleared = {
        _KINDS[kind]: None
        for evaluation in evaluations
        for kind, part in evaluation.by_method().items()
        if (tally := part.tally(forged=True)).no_indication > MISS_RATE * tally.scored
        or tally.flagged < tally.scored / 2
    }
    named = [
        trial.analysis.verdict.most_like in _HEADS[trial.file.group]
        for evaluation in evaluations
        for trial in evaluation.trials
        if trial.file.forged and trial.analysis.verdict.most_like
    ]
    return replace(limits, often_cleared=tuple(cleared), kinds_named=(sum(named), len(named)) if named else None)
