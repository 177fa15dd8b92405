"""Accounting for every file in folders and archives."""

import os
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from seamlight.core.progress import OnProgress, Progress, ignore
from seamlight.errors import MediaError
from seamlight.media.archives import Member, member_at, members_of
from seamlight.media.kinds import HEAD_BYTES, Family, Kind, kind_of


class OtherFile(NamedTuple):
    """A file that is not a video or still."""

    path: Path
    size: int
    kind: str


class Entry(NamedTuple):
    path: Path
    size: int
    kind: Kind


@dataclass(frozen=True)
class Inventory:
    media: list[Path]  # with whatever may hold pictures but cannot be read: analysing it gives the cause
    others: list[OtherFile]


_UNREADABLE = Kind(Family.UNSUPPORTED, "unreadable")


def take_inventory(paths: Iterable[Path], on_progress: OnProgress = ignore) -> Inventory:
    """Every file at any depth, once, in a stable order. A file that is asked for by name is always tried."""
    paths = list(paths)
    named, seen = set(paths), set[str]()
    media: dict[Path, None] = {}
    others: dict[Path, OtherFile] = {}
    for done, (path, size, kind) in enumerate(entry for top in paths for entry in entries_at(top, seen)):
        if done % 256 == 0:
            on_progress(Progress("Looking for videos and stills", done))
        if kind.family is Family.OTHER and path not in named:
            others[path] = OtherFile(path, size, kind.name)
        else:
            media[path] = None
    return Inventory(list(media), list(others.values()))


def entries_at(path: Path, seen: set[str], member: Member | None = None) -> Iterator[Entry]:
    """The files at or below `path`. An archive that can be read gives its members in place of itself."""
    size = 0
    try:
        member = member or member_at(path)
        mode, size = (stat.S_IFREG, member.size) if member else _mode_and_size(path)
        if stat.S_ISDIR(mode):
            inside = _in_folder(path, seen)
        else:
            # Opening a pipe or a device could wait for ever.
            kind = kind_of((member.head() if member else _head(path)) if stat.S_ISREG(mode) else b"", path.name)
            members = members_of(path) if kind.family is Family.ZIP else {}
            inside = [(path / name, each) for name, each in members.items()]
            if not inside:
                yield Entry(path, size, Kind(Family.OTHER, "empty") if kind.family is Family.ZIP else kind)
    except OSError, MediaError:
        yield Entry(path, size, _UNREADABLE)
        return
    for child, its_member in inside:
        yield from entries_at(child, seen, its_member)


def _mode_and_size(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_mode, status.st_size


def _head(path: Path) -> bytes:
    with path.open("rb", buffering=0) as file:
        return file.read(HEAD_BYTES)


def _in_folder(folder: Path, seen: set[str]) -> list[tuple[Path, Member | None]]:
    real = os.path.realpath(folder)
    if real in seen:  # links may loop
        return []
    seen.add(real)
    return [(path, None) for path in sorted(folder.iterdir(), key=lambda path: path.name)]
