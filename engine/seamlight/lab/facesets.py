"""The faces in a labelled set, ready to train on."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from seamlight.analysis.results import Failure
from seamlight.errors import SeamlightError
from seamlight.isolation import Worker
from seamlight.lab.labelled import LabelledFile
from seamlight.lab.portraits import Portrait, cut_portrait
from seamlight.media.files import open_media
from seamlight.progress import OnProgress, Progress, ignore
from seamlight.storage import cache


@dataclass(frozen=True, slots=True)
class LabelledFace:
    portrait: Portrait
    file: LabelledFile


def collect_faces(
    files: Sequence[LabelledFile], frames_per_video: int, on_progress: OnProgress = ignore
) -> tuple[list[LabelledFace], list[Failure]]:
    """The largest usable face of each chosen frame: a file's label says nothing about its bystanders.

    The pixels live in a nameless temporary file, so a large set costs disk, not memory, and leaves nothing behind.
    """
    found, failures = [], []
    with closing(Worker()) as worker, tempfile.TemporaryFile(dir=cache()) as store:
        for done, file in enumerate(files):
            on_progress(Progress("Finding faces", done, len(files)))
            try:
                for portrait in worker.stream(portraits_in, file.path.absolute(), frames_per_video):
                    found.append((store.tell(), portrait.picture.shape, portrait.landmarks, file))
                    store.write(portrait.picture.tobytes())
            except SeamlightError as error:
                failures.append(Failure(file.path, str(error)))
        store.flush()
        pixels = np.memmap(store, np.uint8, "r") if found else b""
    faces = [
        LabelledFace(Portrait(np.ndarray(shape, np.uint8, pixels, offset), landmarks), file)
        for offset, shape, landmarks, file in found
    ]
    return faces, failures


def portraits_in(path: Path, frames: int) -> Iterator[Portrait]:
    from seamlight.faces.quality import reason_to_decline
    from seamlight.faces.survey import shared_finder

    with open_media(path) as source:
        for frame in source.scan(np.unique(np.linspace(0, source.facts.frames - 1, frames).astype(int)).tolist()):
            picture = frame.picture()
            usable = [face for face in shared_finder().find(picture) if not reason_to_decline(picture, face)]
            largest = max(usable, key=lambda face: face.region.side, default=None)
            if largest and largest.landmarks is not None and not frame.damaged:
                yield cut_portrait(picture, largest.landmarks)
