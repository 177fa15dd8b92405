"""seamlight group"""

import json
import sys
from argparse import Namespace

from seamlight.cases.case import Case
from seamlight.cases.store import SUFFIX, is_case_file
from seamlight.comparison.grouping import group_files
from seamlight.errors import SeamlightError
from seamlight.reports import comparison_wording
from seamlight_app.cli.main import DONE, FAILED
from seamlight_app.cli.terminal import ProgressDisplay, media_in, plain


def run(arguments: Namespace) -> int:
    cases = [path for path in arguments.paths if path.suffix == SUFFIX or is_case_file(path)]
    if cases and len(arguments.paths) > 1:
        raise SeamlightError("give one case, or files and folders, but not both")
    with ProgressDisplay() as display:
        if cases:
            with Case(cases[0], "write") as case:
                failures, groups = case.copies.sign_the_rest(None, display), case.copies.groups()
        else:
            groups, failures = group_files(media_in(arguments.paths, display).media, display)
    for failure in failures:
        print(plain(f"seamlight: {failure.path}: {failure.message}"), file=sys.stderr)
    for group in groups:
        if arguments.json:
            print(json.dumps(group.as_json()))
            continue
        print(comparison_wording.group_title(group))
        for member, notes in comparison_wording.member_notes(group).items():
            print(plain(f"  {member.path}" + (f"  ({notes})" if notes else "")))
    if not arguments.json:
        print(comparison_wording.COPIES if groups else comparison_wording.NO_COPIES)
    return FAILED if failures else DONE
