"""Video frames by exact index, decoding no more than is needed."""

from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain

import av
import numpy as np

from seamlight.core.arrays import Indices
from seamlight.media.container import Packet, decode, open_container, packets_of, prepare_decoder, video_streams
from seamlight.media.content import Content
from seamlight.media.display import Display
from seamlight.media.facts import MediaFacts, legible
from seamlight.media.index import FrameIndex, build_index, fingerprint
from seamlight.media.source import Frame, Soundtrack, Source
from seamlight.media.truncation import missing_frames

Numbered = Iterator[tuple[int, "Packet[av.VideoStream]"]]

# A seek throws away what the decoder's threads have in hand, so a short gap is quicker decoded.
_WORTH_A_SEEK = 12
_TYPES = dict(enumerate("IPBPIPB", 1))  # FFmpeg's I, P, B, S, SI, SP and BI


class Video(Source):
    _skipped: set[int]  # frames that the decoder was told it could leave out
    _drained: bool
    _damaged: bool

    def __init__(self, content: Content, position: int | None, legacy: bool = False) -> None:
        """`position` is among the video streams. With none, it is the first that moves."""
        self._content, self._legacy = content, legacy
        self._container = open_container(content)
        try:
            self._stream_index, self._index = (
                self._first_moving_stream() if position is None else (position, build_index(content, position))
            )
            stream = self._container.streams.video[self._stream_index]
            self._pixel_aspect = float(stream.sample_aspect_ratio or 1)
            self._display = Display(self._index.first, self._pixel_aspect, legacy)
        except BaseException:
            self._container.close()
            raise
        self.times = self._index.times
        self.facts = self._describe(stream)
        self._ordinal_of_key = {key: ordinal for ordinal, key in self._index.keys.items()}
        shown = self._index.frame_of_packet
        # Where decoding can start: (first frame that comes out whole, packet).
        self._entries = [(0, 0), *sorted((int(shown[key]), key) for key in self._index.keys if shown[key] > 0)]
        self._decoder = prepare_decoder(stream)
        self._begin(enumerate(packets_of(self._container, stream)), 0)

    def scan(self, wanted: Sequence[int], watch: bool = False) -> Iterator[Frame]:
        needed, final = set(wanted), wanted[-1] if len(wanted) else 0

        def spare(index: int) -> bool:
            # Whatever follows the final frame is kept: the next request may be for the next frame.
            return index < final and index not in needed

        for position, index in enumerate(wanted):
            entry = self._entry_of(index)
            far = self._entries[entry][0] > self._next + _WORTH_A_SEEK and not (watch and position)
            if index < self._next or index in self._skipped or far:
                self._enter(entry)
            found = False
            for frame in self._until(index, spare):
                found = frame.index == index
                if found or (watch and position):
                    yield frame
            if not found and entry > 0 and self._entered == self._entries[entry][0]:
                # Some key frames only begin a gradual refresh, and the picture is whole a while later.
                self._enter(entry - 1)
                yield from (frame for frame in self._until(index, spare) if frame.index == index)

    def entry_before(self, index: int) -> int:
        return self._entries[self._entry_of(index)][0]

    def packets(self) -> tuple[Indices, Indices]:
        shown = self._index.frame_of_packet
        ordinals = np.argsort(shown)[-len(self.times) :]
        return self._index.sizes[ordinals], np.isin(ordinals, list(self._index.keys))

    def soundtrack(self) -> Soundtrack | None:
        return Soundtrack(self._content, self._index.origin) if self.facts.audio_streams else None

    def close(self) -> None:
        self._container.close()

    def _entry_of(self, index: int) -> int:
        return bisect_right(self._entries, index, key=lambda each: each[0]) - 1

    def _until(self, last: int, spare: Callable[[int], bool]) -> Iterator[Frame]:
        while self._ready or self._feed(spare):
            if self._ready and self._ready[0].index > last:
                return
            if self._ready:
                frame = self._ready.popleft()
                self._next = frame.index + 1
                self._skipped = {index for index in self._skipped if index >= self._next}
                yield frame
                if frame.index == last:
                    return

    def _feed(self, spare: Callable[[int], bool]) -> bool:
        """Gives the decoder one more packet. False once it has been drained."""
        if self._drained:
            return False
        shown = self._index.frame_of_packet
        ordinal, packet = next(self._packets, (len(shown), None))
        if packet is None or ordinal >= len(shown):
            packet, self._drained = None, True
        else:
            index = int(shown[ordinal])
            # H.264 marks exactly the frames that no other builds on. In HEVC a higher layer still may.
            skip = self._decoder.name == "h264" and spare(index)
            self._decoder.skip_frame = "NONREF" if skip else "DEFAULT"
            if skip:
                self._skipped.add(index)
            packet.pts = ordinal
        frames = decode(self._decoder, packet)
        self._damaged |= frames is None
        for frame in frames or ():
            self._damaged = frame.is_corrupt or (self._damaged and not frame.key_frame)
            if frame.pts is not None and (index := int(shown[frame.pts])) >= self._next:
                self._skipped.discard(index)
                display, kind = self._display, _TYPES.get(frame.pict_type, "?")
                views = partial(display.picture, frame), partial(display.glimpse, frame), partial(display.grey, frame)
                self._ready.append(Frame(index, *views, self._damaged, kind))
        return True

    def _enter(self, entry: int) -> None:
        frame, ordinal = self._entries[entry]
        packets = self._seek(ordinal) if ordinal else None
        if packets is None:
            self._container.close()
            self._container = open_container(self._content)
            stream = self._container.streams.video[self._stream_index]
            self._decoder = prepare_decoder(stream)
            packets = enumerate(packets_of(self._container, stream))
        self._begin((each for each in packets if each[0] >= ordinal), frame)

    def _seek(self, ordinal: int) -> Numbered | None:
        """Packets from the key frame `ordinal` or before. Containers land late or nowhere, so the place is checked."""
        stream = self._container.streams.video[self._stream_index]
        key = self._index.keys[ordinal]
        second = round(1 / (stream.time_base or 1))
        with suppress(av.FFmpegError):
            for early in (0, 1, 10):
                if key.pts is not None:
                    self._container.seek(key.pts - early * second, stream=stream)
                elif key.position is not None:
                    self._container.seek(max(0, key.position - early * 65536), unsupported_byte_offset=True)
                else:
                    break
                packets = packets_of(self._container, stream)
                known = (packet for packet in packets if fingerprint(packet) in self._ordinal_of_key)
                landed = next(known, None)
                if landed is not None and (start := self._ordinal_of_key[fingerprint(landed)]) <= ordinal:
                    return enumerate(chain([landed], packets), start)
        return None

    def _begin(self, packets: Numbered, frame: int) -> None:
        self._packets = packets
        self._entered = self._next = frame
        self._ready: deque[Frame] = deque()
        self._skipped = set()
        self._drained = self._damaged = False

    def _first_moving_stream(self) -> tuple[int, FrameIndex]:
        indexed = []
        for stream in video_streams(self._container):
            position = self._container.streams.video.index(stream)
            indexed.append((position, build_index(self._content, position)))
            if len(indexed[-1][1].times) > 1:
                return indexed[-1]
        return indexed[0]

    def _describe(self, stream: av.VideoStream) -> MediaFacts:
        container, index = self._container, self._index
        gaps = np.diff(index.times)
        return MediaFacts(
            container=container.format.long_name,
            codec=stream.codec_context.codec.canonical_name,
            width=self._display.width,
            height=self._display.height,
            frames=len(index.times),
            duration=index.duration,
            pixel_format=index.first.format.name,
            rotation=self._display.rotation,
            mirrored=self._display.mirrored,
            pixel_aspect=self._pixel_aspect,
            variable_rate=bool(len(gaps) and np.ptp(gaps) > 0.25 * np.median(gaps)),
            interlaced=bool(index.first.interlaced_frame),
            hdr=self._display.hdr,
            assumed_bt709=self._display.assumed_bt709,
            audio_streams=len(container.streams.audio),
            other_video_streams=len(video_streams(container)) - 1 if self._legacy else 0,
            missing_frames=missing_frames(self._content, container, stream, index),
            tags={legible(name): legible(text) for name, text in (container.metadata | stream.metadata).items()},
        )
