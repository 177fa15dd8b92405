"""Which packet holds which frame.

Packets are known by their ordinal in the file. Each is stamped with that ordinal before it is decoded, so a
frame names its packet whatever the container's timestamps are like, and seeking cannot miscount.
"""

from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import av
import numpy as np
from numpy.typing import NDArray

from seamlight.core.arrays import Floats
from seamlight.errors import MediaError
from seamlight.media.container import RECORDER_FORMATS, Packet, decode, open_container, packets_of, prepare_decoder
from seamlight.media.content import Content

# These store no presentation times, and FFmpeg's guesses at them go wrong where frames are reordered.
_GUESSED_TIMES = {"avi", "asf", "h264", "hevc", "mpegvideo", "m4v", "mpeg", "vc1", "vvc", *RECORDER_FORMATS.split(",")}


class Fingerprint(NamedTuple):
    """Recognises a packet after a seek."""

    pts: int | None
    position: int | None
    size: int


def fingerprint(packet: Packet[av.VideoStream]) -> Fingerprint:
    return Fingerprint(packet.pts, packet.pos, packet.size)


@dataclass(frozen=True)
class FrameIndex:
    times: Floats
    duration: float
    frame_of_packet: NDArray[np.int64]  # -1 where the packet shows nothing
    keys: dict[int, Fingerprint]  # key-frame packets, by ordinal
    first: av.VideoFrame
    sizes: NDArray[np.int64]  # of each packet, in bytes
    origin: float  # the first frame's time on the container's clock


def build_index(content: Content, stream_index: int) -> FrameIndex:
    """One pass over the packets. They are decoded only where their timestamps cannot give the order."""
    with open_container(content) as container:
        stream = container.streams.video[stream_index]
        decoder = prepare_decoder(stream)
        stamps, hidden, sizes, keys, first = [], [], [], {}, None
        for ordinal, packet in enumerate(packets_of(container, stream)):
            stamps.append(np.nan if packet.pts is None else packet.pts)
            hidden.append(packet.is_discard)
            sizes.append(packet.size)
            last_length = packet.duration
            if packet.is_keyframe:
                keys[ordinal] = fingerprint(packet)
            if first is None:
                packet.pts = ordinal
                first = next(iter(decode(decoder, packet) or ()), None)
        first = first or next(iter(decode(decoder, None) or ()), None)
        if first is None:
            raise MediaError("no frame can be decoded: the video is damaged or cut short")
        tick = float(stream.time_base or 0)
        step = 1 / float(stream.guessed_rate or stream.average_rate or 25)
        guessed = container.format.name in _GUESSED_TIMES and decoder.has_b_frames
    seconds = np.array(stamps, np.float64) * tick
    if not guessed and _in_order(seconds, list(keys)):
        order = np.argsort(seconds)
        # What precedes the first picture that decodes was cut off from the frames that it needs.
        order = order[~np.array(hidden)[order] & (seconds[order] >= seconds[first.pts or 0])]
        times = seconds[order]
    else:
        order = _order_by_decoding(content, stream_index)
        times = _mend(np.sort(seconds[order]) if guessed and not np.isnan(seconds).any() else seconds[order], step)
    if not len(order):
        raise MediaError("no frame can be decoded: the video is damaged or cut short")
    frame_of_packet = np.full(len(stamps), -1)
    frame_of_packet[order] = np.arange(len(order))
    origin = float(np.nan_to_num(seconds[order[0]] if not guessed else np.sort(seconds[order])[0]))
    times -= times[0]
    duration = float(times[-1]) + ((last_length or 0) * tick or step)
    return FrameIndex(times, duration, frame_of_packet, keys, first, np.array(sizes), origin)


def _in_order(seconds: Floats, keys: list[int]) -> bool:
    """False where timestamps are missing, repeat, or start again, as in recordings joined end to end."""
    if np.isnan(seconds).any() or len(np.unique(seconds)) < len(seconds):
        return False
    displacement = np.abs(np.argsort(seconds) - np.arange(len(seconds))).max()
    return bool(displacement <= 32 and np.all(np.diff(seconds[keys]) > 0))


def _order_by_decoding(content: Content, stream_index: int) -> NDArray[np.int64]:
    with open_container(content) as container:
        stream = container.streams.video[stream_index]
        decoder = prepare_decoder(stream)
        decoder.options = {"skip_loop_filter": "all", "skip_idct": "all"}  # only the order matters here
        order: list[int] = []
        for ordinal, packet in enumerate(chain(packets_of(container, stream), [None])):
            if packet is not None:
                packet.pts = ordinal
            order += [frame.pts for frame in decode(decoder, packet) or () if frame.pts is not None]
    return np.array(list(dict.fromkeys(order)), np.int64)


def _mend(seconds: Floats, step: float) -> Floats:
    """Keeps the intervals that make sense, and puts the nominal one in place of the rest."""
    gaps = np.diff(seconds)
    return np.concatenate([[0.0], np.cumsum(np.where((gaps > 0) & (gaps < 10), gaps, step))])
