"""Hashing the files that an adaptation is given, and finding their faces."""

import os
import random
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from seamlight.adaptation.plan import Census
from seamlight.analysis.results import Failure
from seamlight.core.progress import OnProgress, Progress, ignore
from seamlight.datasets.facesets import collect_portraits
from seamlight.datasets.portraits import Portrait
from seamlight.errors import MediaError, SeamlightError
from seamlight.media.files import find_media, fingerprint_of, hash_evidence

MOST_FILES = 1500  # of each set; the fit takes time as the cube of this
_FRAMES_PER_VIDEO = 8


@dataclass(frozen=True)
class UsableFile:
    path: Path
    sha256: str
    portraits: Sequence[Portrait]

    @property
    def name(self) -> str:
        return os.fsencode(self.path.name).decode(errors="replace")


@dataclass(frozen=True)
class FileSet:
    files: list[UsableFile]  # the distinct files with a usable face, by hash, so that names and folders play no part
    census: Census


class FaceCache:
    """Finds a set's faces once, however often it is asked, unless the files change."""

    def __init__(self) -> None:
        self._sets: dict[tuple[object, ...], FileSet] = {}

    def of_folder(self, folder: Path, on_progress: OnProgress = ignore) -> FileSet:
        if not folder.is_dir():
            raise SeamlightError(f"{folder} is not a folder")
        return self.of_files(find_media([folder]), on_progress)

    def of_files(self, paths: Sequence[Path], on_progress: OnProgress = ignore) -> FileSet:
        states: list[object] = [*paths]
        for path in paths:
            with suppress(MediaError):  # reading the set reports it
                states.append(fingerprint_of(path))
        if tuple(states) not in self._sets:
            self._sets[tuple(states)] = _read_set(paths, on_progress)
        return self._sets[tuple(states)]


def _read_set(paths: Sequence[Path], on_progress: OnProgress) -> FileSet:
    chosen = sorted(random.Random(0).sample(paths, min(len(paths), MOST_FILES)))
    distinct: dict[str, Path] = {}
    failures = []
    for done, path in enumerate(chosen):
        on_progress(Progress("Hashing", done, len(chosen)))
        try:
            distinct.setdefault(hash_evidence(path), path)
        except MediaError as error:
            failures.append(Failure(path, str(error)))
    portraits, unreadable = collect_portraits(list(distinct.values()), _FRAMES_PER_VIDEO, on_progress)
    files = [
        UsableFile(path, sha256, portraits[path]) for sha256, path in sorted(distinct.items()) if path in portraits
    ]
    census = Census(
        files=len(paths),
        used=len(files),
        faces=sum(len(each.portraits) for each in files),
        duplicates=len(chosen) - len(failures) - len(distinct),
        without_face=len(set(distinct.values()) - portraits.keys() - {failure.path for failure in unreadable}),
        left_out=len(paths) - len(chosen),
        unreadable=(*failures, *unreadable),
    )
    return FileSet(files, census)
