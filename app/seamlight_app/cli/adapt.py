"""seamlight adapt"""

import json
import sys
from argparse import Namespace

from seamlight.adaptation.plan import Plan
from seamlight.cases.case import Case
from seamlight.cases.items import known_origins
from seamlight.core.storage import require_new_file
from seamlight.models.library import find_model
from seamlight.reports import wording
from seamlight_app.cli.main import DONE, FAILED
from seamlight_app.cli.terminal import ProgressDisplay, plain, print_table
lazy from seamlight.adaptation.job import adapt


def run(arguments: Namespace) -> int:
    parent = find_model(arguments.model)
    require_new_file(arguments.out)
    options = {name: getattr(arguments, name) for name in ("genuine", "source", "thorough", "recipe", "device")}
    if arguments.case:
        with Case(arguments.case, "read") as case:
            options["labels"] = known_origins(case.items())
    with ProgressDisplay() as display:
        result = adapt(Plan(arguments.folder, parent, **options), arguments.out, display)
    for failure in result.unreadable:
        print(plain(f"{failure.path}: {failure.message}"), file=sys.stderr)
    if arguments.json:
        print(json.dumps(result.as_json()))
    else:
        print(wording.census(result.census), end="\n\n")
        if result.checks:
            print_table(("Check", "Result", "Finding"), map(wording.check_row, result.checks))
        if result.model:
            print(f"\nWrote {plain(result.model.path)}. {wording.thresholds(result.model.card.thresholds)}")
            print(wording.NO_ACCURACY)
        else:
            print(f"\nRejected, and no model was written. {result.rejected}")
        if result.worth_checking:
            print(plain(wording.worth_checking(result.worth_checking)))
    return DONE if result.model and not result.unreadable else FAILED
