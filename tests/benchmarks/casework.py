"""Reports, and a case with a million samples. Run on an idle machine."""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

from seamlight.analysis.analyzer import Analyzer
from seamlight.cases.case import Case
from seamlight.cases.casework import analyze_into
from seamlight.models.library import find_model
from tests import footage
from tests.benchmarks.timing import command, seconds, show


def main(folder):
    model, clip = find_model("starter"), footage.write_video(folder / "1.mp4", footage.talking_head(50))
    with Analyzer(model) as analyzer, Case(folder / "reports.seamlight") as case:
        analysis = analyze_into(case, analyzer, clip).analysis
        description = case.evidence.description(case.evidence.get(1))
    for count in (1, 20, 200):
        with Case(case.path) as case:
            for number in range(len(case.evidence.all()), count):
                copy = folder / f"{number + 1}.mp4"
                copy.write_bytes(clip.read_bytes() + bytes(number))  # identical files would be drawn only once
                exhibit = case.evidence.take_in(copy)
                case.evidence.describe(exhibit, description)
                case.runs.add(exhibit, replace(analysis, sha256=exhibit.sha256), model)
            case.copies.sign_the_rest()
        took = seconds(partial(command, "report", case.path, "--out", folder / f"report {count}"))
        show(f"Report of {count}, with start-up", f"{took:.1f} s")
    took = seconds(partial(command, "report", case.path, "--out", folder / "full report", "--full"))
    show("The last with every exhibit in full", f"{took:.1f} s")
    (track,) = analysis.tracks
    samples = tuple(track.samples[0]._replace(frame=frame) for frame in range(100_000))
    with Case(case.path) as case:
        for exhibit in case.evidence.all()[:10]:
            case.runs.add(
                exhibit, replace(analysis, sha256=exhibit.sha256, tracks=(replace(track, samples=samples),)), model
            )
    with Case(case.path) as case:
        show("Listing a case with a million samples", f"{seconds(case.items):.2f} s")
        show("Loading a run of 100,000", f"{seconds(lambda: case.runs.load(exhibit, case.runs.latest(exhibit))):.2f} s")
        show("Verifying that case", f"{seconds(case.verify):.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
