"""Sound in step with the picture. The picture's clock leads, so the picture never waits for a sound device."""

from collections.abc import Generator
from functools import partial

import miniaudio
import numpy as np
from PySide6.QtCore import QObject, Signal

from seamlight.core.arrays import Indices
from seamlight.media.facts import Part
from seamlight.media.source import SOUND_RATE
from seamlight_app.gui.state.background import JobThread
from seamlight_app.gui.state.playback import Playback
lazy from seamlight.media.sound import second_of_sound

BACKENDS = [each for each in miniaudio.Backend if each.name not in ("NULL", "CUSTOM")]
_PERIOD_MILLISECONDS, _PERIODS = 25, 3
LATENCY = (_PERIODS - 1) * _PERIOD_MILLISECONDS / 1000  # how long before it is heard the device asks for a sample
_MOST_DRIFT = 0.06  # seconds
_AHEAD = 3  # seconds


class Sound(QObject):
    """It is heard at normal speed only."""

    changed = Signal()

    def __init__(self, playback: Playback) -> None:
        super().__init__()
        self.muted, self.problem = False, ""
        self._playback = playback
        self._part: Part | None = None
        self._seconds: dict[int, Indices | None] = {}  # None while it is being read
        self._device: miniaudio.PlaybackDevice | None = None
        self._thread = JobThread("sound", lambda _: None)  # the waveform's lane says why sound cannot be read
        playback.opened.connect(self._open)
        playback.arrived.connect(self._read_ahead)
        playback.speed_changed.connect(self._follow)

    def set_muted(self, muted: bool) -> None:
        self.muted = muted
        self._follow()
        self.changed.emit()

    def close(self) -> None:
        self._stop()
        self._thread.close()

    def stream(self) -> Generator[bytes, int]:
        """The device sends it a number of samples, on a thread of its own, and plays what it yields."""
        position, count = -SOUND_RATE, (yield b"")
        while True:
            due = round((self._playback.now() + LATENCY) * SOUND_RATE)
            position = due if abs(due - position) > _MOST_DRIFT * SOUND_RATE else position
            samples = np.zeros((count, 2), np.int16)
            for second in range(position // SOUND_RATE, (position + count) // SOUND_RATE + 1):
                if (known := self._seconds.get(second)) is not None:
                    offset = second * SOUND_RATE - position
                    piece = known[max(0, -offset) : count - offset]
                    samples[max(0, offset) :][: len(piece)] = piece
            position += count
            count = yield samples.tobytes()

    def _open(self) -> None:
        facts = self._playback.facts
        self._part = self._playback.part if facts and facts.frames > 1 and facts.audio_streams else None
        self._seconds = {}

    def _follow(self) -> None:
        self._stop()
        if self._part and self._playback.speed == 1 and not self.muted:
            self._read_ahead()
            next(stream := self.stream())
            try:
                self._device = miniaudio.PlaybackDevice(
                    sample_rate=SOUND_RATE,
                    buffersize_msec=_PERIOD_MILLISECONDS,
                    callback_periods=_PERIODS,
                    backends=BACKENDS,
                    app_name="Seamlight",
                )
                self._device.start(stream)
                self.problem = ""
            except miniaudio.MiniaudioError:
                self.problem = "no sound device, so it plays in silence"
            self.changed.emit()

    def _stop(self) -> None:
        if self._device:
            self._device.close()
            self._device = None

    def _read_ahead(self) -> None:
        if not (part := self._part) or self.muted or self._playback.speed not in (0, 1):
            return
        first = int(self._playback.times[self._playback.wanted])
        missing = [second for second in range(first, first + _AHEAD) if second not in self._seconds]
        self._seconds = {second: self._seconds.get(second) for second in range(first, first + _AHEAD)}
        for second in missing:
            self._thread.run(partial(self._read, part, second), partial(self._keep, part, second))

    def _read(self, part: Part, second: int) -> Indices | None:
        wanted = part == self._part and second in self._seconds  # scrubbing leaves many that no longer are
        return self._thread.worker.call(second_of_sound, part, second) if wanted else None

    def _keep(self, part: Part, second: int, samples: Indices | None) -> None:
        if part == self._part and second in self._seconds and samples is not None:
            self._seconds[second] = samples
