"""Validating a model on a labelled folder in one call, for a front that shows the results and may save them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from seamlight.analysis.results import Failure
from seamlight.core.progress import OnProgress, ignore
from seamlight.core.storage import cache, require_empty_folder, scratch_in, staged
from seamlight.models.card import Validation
from seamlight.models.library import find_model
lazy from seamlight.analysis.analyzer import Analyzer
lazy from seamlight.datasets.labelled import read_labelled
lazy from seamlight.evaluation.plots import write_plots
lazy from seamlight.evaluation.validation import evaluate, set_name


@dataclass(frozen=True)
class Measured:
    table: Sequence[Validation]
    failures: Sequence[Failure]
    files: dict[str, bytes]  # the plots, and the results as JSON

    def save(self, folder: Path) -> None:
        require_empty_folder(folder)
        with staged(folder) as draft:
            draft.mkdir()
            for name, content in self.files.items():
                (draft / name).write_bytes(content)


def measure_folder(model_name: str, labelled: Path, device: str = "auto", on_progress: OnProgress = ignore) -> Measured:
    model, known, name = find_model(model_name), read_labelled(labelled, "test"), set_name(labelled)
    with Analyzer(model, device, on_progress) as analyzer:
        evaluation = evaluate(analyzer, known, on_progress)
    with scratch_in(cache()) as scratch:
        write_plots(evaluation, model, scratch / "plots", on_progress, device)
        files = {path.name: path.read_bytes() for path in (scratch / "plots").iterdir()}
    files["results.json"] = json.dumps({"model": model.sha256, **evaluation.as_json(name)}).encode()
    return Measured(evaluation.table(name), evaluation.failures, files)
