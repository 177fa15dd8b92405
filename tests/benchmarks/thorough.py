"""What the tuning in a Thorough adaptation does to the starter, whether or not the wizard would keep it.

python -m tests.benchmarks.thorough DATA SET [--alone]

One draw of the adaptation benchmark's half-forged folder without originals.
"""

import argparse
import random
import shutil
import tempfile
from pathlib import Path
from unittest.mock import patch

from seamlight.adaptation import retuning
from seamlight.adaptation.job import adapt
from seamlight.adaptation.plan import Plan
from seamlight.datasets import starter_data
from seamlight.evaluation.metrics import auc
from seamlight.models.card import Check
from seamlight.models.library import find_model
from tests.benchmarks.adaptation import SETS, Bench, drawn


def copied(files, folder):
    folder.mkdir()
    for number, file in enumerate(files):
        shutil.copy(file.path, folder / f"{number}{file.path.suffix}")
    return folder


def overruled(check):
    print(f"{'Passed' if check.passed else 'Failed'}: {check.finding}")
    return Check(check.name, True, check.finding)


def main(options, scratch):
    parent, data, rng = Bench(find_model("starter")), options.data.absolute(), random.Random(0)
    scenes, others = SETS[options.set](parent, data)(rng)
    files, reference = drawn(rng, scenes, 0.5, False, not options.alone)
    genuine = copied(reference, scratch / "genuine") if reference else None
    judge, contest = retuning.judge, retuning.contest

    def judged(*arguments):
        limits, check = judge(*arguments)
        return limits, overruled(check)

    with patch.multiple(retuning, judge=judged, contest=lambda *arguments: overruled(contest(*arguments))):
        plan = Plan(copied(files, scratch / "folder"), parent.parent, genuine, recipe="thorough")
        tuned = Bench(adapt(plan, scratch / "tuned").model)
    tuned.files = parent.files
    swaps = [f for f in starter_data.research(data, "ffpp-faces", "test") if not f.forged or f.group == "Deepfakes"]
    stills = starter_data.current(data, "stills", "test")
    for name, tested in ((options.set, others), ("Deepfakes", swaps), ("Stills by current tools", stills)):
        classes = [[file for file in parent.usable(tested) if file.forged == kind] for kind in (False, True)]
        figures = (100 * auc(*(bench.scores(each, None) for each in classes)) for bench in (parent, tuned))
        print("| {} | AUC {:.1f} → {:.1f} |".format(name, *figures), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("set", choices=SETS)
    parser.add_argument("--alone", action="store_true")
    with tempfile.TemporaryDirectory() as folder:
        main(parser.parse_args(), Path(folder))
