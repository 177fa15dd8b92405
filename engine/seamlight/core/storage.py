"""Where Seamlight keeps its own files, and how it writes and hashes them."""

import hashlib
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import platformdirs
from filelock import FileLock, Timeout

from seamlight.core.progress import OnProgress, Progress, ignore
from seamlight.errors import SeamlightError

_SCRATCH = ".seamlight-partial-"


def home() -> Path:
    """Cases that were never given a name, the model library, imported backbones and settings."""
    return _private(os.environ.get("SEAMLIGHT_HOME") or platformdirs.user_data_dir("seamlight", False))


def cache(part: str = "") -> Path:
    """Compiled models and the checkpoints of unfinished jobs. Safe to delete."""
    root = _private(os.environ.get("SEAMLIGHT_CACHE") or platformdirs.user_cache_dir("seamlight", False))
    return _private(root / part)  # the root may be a folder that others can read


def sha256_of(path: Path, on_progress: OnProgress = ignore) -> str:
    with path.open("rb") as file:
        return sha256_of_stream(file, os.fstat(file.fileno()).st_size, on_progress)


def sha256_of_stream(file: IO[bytes], size: int, on_progress: OnProgress = ignore) -> str:
    digest = hashlib.sha256()
    while block := file.read(1 << 22):
        digest.update(block)
        on_progress(Progress("Hashing", file.tell(), size))
    return digest.hexdigest()


@contextmanager
def scratch_in(parent: Path) -> Iterator[Path]:
    """A private, temporary folder. Any that a killed process left in the same place is removed: it may hold faces."""
    for left in {path.with_suffix("") for path in parent.glob(f"{_SCRATCH}*")}:
        with suppress(OSError), _removed_afterwards(left, wait=0):  # unless it is in use, or someone else's
            pass
    folder = parent / f"{_SCRATCH}{uuid.uuid4().hex[:12]}"
    with _removed_afterwards(folder, wait=-1):
        folder.mkdir(mode=0o700)
        yield folder


@contextmanager
def _removed_afterwards(folder: Path, wait: int) -> Iterator[None]:
    """The lock lies beside the folder and outlasts it, so a kill at any moment leaves nothing that seems in use."""
    lock = folder.with_suffix(".lock")
    with FileLock(lock, wait):
        try:
            yield
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            with suppress(PermissionError):  # on Windows, releasing it removes it
                lock.unlink()


@contextmanager
def saved_work(folder: Path, on_progress: OnProgress = ignore) -> Iterator[None]:
    """Keeps a job's checkpoints to one run at a time. They are removed if the block succeeds, and stay if not."""
    lock = FileLock(folder.with_suffix(".lock"))
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.5)
        except Timeout:
            on_progress(Progress("Waiting for another run on the same files"))
    try:
        folder.mkdir(exist_ok=True)
        yield
        shutil.rmtree(folder)
    finally:
        lock.release()


@contextmanager
def staged(destination: Path) -> Iterator[Path]:
    """A path to write a file or folder at, which becomes `destination` only if the block succeeds."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    with scratch_in(destination.parent) as folder:
        draft = folder / destination.name
        yield draft
        if draft.is_dir() and destination.is_dir():
            destination.rmdir()  # only an empty one can go, and Windows will not rename over it
        draft.replace(destination)


def require_empty_folder(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise SeamlightError(f"{folder} already holds something, and nothing is overwritten: choose a new folder")


def require_new_file(path: Path) -> None:
    if path.exists():
        raise SeamlightError(f"{path} already exists, and nothing is overwritten: choose another name")


def _private(name: str | Path) -> Path:
    folder = Path(name)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
