"""seamlight train"""

import sys
from argparse import Namespace

from seamlight import wording
from seamlight.lab.facesets import collect_faces
from seamlight.lab.labelled import read_labelled
from seamlight.lab.recipes import read_recipe
from seamlight.models.file import refuse_to_overwrite
from seamlight_app.cli.main import DONE, FAILED
from seamlight_app.cli.terminal import ProgressDisplay, plain


def run(arguments: Namespace) -> int:
    recipe = read_recipe(arguments.recipe)
    refuse_to_overwrite(arguments.out)
    files = [file for source in arguments.labelled for file in read_labelled(source, arguments.split or "train")]
    with ProgressDisplay() as display:
        faces, failures = collect_faces(files, recipe.frames_per_video, display)
        for failure in failures:
            print(plain(f"{failure.path}: {failure.message}"), file=sys.stderr)
        from seamlight.lab.training import train  # torch takes seconds, and wrong input should not wait for it

        model = train(faces, recipe, arguments.out, arguments.device, display)
    print(
        f"Wrote {plain(model.path)}, from {wording.count(len(faces), 'face')} in {wording.count(len(files), 'file')}."
    )
    print(f"{wording.UNVALIDATED} Set them with `seamlight evaluate --set-thresholds`.")
    return FAILED if failures else DONE
