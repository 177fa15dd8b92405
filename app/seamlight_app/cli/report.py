"""seamlight report"""

from argparse import Namespace
from dataclasses import fields, replace

from seamlight.cases.case import Case
from seamlight.reports.details import Details, recall
from seamlight.reports.export import export_report
from seamlight.reports.typeset import PDF
from seamlight_app.cli.main import DONE
from seamlight_app.cli.terminal import ProgressDisplay, plain


def run(arguments: Namespace) -> int:
    given = {field.name: value for field in fields(Details) if (value := getattr(arguments, field.name)) is not None}
    with Case(arguments.case, "write") as case, ProgressDisplay() as display:
        details, options = replace(recall(case), **given), {"full": arguments.full, "clips": arguments.clips}
        seal = export_report(case, arguments.out, details, arguments.exhibit, display, **options)
    print(f"Wrote {plain(arguments.out / PDF)} and its data. The SHA-256 of SHA256SUMS is {seal}")
    return DONE
