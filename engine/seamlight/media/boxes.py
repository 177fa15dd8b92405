"""Where a run of ISO base media boxes ends: an MP4, MOV or HEIF file, alone or inside another file."""

import re

from seamlight.runtime.worker import heartbeat

_NAME = re.compile(rb"[ -~\xa9]{4}")
_MEDIA = (b"mdat", b"moov", b"moof", b"meta", b"free", b"uuid", b"sidx", b"mfra")


def end_of_boxes(data: memoryview) -> int:
    """0 if the bytes do not begin with a box."""
    position = 0
    while _NAME.match(data, position + 4):
        heartbeat()
        name, length = bytes(data[position + 4 : position + 8]), int.from_bytes(data[position : position + 4])
        length = int.from_bytes(data[position + 8 : position + 16]) if length == 1 else length
        if position and name == b"ftyp":
            break
        if not 8 <= length <= len(data) - position:  # a real box that runs to the end or was cut short, or none at all
            return len(data) if name in _MEDIA else position
        position += length
    return position
