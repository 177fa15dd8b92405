"""Opening a video container safely, and walking its packets."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from seamlight.errors import MediaError
from seamlight.media.content import Content, Excerpt, mapped
from seamlight.media.facts import MOST_PIXELS, refuse_if_huge
from seamlight.runtime.worker import heartbeat

Packet = av.Packet  # generic only in PyAV's stubs

# Playlists and image sequences are left out: they would make FFmpeg read files other than the one hashed.
_VIDEO_FORMATS = "mov,matroska,avi,mpegts,mpeg,mpegvideo,m4v,flv,asf,mxf,dv,gif,h264,hevc,ogg,ivf,yuv4mpegpipe"
_VIDEO_FORMATS += ",rm,nut,gxf,lxf,nsv,smjpeg,dirac,dnxhd,obu,av1,h263,vc1,vvc"
RECORDER_FORMATS = "dhav,hxvs,ifv,iv8,nc,luodat,lmlm4,lvf,sdr2,ingenient,mpjpeg,wtv,ty,nuv"
_AUDIO_FORMATS = "mp3,wav,flac,aac"  # only so that the refusal can say what they are
_NOT_MOVING = Disposition.attached_pic | Disposition.still_image | Disposition.timed_thumbnails


def open_container(content: Content, options: dict[str, str] | None = None) -> InputContainer:
    with suppress(av.FFmpegError):
        return _open(content, options or {})
    if isinstance(content, Path):  # FFmpeg also guesses by the name, which may mislead it
        with suppress(av.FFmpegError):
            return _open(Excerpt(mapped(content)), options or {})
    raise MediaError("not a video or image that can be read: it is damaged, cut short or of another kind")


def _open(content: Content, options: dict[str, str]) -> InputContainer:
    demuxer = None if isinstance(content, Path) else content.demuxer
    allowed = demuxer or f"{_VIDEO_FORMATS},{RECORDER_FORMATS},{_AUDIO_FORMATS}"
    return av.open(
        f"file:{content.absolute()}" if isinstance(content, Path) else content.open("rb"),
        "r",
        demuxer,
        container_options={"format_whitelist": allowed, "protocol_whitelist": "file", **options},
        options={"max_pixels": str(MOST_PIXELS)},
    )


def stream_positions(content: Content, moving_only: bool = False) -> list[int]:
    """Where the streams that hold pictures are among the video streams, the moving ones first."""
    with open_container(content) as container:
        streams, everything = video_streams(container), container.streams.video
        if len(streams) > 1 or moving_only:
            packets: Counter[int] = Counter()
            for packet in packets_of(container, *streams):
                packets[packet.stream_index] += 1
                if all(packets[stream.index] > 1 for stream in streams):
                    break
            filled = [stream for stream in streams if packets[stream.index] > moving_only]
            streams = sorted(filled, key=lambda stream: packets[stream.index] == 1) or streams[:1]
        return [everything.index(stream) for stream in streams]


def video_streams(container: InputContainer) -> list[av.VideoStream]:
    streams = [stream for stream in container.streams.video if not stream.disposition & _NOT_MOVING]
    if not streams:
        raise MediaError("no video stream" + (": the file holds audio only" if container.streams.audio else ""))
    return streams


def prepare_decoder(stream: av.VideoStream) -> av.VideoCodecContext:
    decoder = stream.codec_context
    if decoder is None:
        raise MediaError("the video's codec is not supported")
    refuse_if_huge(decoder.width, decoder.height)
    decoder.thread_type = "AUTO"
    return decoder


def packets_of(container: InputContainer, *streams: Stream) -> Iterator[Packet[Any]]:
    """The packets of these streams, or of all, from the current position as far as the file can be read."""
    try:
        for packet in container.demux(*streams):
            heartbeat()
            if packet.size:
                yield packet
    except av.FFmpegError, IndexError:  # PyAV raises IndexError when damage conjures up a new stream
        return


def decode(decoder: av.VideoCodecContext, packet: Packet[av.VideoStream] | None) -> list[av.VideoFrame] | None:
    """The frames that the packet completes, or None if it is too damaged to decode."""
    try:
        return decoder.decode(packet)
    except av.FFmpegError:
        return None
