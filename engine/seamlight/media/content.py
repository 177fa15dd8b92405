"""The bytes that a decoder reads: a file on disk, a stretch of one, or a private copy of an archive's member."""

import io
import mmap
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Literal

from seamlight.core.storage import cache
from seamlight.runtime.worker import heartbeat


@dataclass(frozen=True)
class Excerpt:
    data: memoryview
    demuxer: str | None = None  # FFmpeg's, where its own guess would be wrong

    def open(self, mode: Literal["rb"]) -> IO[bytes]:
        """Each reader has its own position."""
        return io.BufferedReader(_Reader(self.data))


Content = Path | Excerpt


def mapped(content: Content) -> memoryview:
    """All of its bytes, of which only those that are touched are read."""
    if isinstance(content, Excerpt):
        return content.data
    with content.open("rb") as file:
        return _map(file)


def private_copy(source: IO[bytes]) -> Excerpt:
    """The copy has no name, and the system removes it when it is last used, even if the process is killed."""
    with tempfile.TemporaryFile(dir=cache()) as copy:
        while block := source.read(1 << 22):
            heartbeat()
            copy.write(block)
        copy.seek(0)
        return Excerpt(_map(copy))


def _map(file: IO[bytes]) -> memoryview:
    try:
        return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    except OSError, ValueError:  # it is empty, or on a mounted disk image that cannot be mapped
        return memoryview(file.read())


class _Reader(io.RawIOBase):
    """`io.BytesIO` would copy the whole file into memory."""

    def __init__(self, data: memoryview) -> None:
        self._data, self._position = data, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, len(self._data))[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        block = self._data[self._position :][: len(buffer)]
        buffer[: len(block)] = block
        self._position += len(block)
        return len(block)
