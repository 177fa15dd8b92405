"""Opening a video container safely, and walking its packets."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition

from seamlight.errors import MediaError
from seamlight.media.facts import MOST_PIXELS, refuse_if_huge
from seamlight.runtime.worker import heartbeat

Packet = av.Packet  # generic only in PyAV's stubs

# Playlists and image sequences are left out: they would make FFmpeg read files other than the one hashed.
_VIDEO_FORMATS = "mov,matroska,avi,mpegts,mpeg,mpegvideo,m4v,flv,asf,mxf,dv,gif,h264,hevc,ogg,ivf,yuv4mpegpipe"
_AUDIO_FORMATS = "mp3,wav,flac,aac"  # only so that the refusal can say what they are
_OPTIONS = {"format_whitelist": f"{_VIDEO_FORMATS},{_AUDIO_FORMATS}", "protocol_whitelist": "file"}
_NOT_MOVING = Disposition.attached_pic | Disposition.still_image | Disposition.timed_thumbnails


def open_container(path: Path) -> InputContainer:
    try:
        return av.open(
            f"file:{path.absolute()}",
            container_options=_OPTIONS,
            options={"max_pixels": str(MOST_PIXELS)},
        )
    except av.FFmpegError as error:
        raise MediaError(
            "not a video or image that can be read: it is damaged, cut short or of another kind"
        ) from error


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


def packets_of(container: InputContainer, *streams: av.VideoStream) -> Iterator["Packet[Any]"]:
    """The packets of these streams, or of all, from the current position as far as the file can be read."""
    try:
        for packet in container.demux(*streams):
            heartbeat()
            if packet.size:
                yield packet
    except (av.FFmpegError, IndexError):  # PyAV raises IndexError when damage conjures up a new stream
        return


def decode(decoder: av.VideoCodecContext, packet: "Packet[av.VideoStream] | None") -> list[av.VideoFrame] | None:
    """The frames that the packet completes, or None if it is too damaged to decode."""
    try:
        return decoder.decode(packet)
    except av.FFmpegError:
        return None
