"""seamlight verify"""

from argparse import Namespace

from seamlight.cases.case import Case
from seamlight.errors import SeamlightError
from seamlight.reports import checksums
from seamlight_app.cli.main import DONE, FAILED
from seamlight_app.cli.terminal import ProgressDisplay, plain
lazy from seamlight.reports.rerun import rerun


def run(arguments: Namespace) -> int:
    with ProgressDisplay() as display:
        problems = (_report if arguments.target.is_dir() else _case)(arguments, display)
    for problem in problems:
        print(f"FAILED: {plain(problem)}")
    return FAILED if problems else DONE


def _case(arguments: Namespace, display: ProgressDisplay) -> list[str]:
    if arguments.rerun:
        raise SeamlightError("--rerun takes a report folder; export the case with `seamlight report` first")
    with Case(arguments.target, "read") as case:
        problems, head = case.verify(display), case.head()
    if not problems:
        display.say(f"Verified: the audit log, its records and the evidence. Entry {head.entries} is {head.hash}")
    return problems


def _report(arguments: Namespace, display: ProgressDisplay) -> list[str]:
    if problems := checksums.problems(arguments.target):
        return problems
    display.say(checksums.verified(arguments.target))
    if arguments.rerun:
        for result in rerun(arguments.target, arguments.evidence, arguments.device, display):
            if result.reproduced:
                display.say(plain(f"Reproduced: {result.subject}: {result.detail}"))
            else:
                problems.append(f"{result.subject} was not reproduced: {result.detail}")
    return problems
