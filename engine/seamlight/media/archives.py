"""ZIP archives. A member is named `archive.zip/member`, and is never written to disk under any name."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, count
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from seamlight.errors import MediaError
from seamlight.media.content import Content, Excerpt, private_copy
from seamlight.media.kinds import HEAD_BYTES

DEEPEST = 3  # archives within archives, counting the outermost
MOST_MEMBERS = 200_000
LARGEST_MEMBER = 8 * 10**9
# In all, an archive may unpack to this many times its size, or to that many bytes if that is more.
MOST_EXPANSION, ALWAYS_UNPACKED = 100, 10**9

_DAMAGE = (BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError, OverflowError)
_ENCRYPTED = 1


@dataclass(frozen=True)
class Member:
    archive: ZipFile
    info: ZipInfo
    depth: int
    allowance: float  # the bytes that it may unpack to, with any archives inside it

    @property
    def size(self) -> int:
        return self.info.file_size

    def head(self) -> bytes:
        with self._reading() as file:
            return file.read(HEAD_BYTES)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """It never gives more than `size` bytes, whatever the compressed data holds."""
        if self.size > LARGEST_MEMBER:
            raise MediaError(f"past the limit of {LARGEST_MEMBER // 10**9} GB for an archive's member: unpack it first")
        if self.size > self.allowance:
            raise MediaError(f"its archive unpacks to over {MOST_EXPANSION} times its size, which is past the limit")
        with self._reading() as file:
            yield file

    def unpacked(self) -> Excerpt:
        with self.open() as file:
            return private_copy(file)

    @contextmanager
    def _reading(self) -> Iterator[IO[bytes]]:
        if self.info.flag_bits & _ENCRYPTED:
            raise MediaError("it is encrypted: unpack the archive with its password first")
        # Python unpacks the other methods with no bound on memory.
        if self.info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise MediaError("it is compressed by a method other than Deflate: unpack the archive first")
        try:
            with self.archive.open(self.info) as file:
                yield file
        except (*_DAMAGE, ValueError) as error:
            raise MediaError(f"it is damaged inside its archive: {error}") from error


def member_at(path: Path) -> Member | None:
    """None unless the path leads through a file."""
    archive = None if os.path.lexists(path) else _file_on_disk(path)
    while archive:
        members, name = members_of(archive), PurePosixPath(path.relative_to(archive).as_posix())
        if str(name) in members:
            return members[str(name)]
        inner = next((each for each in name.parents if str(each) in members), None)
        if inner is None:
            raise MediaError("the archive has no such member")
        archive /= inner
    return None


def members_of(archive: Path) -> dict[str, Member]:
    """By name, in the archive's order. The archive may itself be a member."""
    return _read_directory(archive.absolute(), tuple(getattr(status_on_disk(archive), each) for each in _IDENTITY))


def status_on_disk(path: Path) -> os.stat_result:
    """Of the file, or of the outermost archive that holds it."""
    return (_file_on_disk(path) or path).stat()


_IDENTITY = ("st_ino", "st_size", "st_mtime_ns", "st_ctime_ns")


def _file_on_disk(path: Path) -> Path | None:
    return next(filter(os.path.isfile, (path, *path.parents)), None)


@lru_cache(DEEPEST + 1)  # reading it again for each of many thousand members would take hours
def _read_directory(path: Path, state: tuple[int, ...]) -> dict[str, Member]:
    outer = member_at(path)
    if outer and outer.depth >= DEEPEST:
        raise MediaError(f"an archive nested past the limit of {DEEPEST} deep: unpack it first")
    content: Content = outer.unpacked() if outer else path
    try:
        archive = ZipFile(content if isinstance(content, Path) else content.open("rb"))
    except (*_DAMAGE, ValueError) as error:
        raise MediaError(f"the ZIP archive is damaged or cut short: {error}") from error
    files = [info for info in archive.infolist() if info.file_size or not info.filename.endswith("/")]
    if len(files) > MOST_MEMBERS:
        raise MediaError(f"the archive has {len(files):,} members, past the limit of {MOST_MEMBERS:,}")
    allowance = outer.allowance if outer else max(ALWAYS_UNPACKED, MOST_EXPANSION * path.stat().st_size)
    shares, depth = _shares(files, allowance), outer.depth + 1 if outer else 1
    return {name: Member(archive, info, depth, shares.get(info, 0)) for name, info in _named(files)}


def _shares(files: list[ZipInfo], allowance: float) -> dict[ZipInfo, float]:
    """The smallest come first, so that one huge member does not shut out the rest."""
    by_size = sorted(files, key=lambda info: info.file_size)
    totals = [total for total in accumulate(info.file_size for info in by_size) if total <= allowance]
    return {info: info.file_size * (allowance / max(totals[-1], 1)) for info in by_size[: len(totals)]}


def _named(files: list[ZipInfo]) -> Iterator[tuple[str, ZipInfo]]:
    """Distinct names that stay inside the archive: it may hold `../a`, or two members of one name."""
    steps = (info.filename.replace("\\", "/").split("/") for info in files)
    names = [
        PurePosixPath("/".join("%2E%2E" if step == ".." else step for step in each if step not in ("", ".")) or "_")
        for each in steps
    ]
    taken = {str(folder) for parent in {name.parent for name in names} for folder in (parent, *parent.parents)}
    numbers: dict[PurePosixPath, Iterator[int]] = {}
    for name, info in zip(names, files, strict=True):
        free = str(name)
        while free in taken:
            free = str(name.with_name(f"{name.stem} ({next(numbers.setdefault(name, count(2)))}){name.suffix}"))
        taken.add(free)
        yield free, info
