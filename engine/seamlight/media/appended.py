"""What follows the first picture in a still: further JPEGs, as in MPO and raw MJPEG, and a motion photo's video."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from seamlight.media.boxes import end_of_boxes
from seamlight.runtime.worker import heartbeat

_VIDEO = rb"\0\0\0[\x10-\x40]ftyp|\x1a\x45\xdf\xa3.{1,40}?\x42\x82.{1,8}?(?:webm|matroska)"
_ANY_VIDEO = re.compile(_VIDEO, re.DOTALL)
_ANYTHING = re.compile(rb"(\xff\xd8\xff[\xc0-\xfe])|(\x89PNG\r\n\x1a\n)|" + _VIDEO, re.DOTALL)
_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd8-\xfe]")
_FRAME_HEADERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_START, _END, _APPLICATION = 0xD8, 0xD9, range(0xE0, 0xF0)


class Piece(NamedTuple):
    start: int
    end: int
    is_video: bool = False
    size: tuple[int, int] = (0, 0)  # of a JPEG
    metadata: bytes = b""  # a JPEG's application segments


def pieces_of_jpeg(data: memoryview) -> Iterator[Piece]:
    """The first picture, then each picture or video after it. Thumbnails inside a picture's tags are stepped over."""
    position = 0
    while found := _ANYTHING.search(data, position):
        heartbeat()
        piece = _jpeg_at(data, found.start()) if found[1] else _other_at(data, found.start(), not found[2])
        if piece:
            yield piece
        position = piece.end if piece else found.end()


def videos_in(data: memoryview) -> Iterator[Piece]:
    """For a still of another format, which may itself begin as a video does."""
    position = 8
    while found := _ANY_VIDEO.search(data, position):
        piece = _other_at(data, found.start(), is_video=True)
        yield piece
        position = piece.end


def _jpeg_at(data: memoryview, start: int) -> Piece | None:
    """None if the bytes only happen to begin like one."""
    position, end, size, metadata = start + 2, len(data), None, []
    while found := _MARKER.match(data, position) or _MARKER.search(data, position):
        marker, at = found[0][1], found.end()
        if not size and start and bytes(data[position : found.start()][:64]).strip(b"\xff\0"):
            return None
        if marker in (_START, _END):
            end = at if marker == _END else found.start()
            break
        position = at + max(2, int.from_bytes(data[at : at + 2]))
        if marker in _FRAME_HEADERS:
            size = size or (int.from_bytes(data[at + 5 : at + 7]), int.from_bytes(data[at + 3 : at + 5]))
        elif marker in _APPLICATION and not size:
            metadata.append(data[at:position])
    return Piece(start, end, False, size, b"".join(metadata)) if size else None


def _other_at(data: memoryview, start: int, is_video: bool) -> Piece:
    """A PNG ends with its last chunk, an MP4 with its last box, and anything else with the file."""
    if not is_video:
        last = re.compile(rb"IEND\xae\x42\x60\x82").search(data, start)
        return Piece(start, last.end() if last else len(data))
    length = end_of_boxes(data[start:])
    return Piece(start, start + length if length else len(data), is_video=True)
