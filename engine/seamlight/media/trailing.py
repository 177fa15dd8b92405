"""Bytes after the place where a file's own structure says that it ends."""

import re
from dataclasses import dataclass
from itertools import islice

from seamlight.media import appended
from seamlight.media.boxes import end_of_boxes
from seamlight.media.kinds import HEAD_BYTES, kind_of

_NOT_PADDING = re.compile(rb"[^\0\xff]")
_SEGMENT = b"\x18\x53\x80\x67"
_MOST_JPEGS = 1000
_MARKER_BYTES = 64  # a motion photo names its video in a short record before it


@dataclass(frozen=True)
class Trailing:
    offset: int
    size: int
    kind: str  # what the bytes look like


def trailing_data(data: memoryview) -> Trailing | None:
    """Padding does not count, nor do the further pictures and videos in a JPEG, which are parts of it."""
    head = bytes(data[:16])
    if head.startswith(b"\xff\xd8\xff"):
        start, stop = _gap_in_jpeg(data)
    else:
        start, stop = _end(data, head), len(data)
    if start >= stop or not _NOT_PADDING.search(data, start, stop):
        return None
    return Trailing(start, stop - start, kind_of(bytes(data[start:stop][:HEAD_BYTES]), "").name)


def _gap_in_jpeg(data: memoryview) -> tuple[int, int]:
    reached = 0
    for count, piece in enumerate(islice(appended.pieces_of_jpeg(data), _MOST_JPEGS), 1):
        apart = reached and piece.start - reached > _MARKER_BYTES * piece.is_video
        if apart and _NOT_PADDING.search(data, reached, piece.start):
            return reached, piece.start
        reached = piece.end if count < _MOST_JPEGS else len(data)
    return reached or len(data), len(data)


def _end(data: memoryview, head: bytes) -> int:
    """The whole length, for a format that states no end."""
    if head.startswith(b"\x89PNG"):
        return _end_of_png(data)
    if head.startswith(b"RIFF"):
        return _end_of_riff(data)
    if head.startswith(b"\x1a\x45\xdf\xa3"):
        return _end_of_matroska(data)
    if head.startswith(b"BM"):
        return int.from_bytes(head[2:6], "little") or len(data)
    return end_of_boxes(data) if head[4:8] in (b"ftyp", b"moov", b"mdat", b"wide") else len(data)


def _end_of_png(data: memoryview) -> int:
    position, name = 8, b""
    while position < len(data) and name != b"IEND":
        name = bytes(data[position + 4 : position + 8])
        position += 12 + int.from_bytes(data[position : position + 4])
    return position


def _end_of_riff(data: memoryview) -> int:
    """A long AVI is several RIFF chunks in a row. A recorder that was cut off leaves the length at zero."""
    position = 0
    while position == 0 or bytes(data[position + 8 : position + 12]) == b"AVIX":
        length = int.from_bytes(data[position + 4 : position + 8], "little") or len(data)
        position += 8 + length + length % 2
    return position


def _end_of_matroska(data: memoryview) -> int:
    at = bytes(data[:HEAD_BYTES]).find(_SEGMENT) + len(_SEGMENT)
    if not len(_SEGMENT) <= at < len(data) or not data[at]:
        return len(data)
    width = 9 - data[at].bit_length()
    unknown = (1 << 7 * width) - 1  # as a live recording leaves it
    length = int.from_bytes(data[at : at + width]) & unknown
    return len(data) if length == unknown else at + width + length
