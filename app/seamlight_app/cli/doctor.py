"""seamlight doctor"""

from argparse import Namespace

from seamlight.analysis.analyzer import Analyzer, library_versions
from seamlight.core.storage import cache, home
from seamlight.evaluation import known_answer
from seamlight.models import library
from seamlight_app.cli.main import DONE, FAILED
from seamlight_app.cli.terminal import ProgressDisplay, print_table
from seamlight_app.gui.launch import window_problem


def run(arguments: Namespace) -> int:
    active = library.find_model()
    rows = [*library_versions().items(), ("data", str(home())), ("cache", str(cache()))]
    rows += [("window", window_problem() or "can open"), ("model", f"{active.card.name} ({active.sha256})")]
    print_table(("Part", "State"), rows)
    with (
        ProgressDisplay() as display,
        Analyzer(library.find_model(library.STARTER), arguments.device, display) as analyzer,
    ):
        shift = known_answer.largest_shift(analyzer)
    passed = shift <= known_answer.TOLERANCE
    print(f"\nRuntime: {analyzer.runtime}\n{analyzer.unused_gpu}".rstrip())
    print(f"Known answer: {'passed' if passed else 'FAILED'}, off by {shift:.3f} in log-odds", end=" ")
    print(
        f"(tolerance {known_answer.TOLERANCE})." + ("" if passed else " Do not rely on scores from this installation.")
    )
    return DONE if passed else FAILED
