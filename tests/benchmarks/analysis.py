"""Analysis against the plain loop, the bare network and bare decoding. Run on an idle machine.

python -m tests.benchmarks.analysis [VIDEO...] [--loops]
"""

import argparse
from contextlib import closing
from functools import partial
from pathlib import Path

import av
import numpy as np

from seamlight.analysis.analyzer import Analyzer
from seamlight.analysis.results import Sampling
from seamlight.faces.records import NO_MOTION
from seamlight.models.library import find_model
from seamlight.models.runtimes import open_scorer
from tests.benchmarks import clips
from tests.benchmarks.plain_loop import detector_loop, large_clip_loop
from tests.benchmarks.timing import command, seconds, show


def decode(path):
    with av.open(str(path)) as container:
        container.streams.video[0].codec_context.thread_type = "AUTO"
        sum(1 for _ in container.decode(video=0))


def bare_rate(model, motion, count=64):
    crops = np.random.default_rng(0).integers(0, 255, (count, *[model.card.crop.pixels] * 2, 3), np.uint8)
    with closing(open_scorer(model)) as scorer:
        return count / seconds(
            lambda: [future.result() for future in [scorer.submit(crop, motion) for crop in crops]], 2
        )


def against(analyzer, path, loops):
    runs = []
    ours = seconds(lambda: runs.append(analyzer.analyze(path)), 2)
    for name, loop in loops.items():
        theirs = seconds(partial(loop.scores, path, set(runs[0].coverage.examined)), 2)
        show(f"{path.name}, against {name}", f"{ours:.2f} s against {theirs:.2f} s: {theirs / ours:.1f}×")


def main(paths, only_loops):
    model, short, long = find_model("starter"), clips.talking_head(5), clips.talking_head(30)
    two_minutes, stills = clips.looped(long, 4), clips.stills(1000)
    rate, on_stills = bare_rate(model, NO_MOTION + 0.01), bare_rate(model, NO_MOTION)
    plain = {"the plain loop": detector_loop(model)}
    with Analyzer(model) as analyzer:
        show(f"Bare network, {analyzer.runtime}", f"{rate:.1f} faces a second, or {on_stills:.1f} stills")
        plain["the plain loop"].scores(short, {0})
        analyzer.analyze(short)
        against(analyzer, short, plain | {"the ViT-L loop": large_clip_loop()})
        for path in (long, *paths):
            against(analyzer, path, plain)
        if only_loops:
            return
        every = 150 / seconds(lambda: analyzer.analyze(short, Sampling(every_frame=True)))
        show("Every frame of 1080p", f"{every:.1f} a second: {every / rate:.0%} of the bare network")
    whole, bare = seconds(partial(command, "analyze", two_minutes)), seconds(partial(decode, two_minutes))
    show("Two minutes with start-up, against decoding", f"{whole:.1f} s against {bare:.1f} s: {whole / bare:.1f}×")
    quick = seconds(partial(command, "analyze", two_minutes, "--quick"))
    show("The same with --quick", f"{quick:.1f} s: {quick / bare:.2f}×")
    show(f"{short.name} with start-up", f"{seconds(partial(command, 'analyze', short), 2):.1f} s")
    each = 1000 / seconds(partial(command, "analyze", stills))
    show("1,000 stills with start-up", f"{each:.1f} a second: {each / on_stills:.0%} of the bare network")
    show("seamlight --help", f"{seconds(partial(command, '--help'), 3):.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, nargs="*")
    parser.add_argument("--loops", action="store_true", help="only the ratios to the plain loops")
    options = parser.parse_args()
    main(options.videos, options.loops)
