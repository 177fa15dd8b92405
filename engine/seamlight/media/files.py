"""Finding evidence on disk, and opening it by its content, whatever its name."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from seamlight.core.progress import OnProgress, ignore
from seamlight.core.storage import sha256_of
from seamlight.errors import MediaError

if TYPE_CHECKING:
    from seamlight.media.source import Source

_VIDEO = "mp4 m4v mov qt mkv webm avi ts mts m2ts mpg mpeg ps vob m2v flv f4v 3gp 3g2 wmv asf mxf dv gif ogv"
_RAW_VIDEO = "264 h264 avc 265 h265 hevc"
_STILL = "jpg jpeg jpe jfif png webp tif tiff bmp heic heif hif avif"
EXTENSIONS = frozenset(f".{name}" for name in f"{_VIDEO} {_RAW_VIDEO} {_STILL}".split())


def find_media(paths: Iterable[Path]) -> list[Path]:
    """Files as given, and the videos and stills at any depth in folders, each once, in a stable order."""
    seen: set[str] = set()
    found = (file for path in paths for file in (_walk(path, seen) if os.path.isdir(path) else [path]))  # noqa: PTH112
    return list(dict.fromkeys(found))


def _walk(folder: Path, seen: set[str]) -> Iterator[Path]:
    real = os.path.realpath(folder)
    if real in seen:  # links may loop
        return
    seen.add(real)
    try:
        entries = sorted(folder.iterdir())
    except OSError:
        yield folder  # reading it fails with the cause, instead of its files going missing in silence
        return
    for path in entries:
        if os.path.isdir(path):  # noqa: PTH112  (unlike Path.is_dir, it never raises)
            yield from _walk(path, seen)
        elif path.suffix.lower() in EXTENSIONS and not path.name.startswith("._"):  # macOS resource forks
            yield path


def hash_evidence(path: Path, on_progress: OnProgress = ignore) -> str:
    try:
        _check_readable(path)
        return sha256_of(path, on_progress)
    except OSError as error:
        raise _unreadable(error) from error


def files_by_content(
    place: Path, sizes: Mapping[str, int], on_progress: OnProgress = ignore
) -> Iterator[tuple[Path, str]]:
    """The files at or below `place`, under any name, that have one of these hashes. Sizes spare hashing the rest."""
    possible = set(sizes.values())
    for path in (place, *sorted(place.rglob("*"))):
        with suppress(OSError, MediaError):  # an unreadable stranger is no reason to stop looking
            if (
                path.is_file()
                and path.stat().st_size in possible
                and (found := hash_evidence(path, on_progress)) in sizes
            ):
                yield path, found


def fingerprint_of(path: Path) -> tuple[int, int, int]:
    """Changes when the file is written to or replaced."""
    try:
        status = path.stat()
    except OSError as error:
        raise _unreadable(error) from error
    return status.st_ino, status.st_size, status.st_mtime_ns


def open_media(path: Path) -> "Source":
    """Read-only. Decoders can crash on hostile files, so the product calls this only in a worker process."""
    from PIL import UnidentifiedImageError

    from seamlight.media.still import Still

    try:
        _check_readable(path)
        return Still(path)
    except UnidentifiedImageError:
        from seamlight.media.video import Video

        return Video(path)
    except (OSError, ValueError) as error:
        raise _unreadable(error) from error


def _check_readable(path: Path) -> None:
    size = path.stat().st_size
    if path.is_dir():
        next(path.iterdir(), None)
    if not path.is_file():
        raise MediaError("not an ordinary file")
    if not size:
        raise MediaError("the file is empty")


def _unreadable(error: Exception) -> MediaError:
    return MediaError(f"cannot be read: {getattr(error, 'strerror', None) or error}")
