"""seamlight compare"""

import json
from argparse import Namespace

from seamlight.comparison.compare import compare
from seamlight.reports import comparison_wording
from seamlight_app.cli.main import DONE
from seamlight_app.cli.terminal import ProgressDisplay, plain
lazy from seamlight.cases.case import Case
lazy from seamlight.cases.casework import compare_into

_ROW = "{:<14}{:<14}{:<34}{:<11}{}"


def run(arguments: Namespace) -> int:
    questioned, reference = arguments.questioned, arguments.reference
    with ProgressDisplay() as display:
        if arguments.case:
            with Case(arguments.case) as case:
                result = compare_into(case, questioned, reference, display).result
        else:
            result = compare(questioned, reference, display)
    if arguments.json:
        print(json.dumps({"questioned": str(questioned), "reference": str(reference)} | result.as_json()))
        return DONE
    print(plain(f"{questioned} against {reference}"), comparison_wording.headline(result), sep="\n")
    if result.changes:
        for row in (comparison_wording.CHANGE_COLUMNS, *map(comparison_wording.change_row, result.changes)):
            print(_ROW.format(*row))
    print(*comparison_wording.explanation(result), sep="\n")
    return DONE
