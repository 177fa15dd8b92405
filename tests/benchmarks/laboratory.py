"""Each step of the wizard, run as the window runs it, and `evaluate`. Run on an idle machine.

python -m tests.benchmarks.laboratory LABELLED
"""

import random
import sys
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

from seamlight.adaptation.plan import Plan
from seamlight.core.progress import ignore
from seamlight.datasets.labelled import read_labelled
from seamlight.models.library import find_model
from seamlight.runtime.worker import Worker
from seamlight_app.gui.adaptation import jobs
from tests.benchmarks.memory import peak_of_children
from tests.benchmarks.timing import command, seconds, show


def wizard(folder, count):
    plan, results = Plan(folder, find_model("starter")), []
    steps = {
        "counting faces": partial(jobs.count_faces, folder),
        "estimating": partial(jobs.estimate, plan),
        "adapting": partial(jobs.adapt, plan, folder.with_name("adapted")),
    }
    with closing(Worker(None)) as worker, peak_of_children(f"adapting to {count} files"):
        for name, job in steps.items():
            took = seconds(lambda job=job: results.append(worker.watch(job, ignore)))
            show(f"{count} files: {name}", f"{took:.1f} s")
    show(f"{count} files: what was estimated", f"{results[1].quick:.0f} s. {results[2].rejected}")


def main(source):
    for count in (50, 500):
        files = random.Random(0).sample(read_labelled(source, "train"), count)
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch, "set")
            for number, file in enumerate(files):
                link = folder / ("fake" if file.forged else "real") / f"{number}{file.path.suffix}"
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(file.path)
            wizard(folder, count)
            took = seconds(partial(command, "evaluate", folder, "--plots", Path(scratch, "plots")))
            show(f"{count} files: evaluate, with plots", f"{took:.1f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
