"""Which frame is on screen, and the clock that moves it."""

import time
from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QImage

from seamlight.core.arrays import Floats
from seamlight.explain.settings import WaveletSettings
from seamlight.media.facts import MediaFacts, Part
from seamlight.media.held import probe, read_ahead
from seamlight_app.gui.state.background import JobThread
from seamlight_app.gui.widgets.images import to_image
lazy from seamlight.explain.views import screen_frame

_FASTEST = 8
_IDLE_MILLISECONDS = 250


@dataclass(frozen=True)
class Screen:
    frame: int
    time: float
    picture: QImage
    detail: QImage | None


class Playback(QObject):
    """Asks for one frame at a time, always the one wanted now. A slow machine drops frames, never time."""

    opened = Signal()
    arrived = Signal()
    speed_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.part: Part | None = None
        self.facts: MediaFacts | None = None
        self.times: Floats = np.zeros(1)
        self.screen: Screen | None = None
        self.error = ""
        self.wanted = self.speed = 0
        self.moved = False  # since the file was opened
        self.wavelets: WaveletSettings | None = None
        self.screen_pixels = 1280
        self._thread = JobThread("player", self._failed)
        self._started = 0.0, 0.0
        self._pending: tuple[Part, int] | None = None
        self._clock = QTimer(self, interval=5, timerType=Qt.TimerType.PreciseTimer)
        self._clock.timeout.connect(self._tick)

    def warm_up(self) -> None:
        modules = "seamlight.explain.views", "seamlight.media.parts"
        self._thread.run(partial(self._thread.worker.start, *modules))
        idle = QTimer(self, singleShot=True, interval=_IDLE_MILLISECONDS)
        idle.timeout.connect(self._read_ahead)
        self.arrived.connect(idle.start)

    def open(self, part: Part | None) -> None:
        self.play(0)
        self.part, self.facts, self.screen, self.error, self.wanted = part, None, None, "", 0
        self.moved = False
        self.opened.emit()
        self.arrived.emit()
        if part:
            job = partial(self._thread.worker.call, probe, part)
            self._thread.run(job, partial(self._probed, part), partial(self._failed, part=part), key="open")

    def seek(self, frame: int) -> None:
        if self.facts:
            self.moved = True
            self.wanted = min(max(frame, 0), self.facts.frames - 1)
            self._started = time.monotonic(), float(self.times[self.wanted])
            self.refresh()

    def seek_in(self, part: Part, frame: int) -> None:
        """Now if that part is open, or else as soon as it is."""
        self._pending = None if part == self.part and self.facts else (part, frame)
        if not self._pending:
            self.seek(frame)

    def seek_time(self, seconds: float) -> None:
        self.seek(self.frame_at(seconds))

    def frame_at(self, seconds: float) -> int:
        return max(0, int(np.searchsorted(self.times, seconds + 1e-6, "right")) - 1)

    def step(self, frames: int) -> None:
        self.play(0)
        self.seek(self.wanted + frames)

    def jump(self, seconds: float) -> None:
        self.seek_time(float(self.times[self.wanted]) + seconds)

    def shuttle(self, direction: int) -> None:
        """J and L: each press in one direction doubles the speed."""
        self.play(direction * min(_FASTEST, 2 * abs(self.speed)) if self.speed * direction > 0 else direction)

    def play(self, speed: int) -> None:
        last = self.facts.frames - 1 if self.facts else 0
        speed = speed if last else 0
        if speed == self.speed:
            return
        self.speed = speed
        if speed:
            self._clock.start()
        else:
            self._clock.stop()
        self.seek(0 if speed > 0 and self.wanted == last else self.wanted)
        self.speed_changed.emit()

    def refresh(self) -> None:
        if self.part and self.facts:
            size = self.screen_pixels if self.speed else None
            job = partial(self.fetch, self.part, self.wanted, float(self.times[self.wanted]), size, self.wavelets)
            self._thread.run(job, partial(self._arrive, self.part), partial(self._failed, part=self.part), key="frame")

    def close(self) -> None:
        self._clock.stop()
        self._thread.close()

    def now(self) -> float:
        """The time in the file that is due on screen. Any thread may ask."""
        began, origin = self._started
        return origin + (time.monotonic() - began) * self.speed

    def _tick(self) -> None:
        now = self.now()
        if (frame := self.frame_at(now)) != self.wanted:
            self.wanted = frame
            self.refresh()
        if not 0 <= now <= self.times[-1]:
            self.play(0)

    def _read_ahead(self) -> None:
        if self.part and self.screen and self.screen.frame == self.wanted and not self.speed:
            job = partial(self._thread.worker.call, read_ahead, self.part, self.wanted)
            self._thread.run(job, failed=lambda _: None, key="ahead")  # stepping there says what is wrong

    def fetch(self, part: Part, frame: int, at: float, size: int | None, wavelets: WaveletSettings | None) -> Screen:
        """Runs on the player's thread."""
        picture, detail = self._thread.worker.call(screen_frame, part, frame, size, wavelets)
        return Screen(frame, at, to_image(picture), None if detail is None else to_image(detail))

    def _probed(self, part: Part, found: tuple[MediaFacts, Floats]) -> None:
        if part == self.part:
            self.facts, self.times = found
            if self._pending and self._pending[0] == part:
                self.seek_in(*self._pending)
            self.opened.emit()
            self.refresh()

    def _arrive(self, part: Part, screen: Screen) -> None:
        if part == self.part and self.facts:
            self.screen, self.error = screen, ""
            self.arrived.emit()

    def _failed(self, error: Exception, part: Part | None = None) -> None:
        if part == self.part:
            self.screen, self.error = None, str(error)
            self.arrived.emit()
