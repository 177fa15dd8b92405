"""How much of a video is missing, as when a copy was interrupted."""

import av
from av.container import InputContainer

from seamlight.media.container import open_container, packets_of
from seamlight.media.content import Content
from seamlight.media.index import FrameIndex

# The others state no length, or FFmpeg estimates one from the bit rate.
_STATED_LENGTH = {"matroska,webm", "flv", "asf", "avi", "mxf"}
_SLACK_SECONDS = 0.5


def missing_frames(content: Content, container: InputContainer, stream: av.VideoStream, index: FrameIndex) -> int:
    if "mp4" in container.format.name:
        return max(0, len(stream.index_entries) - len(index.frame_of_packet))
    if container.format.name not in _STATED_LENGTH:
        return 0
    promised = ((container.duration or 0) - max(container.start_time or 0, 0)) / av.time_base
    if container.format.name == "avi":  # FFmpeg scales its length down to fit what is there, but not its frame count
        promised = float(stream.frames * (stream.time_base or 0))
    if promised - index.duration <= _SLACK_SECONDS or promised - _last_moment(content) <= _SLACK_SECONDS:
        return 0
    return round((promised - index.duration) * len(index.times) / index.duration)


def _last_moment(content: Content) -> float:
    """Of any stream: sound or subtitles that outlast the picture are no sign of damage."""
    with open_container(content) as container:
        ends = (((each.pts or 0) + (each.duration or 0)) * each.time_base for each in packets_of(container))
        return float(max(ends, default=0))
