"""seamlight evaluate"""

import json
import sys
from argparse import Namespace
from dataclasses import replace

from seamlight.analysis.analyzer import Analyzer
from seamlight.core.storage import require_empty_folder, require_new_file
from seamlight.datasets.labelled import read_labelled
from seamlight.evaluation.validation import Evaluation, evaluate, set_name
from seamlight.models.file import Model, write_model
from seamlight.models.library import find_model
from seamlight.reports import wording
from seamlight_app.cli.main import DONE, FAILED
from seamlight_app.cli.terminal import ProgressDisplay, plain, print_table
lazy from seamlight.evaluation.plots import write_plots


def run(arguments: Namespace) -> int:
    model, files = find_model(arguments.model), read_labelled(arguments.labelled, arguments.split or "test")
    name = plain(set_name(arguments.labelled))
    if arguments.out:
        require_new_file(arguments.out)
    if arguments.plots:
        require_empty_folder(arguments.plots)
    with ProgressDisplay() as display:
        with Analyzer(model, arguments.device, display) as analyzer:
            evaluation = evaluate(analyzer, files, display)
        if arguments.plots:
            write_plots(evaluation, model, arguments.plots, display, arguments.device)
    if arguments.json:
        print(json.dumps({"model": model.sha256, **evaluation.as_json(name)}))
    else:
        _print(evaluation, name)
    if arguments.out:
        _write_copy(arguments, model, evaluation, name)
    return FAILED if evaluation.failures else DONE


def _print(evaluation: Evaluation, name: str) -> None:
    print_table(wording.VALIDATION_COLUMNS, map(wording.validation_row, evaluation.table(name)))
    print(f"\n{wording.VALIDATION_NOTE}")
    for failure in evaluation.failures:
        print(plain(f"Error: {failure.path}: {failure.message}"))


def _write_copy(arguments: Namespace, model: Model, evaluation: Evaluation, name: str) -> None:
    if arguments.set_thresholds:
        # Error counts belong to their thresholds, and these files cannot vouch for thresholds set on them.
        limits = evaluation.fitted_thresholds(name).succeeding(model.card.thresholds)
        card = replace(model.card, thresholds=limits, validation=())
        done = f"thresholds {card.thresholds.lower:.3f} and {card.thresholds.upper:.3f}. Validate it on other files"
    else:
        methods = evaluation.by_method()
        parts = (
            {f"{name}: {method}": part for method, part in methods.items()} if len(methods) > 1 else {name: evaluation}
        )
        results = tuple(part.summary(title) for title, part in parts.items())
        card, done = replace(model.card, validation=model.card.validation + results), "these results in its card"
    write_model(arguments.out, replace(card, name=arguments.out.stem), model.tensors())
    print(f"Wrote {plain(arguments.out)} with {done}.", file=sys.stderr)
