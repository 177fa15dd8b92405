"""Analysis against the plain loop, the bare network and bare decoding. Run on an idle machine.

python -m tests.benchmarks.analysis [VIDEO...]
"""

import subprocess
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

import av
import numpy as np

from seamlight.analysis.analyzer import Analyzer
from seamlight.analysis.results import Sampling
from seamlight.models.library import find_model
from seamlight.models.scorer import open_scorer
from tests.benchmarks import clips
from tests.benchmarks.plain_loop import PlainLoop
from tests.benchmarks.timing import seconds, show
from tests.programs import SEAMLIGHT


def decode(path):
    with av.open(str(path)) as container:
        container.streams.video[0].thread_type = "AUTO"
        sum(1 for _ in container.decode(video=0))


def command(*words):
    subprocess.run([SEAMLIGHT, *words], check=True, capture_output=True)


def bare_rate(model):
    crops = np.random.default_rng(0).integers(0, 255, (64, model.card.crop.pixels, model.card.crop.pixels, 3), np.uint8)
    with closing(open_scorer(model)) as scorer:
        scorer.submit(crops[0]).result()
        return len(crops) / seconds(lambda: [future.result() for future in list(map(scorer.submit, crops))])


def main(paths):
    model, short, long = find_model("starter"), clips.talking_head(5), clips.talking_head(30)
    rate, plain = bare_rate(model), PlainLoop(model)
    with Analyzer(model) as analyzer:
        show(f"Bare network, {analyzer.runtime}", f"{rate:.1f} faces a second")
        plain.scores(short, {0})
        analyzer.analyze(short)
        for path in (short, long, *paths):
            runs = []
            ours = seconds(lambda: runs.append(analyzer.analyze(path)))  # noqa: B023
            theirs = seconds(partial(plain.scores, path, set(runs[0].coverage.examined)))
            show(f"{path.name}, against the plain loop", f"{ours:.2f} s against {theirs:.2f} s: {theirs / ours:.1f}×")
        every = 150 / seconds(lambda: analyzer.analyze(short, Sampling(every_frame=True)))
        show("Every frame of 1080p", f"{every:.1f} a second: {every / rate:.0%} of the bare network")
    whole, bare = seconds(partial(command, "analyze", long)), seconds(partial(decode, long))
    show(f"{long.name} with start-up, against decoding", f"{whole:.1f} s against {bare:.1f} s: {whole / bare:.1f}×")
    show(f"{short.name} with start-up", f"{seconds(partial(command, 'analyze', short)):.1f} s")
    show("seamlight --help", f"{seconds(partial(command, '--help'), 3):.2f} s")


if __name__ == "__main__":
    main([Path(word) for word in sys.argv[1:]])
