"""Finding, hashing and opening evidence, whether it lies on disk or in an archive."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from seamlight.core.progress import OnProgress, ignore
from seamlight.core.storage import sha256_of, sha256_of_stream
from seamlight.errors import EvidenceError, MediaError
from seamlight.media.archives import member_at, status_on_disk
from seamlight.media.content import Content
from seamlight.media.facts import FileTimes, Part
from seamlight.media.inventory import entries_at, take_inventory
lazy from seamlight.media.parts import MediaFile
lazy from seamlight.media.source import Source


def find_media(paths: Iterable[Path]) -> list[Path]:
    """Files as given, and the videos and stills at any depth in folders and archives, each once, in a stable order."""
    return take_inventory(paths).media


def hash_evidence(path: Path, on_progress: OnProgress = ignore) -> str:
    with explained():
        if member := member_at(path):
            _refuse_if_empty(member.size)
            with member.open() as file:
                return sha256_of_stream(file, member.size, on_progress)
        _check_readable(path)
        return sha256_of(path, on_progress)


def files_by_content(
    place: Path, sizes: Mapping[str, int], on_progress: OnProgress = ignore
) -> Iterator[tuple[Path, str]]:
    """The files at or below `place`, under any name, that have one of these hashes. Sizes spare hashing the rest."""
    possible = set(sizes.values())
    for path, size, _ in entries_at(place, set()):
        with suppress(MediaError):  # an unreadable stranger is no reason to stop looking
            if size in possible and (found := hash_evidence(path, on_progress)) in sizes:
                yield path, found


def is_present(path: Path) -> bool:
    with suppress(MediaError, OSError):
        return member_at(path) is not None or path.exists()
    return False


def fingerprint_of(path: Path) -> tuple[int, int, int]:
    """Changes when the file is written to or replaced. Its middle number is the size."""
    with explained():
        member, status = member_at(path), status_on_disk(path)
    return status.st_ino, member.size if member else status.st_size, status.st_mtime_ns


def file_times(path: Path) -> FileTimes:
    """A member of an archive has only the time that the archive gives it, which names no zone."""
    with explained():
        if member := member_at(path):
            return FileTimes("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}".format(*member.info.date_time))
        status = path.stat()
    times = status.st_mtime, status.st_ctime, getattr(status, "st_birthtime", None)
    return FileTimes(*("" if each is None else datetime.fromtimestamp(int(each), UTC).isoformat() for each in times))


def content_of(path: Path) -> Content:
    with explained():
        if member := member_at(path):
            _refuse_if_empty(member.size)
            return member.unpacked()
        _check_readable(path)
        return path


def open_media(part: Part | Path) -> Source:
    """Read-only. Decoders can crash on hostile files, so the product calls this only in a worker process.

    A path stands for the file's first part.
    """
    path, number, legacy = Part(part) if isinstance(part, Path) else part
    return MediaFile(path, legacy).open(number)


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MediaError(f"cannot be read: {error.strerror or error}") from error


@contextmanager
def named(path: Path) -> Iterator[None]:
    """Where there are two files, an error must say which."""
    try:
        yield
    except (MediaError, EvidenceError) as error:
        raise type(error)(f"{path.name}: {error}") from error


def _check_readable(path: Path) -> None:
    size = path.stat().st_size
    if path.is_dir():
        next(path.iterdir(), None)
    if not path.is_file():
        raise MediaError("not an ordinary file")
    _refuse_if_empty(size)


def _refuse_if_empty(size: int) -> None:
    if not size:
        raise MediaError("the file is empty")
