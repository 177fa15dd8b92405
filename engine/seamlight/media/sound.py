"""The sound that goes with a video, on the picture's clock. This runs in the worker process."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

import av
import numpy as np

from seamlight.core.arrays import Floats, Indices
from seamlight.errors import MediaError
from seamlight.media.container import open_container, packets_of
from seamlight.media.facts import Part
from seamlight.media.held import hold
from seamlight.media.source import PEAKS_PER_SECOND, SOUND_RATE, Soundtrack

_LONGEST_WAVEFORM = 24 * 3600  # seconds; damaged timestamps can claim years
_RUN_UP = 0.5  # seconds, since a decoder needs some packets to settle after a seek
_SLACK = SOUND_RATE // 50  # samples by which a timestamp may be off, as containers round them
_NEW_CLOCK = 10 * SOUND_RATE  # a jump this long is a recording joined on, not a pause


@dataclass
class _Playing:
    part: Part
    second: int
    seconds: Iterator[Indices]


_playing: list[_Playing] = []


def second_of_sound(part: Part, second: int) -> Indices:
    """`SOUND_RATE` × 2 samples of 16 bits. Asked for in order, the seconds join without a break."""
    if not _playing or (_playing[0].part, _playing[0].second) != (part, second):
        _playing[:] = [_Playing(part, second, _seconds(_soundtrack(part), second))]
    _playing[0].second += 1
    return next(_playing[0].seconds, np.zeros((SOUND_RATE, 2), np.int16))


def waveform(part: Part) -> Floats:
    """The highest level in each short interval of the picture's duration, as a share of full scale."""
    count = int(np.ceil(min(hold(part).facts.duration, _LONGEST_WAVEFORM)))
    peaks = np.zeros((count, PEAKS_PER_SECOND), np.float32)
    for row, samples in zip(peaks, _seconds(_soundtrack(part), 0), strict=False):
        row[:] = abs(samples.reshape(PEAKS_PER_SECOND, -1).astype(np.float32)).max(axis=1) / 32768
    return peaks.ravel()


def _soundtrack(part: Part) -> Soundtrack:
    if soundtrack := hold(part).soundtrack():
        return soundtrack
    raise MediaError("there is no sound")


def _seconds(soundtrack: Soundtrack, first: int) -> Iterator[Indices]:
    """Silence stands for whatever is missing."""
    begins, second = first * SOUND_RATE, np.zeros((SOUND_RATE, 2), np.int16)
    for position, samples in _placed(soundtrack, first):
        while position + len(samples) > begins:
            skipped, offset = max(0, begins - position), max(0, position - begins)
            piece = samples[skipped:][: max(0, SOUND_RATE - offset)]
            second[offset : offset + len(piece)] = piece
            if position + len(samples) < begins + SOUND_RATE:
                break
            yield second
            begins, second = begins + SOUND_RATE, np.zeros_like(second)
    yield second


def _placed(soundtrack: Soundtrack, first: int) -> Iterator[tuple[int, Indices]]:
    """The first sound stream in pieces, each with its place in samples from the picture's first frame."""
    with open_container(soundtrack.content) as container:
        stream, origin = container.streams.audio[0], soundtrack.origin
        if stream.codec_context is None:
            raise MediaError("the sound's codec is not supported")
        if first:
            with suppress(av.FFmpegError):  # it is then decoded from the start
                container.seek(round((origin + first - _RUN_UP) * av.time_base))
        resamplers: dict[object, av.AudioResampler] = {}
        position = None
        for packet in chain(packets_of(container, stream), [None]):
            try:
                frames = stream.decode(packet)
            except av.FFmpegError:
                continue
            for frame in frames:
                stated = (position or 0) if frame.time is None else round((frame.time - origin) * SOUND_RATE)
                if position is not None and not -SOUND_RATE < stated - position < _NEW_CLOCK:
                    origin, stated = origin + (stated - position) / SOUND_RATE, position
                position = stated if position is None or abs(stated - position) > _SLACK else position
                form = frame.format.name, frame.layout.name, frame.sample_rate  # it may change in mid-stream
                if form not in resamplers:
                    resamplers = {form: av.AudioResampler("s16", "stereo", SOUND_RATE)}
                frame.pts = None
                for converted in resamplers[form].resample(frame):
                    yield position, converted.to_ndarray().reshape(-1, 2)
                    position += converted.samples
        if position is None and not first:
            raise MediaError("the sound cannot be decoded")
