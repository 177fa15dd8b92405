"""seamlight relink"""

from argparse import Namespace

from seamlight.cases.case import Case
from seamlight_app.cli.main import DONE, FAILED
from seamlight_app.cli.terminal import ProgressDisplay, plain


def run(arguments: Namespace) -> int:
    with Case(arguments.case, "write") as case, ProgressDisplay() as display:
        astray = case.evidence.astray(display)
        found = case.evidence.relink(astray, arguments.folder, display)
    relinked = {exhibit.id for exhibit in found}
    missing = [exhibit for exhibit in astray if exhibit.id not in relinked]
    for word, exhibits in (("Relinked", found), ("Not found", missing)):
        for exhibit in exhibits:
            print(f"{word}: exhibit {exhibit.id}, {plain(exhibit.path)}")
    if not found and not missing:
        print("Every exhibit is where it was, unchanged.")
    return FAILED if missing else DONE
