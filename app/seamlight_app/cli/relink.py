"""seamlight relink"""

from argparse import Namespace

from seamlight.cases.case import Case
from seamlight_app.cli.main import DONE, FAILED
from seamlight_app.cli.terminal import ProgressDisplay, plain


def run(arguments: Namespace) -> int:
    with Case(arguments.case, "write") as case:
        with ProgressDisplay() as display:
            found = case.evidence.relink(case.evidence.missing(), arguments.folder, display)
        missing = case.evidence.missing()
    for word, exhibits in (("Relinked", found), ("Still missing", missing)):
        for exhibit in exhibits:
            print(f"{word}: exhibit {exhibit.id}, {plain(exhibit.path)}")
    if not found and not missing:
        print("No exhibit is missing.")
    return FAILED if missing else DONE
