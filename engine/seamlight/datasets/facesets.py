"""The faces in a set of files, ready to learn from."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from seamlight.analysis.results import Failure
from seamlight.core.progress import OnProgress, Progress, ignore
from seamlight.core.storage import cache
from seamlight.datasets.labelled import LabelledFile
from seamlight.datasets.portraits import Portrait, cut_portrait
from seamlight.errors import MediaError, SeamlightError
from seamlight.media.files import open_media
from seamlight.runtime.worker import Worker
from seamlight.runtime.worker_pool import side_by_side
lazy from seamlight.faces.finder import Search
lazy from seamlight.faces.motion import motion_of
lazy from seamlight.faces.quality import reason_to_decline
lazy from seamlight.faces.reading import read_frames
lazy from seamlight.faces.survey import shared_finder

_QUALITIES = ("raw", "c23", "c40")


@dataclass(frozen=True, slots=True)
class LabelledFace:
    portrait: Portrait
    file: LabelledFile


def collect_faces(
    files: Sequence[LabelledFile], frames_per_video: int, on_progress: OnProgress = ignore, paired: bool = False
) -> tuple[list[LabelledFace], list[Failure]]:
    """With `paired`, a video that is there in several qualities gives its best, with its worst as the twin."""
    twins: dict[Path, Path] = {}
    if paired:
        files, twins = _pair_qualities(files)
    found, failures = collect_portraits([file.path for file in files], frames_per_video, on_progress, twins)
    return [LabelledFace(portrait, file) for file in files for portrait in found.get(file.path, ())], failures


def collect_portraits(
    paths: Sequence[Path],
    frames_per_video: int,
    on_progress: OnProgress = ignore,
    twins: Mapping[Path, Path] | None = None,
) -> tuple[dict[Path, list[Portrait]], list[Failure]]:
    """The largest usable face of each chosen frame: what is known of a file says nothing about its bystanders.

    The pixels live in a nameless temporary file, so a large set costs disk, not memory, and leaves nothing behind.
    """
    places, failures, distinct = [], [], list(dict.fromkeys(paths))

    def find(path: Path, worker: Worker) -> list[Portrait | Failure]:
        results: list[Portrait | Failure] = []
        try:
            results += worker.stream(portraits_in, path.absolute(), frames_per_video, (twins or {}).get(path))
        except SeamlightError as error:
            results.append(Failure(path, str(error)))
        return results

    on_progress(Progress("Finding faces", 0, len(distinct)))
    with tempfile.TemporaryFile(dir=cache()) as store, closing(side_by_side(find, distinct)) as each_file:
        for done, (path, results) in enumerate(zip(distinct, each_file, strict=True), 1):
            on_progress(Progress("Finding faces", done, len(distinct)))
            for face in results:
                if isinstance(face, Failure):
                    failures.append(face)
                else:
                    versions = np.stack([face.picture] if face.twin is None else [face.picture, face.twin])
                    places.append((path, store.tell(), versions.shape, face.landmarks, face.motion))
                    store.write(versions.tobytes())
        store.flush()
        pixels = np.memmap(store, np.uint8, "r") if places else b""
    found = defaultdict(list)
    for path, offset, shape, landmarks, motion in places:
        picture, *copy = np.ndarray(shape, np.uint8, pixels, offset)
        found[path].append(Portrait(picture, landmarks, copy[0] if copy else None, motion))
    return dict(found), failures


def portraits_in(path: Path, frames: int, twin: Path | None = None) -> Iterator[Portrait]:
    with ExitStack() as stack:
        source, other = stack.enter_context(open_media(path)), twin and stack.enter_context(open_media(twin))
        if other and (other.facts.width, other.facts.height) != (source.facts.width, source.facts.height):
            raise MediaError(f"its compressed version {twin} has another size")
        chosen = np.unique(np.linspace(0, source.facts.frames - 1, frames).astype(int)).tolist()
        finder = shared_finder()
        readings = stack.enter_context(closing(read_frames(source, chosen, None, motion=True)))
        for index, picture, _, _, damaged, second in readings:
            for search in () if damaged else (Search.WHOLE_PICTURE, Search.TILES):  # tiles add only small faces
                usable = [face for face in finder.find(picture, (), search) if not reason_to_decline(picture, face)]
                largest = max(usable, key=lambda face: face.region.side, default=None)
                if largest and largest.landmarks is not None:
                    face = cut_portrait(picture, largest.landmarks)
                    copy = cut_portrait(other.picture(index), largest.landmarks).picture if other else None
                    yield replace(face, twin=copy, motion=motion_of(finder, picture, second, largest.region))
                    break


def _pair_qualities(files: Sequence[LabelledFile]) -> tuple[list[LabelledFile], dict[Path, Path]]:
    versions = defaultdict(list)
    for file in files:
        if file.compression in _QUALITIES:
            versions[file.forged, file.group, file.path.name].append(file)
    ranked = [sorted(each, key=lambda file: _QUALITIES.index(file.compression)) for each in versions.values()]
    twins = {each[0].path: each[-1].path.absolute() for each in ranked if each[0].compression != each[-1].compression}
    spare = {file for each in ranked if each[0].path in twins for file in each[1:]}
    return [file for file in files if file not in spare], twins
