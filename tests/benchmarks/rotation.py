"""Whether rotated faces get the crop that they get upright, and what trying other angles does to upright ones.

python -m tests.benchmarks.rotation UPRIGHT_FILE_OR_FOLDER... [--most 600] [--rotate 100]

It compares regions, so no detector is run.
"""

import argparse
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from seamlight.faces.quality import reason_to_decline
from seamlight.faces.survey import shared_finder
from seamlight.media.files import open_media
from tests.benchmarks.timing import show
from tests.faces.rotating import degrees_between, rotated, rotated_region


def pictures_of(paths):
    for path in paths:
        with open_media(path) as source:
            frames = np.unique(np.linspace(0, source.facts.frames - 1, 4).astype(int)).tolist()
            yield from (frame.picture() for frame in source.scan(frames))


def usable(picture, faces):
    return [face.region for face in faces if not reason_to_decline(picture, face)]


def result_of(picture, upright, angle):
    """What becomes of the face at `upright` once the picture is rotated, and how far its crop moves."""
    turned, matrix = rotated(picture, angle)
    truth = rotated_region(upright, matrix, angle)
    near = [each for each in usable(turned, shared_finder().find(turned)) if each.distance(truth) < 0.6]
    if not near:
        return "not scored", None
    if any(degrees_between(each.angle, truth.angle) > 20 for each in near):
        return "scored at a wrong angle", None
    found = min(near, key=truth.distance)
    return "level", (found.distance(truth), abs(found.side / truth.side - 1), degrees_between(found.angle, truth.angle))


def main(options):
    rng = np.random.default_rng(0)
    paths = sorted(file for path in options.upright for file in (path, *path.rglob("*")) if file.is_file())
    counts, seconds, results, errors = Counter(), Counter(), defaultdict(Counter), []
    for picture in pictures_of(rng.permutation(paths)[: options.most]):
        faces = {}
        for any_angle in rng.permutation([False, True]).tolist():
            finder, began = shared_finder(any_angle), time.process_time()
            faces[any_angle] = finder.find(picture)
            seconds[any_angle] += time.process_time() - began
        before, after = ({face.region for face in faces[any_angle]} for any_angle in (False, True))
        counts.update(pictures=1, faces=len(before), changed=len(before - after), new=len(after - before))
        if (regions := usable(picture, faces[False])) and counts["rotated"] < options.rotate:
            counts["rotated"] += 1
            for name, angle in {"90°": 90, "180°": 180, "270°": 270, "a random angle": rng.uniform(30, 330)}.items():
                result, error = result_of(picture, max(regions, key=lambda region: region.side), angle)
                results[name][result] += 1
                errors += [error] if error else []
    show("Upright, against the upright search alone", dict(counts))
    show("Processor time for a full search", ", then ".join(f"{seconds[a] / counts['pictures']:.4f} s" for a in (0, 1)))
    for name, tally in results.items():
        show(f"Rotated by {name}", dict(tally))
    for share in (50, 95) if errors else ():
        centre, size, angle = np.percentile(errors, share, axis=0)
        show(f"Error of the crop, {share}th percentile", f"centre {centre:.1%}, size {size:.1%}, angle {angle:.1f}°")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("upright", type=Path, nargs="+")
    parser.add_argument("--most", type=int, default=600, help="files, drawn at random")
    parser.add_argument("--rotate", type=int, default=100, help="pictures that are also rotated")
    main(parser.parse_args())
