"""seamlight train"""

import sys
from argparse import Namespace

from seamlight.core.storage import require_new_file
from seamlight.datasets.facesets import collect_faces, collect_portraits
from seamlight.datasets.labelled import read_labelled
from seamlight.errors import SeamlightError
from seamlight.media.files import find_media
from seamlight.reports import wording
from seamlight.training.recipes import read_recipe
from seamlight_app.cli.main import DONE, FAILED
from seamlight_app.cli.terminal import ProgressDisplay, plain
lazy from seamlight.training.job import train


def run(arguments: Namespace) -> int:
    recipe = read_recipe(arguments.recipe)
    require_new_file(arguments.out)
    files = [file for source in arguments.labelled for file in read_labelled(source, arguments.split or "train")]
    if arguments.target and recipe.method != "domainforensics":
        raise SeamlightError('--target needs a recipe with method = "domainforensics"')
    with ProgressDisplay() as display:
        faces, failures = collect_faces(files, recipe.frames_per_video, display, paired=recipe.method == "difld")
        unknown, unreadable = collect_portraits(find_media(arguments.target or ()), recipe.frames_per_video, display)
        failures += unreadable
        for failure in failures:
            print(plain(f"{failure.path}: {failure.message}"), file=sys.stderr)
        model = train(
            faces,
            recipe,
            arguments.out,
            arguments.device,
            display,
            [face for each in unknown.values() for face in each],
        )
    print(
        f"Wrote {plain(model.path)}, from {wording.count(len(faces), 'face')} in {wording.count(len(files), 'file')}."
    )
    print(f"{wording.UNVALIDATED} Set them with `seamlight evaluate --set-thresholds`.")
    return FAILED if failures else DONE
