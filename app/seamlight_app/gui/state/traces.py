"""What the lanes under the timeline draw. It is read in the background, and dropped when another file is opened."""

from contextlib import closing
from functools import partial

from PySide6.QtCore import QObject, Signal

from seamlight.core.arrays import Floats
from seamlight.errors import SeamlightError
from seamlight.media.coding import Coding, coding_of, frame_types
from seamlight.media.facts import Part
from seamlight.media.held import release
from seamlight_app.gui.state.background import JobThread
from seamlight_app.gui.state.playback import Playback
lazy from seamlight.media.sound import waveform


class Traces(QObject):
    changed = Signal()

    def __init__(self, playback: Playback) -> None:
        super().__init__()
        self.coding: Coding | None = None
        self.waveform: Floats | None = None
        self.sound_error = ""
        self._playback = playback
        self._part: Part | None = None
        # The player already says why a file cannot be shown.
        self._thread = JobThread("traces", lambda _: None, low_priority=True)
        playback.opened.connect(self._open)

    def close(self) -> None:
        self._thread.close()

    def _open(self) -> None:
        facts = self._playback.facts
        self._part = self._playback.part if facts and facts.frames > 1 else None
        self.coding, self.waveform, self.sound_error = None, None, ""
        self.changed.emit()
        if self._part:
            self._thread.run(partial(self._read, self._part, bool(facts and facts.audio_streams)), key="read")

    def _read(self, part: Part, has_sound: bool) -> None:
        worker, post = self._thread.worker, self._thread.dispatcher.post
        worker.call(release)
        if coding := worker.call(coding_of, part):
            post(self._show_coding, part, coding)
            try:
                post(self._show_sound, part, worker.call(waveform, part) if has_sound else None, "")
            except SeamlightError as error:
                post(self._show_sound, part, None, str(error))
            with closing(worker.stream(frame_types, part)) as batches:
                for types in batches:
                    if part is not self._part:
                        return
                    post(self._show_types, part, types)

    def _show_coding(self, part: Part, coding: Coding) -> None:
        if part is self._part:
            self.coding = coding
            self.changed.emit()

    def _show_sound(self, part: Part, waveform: Floats | None, error: str) -> None:
        if part is self._part:
            self.waveform, self.sound_error = waveform, error
            self.changed.emit()

    def _show_types(self, part: Part, types: dict[int, str]) -> None:
        if part is self._part and self.coding:
            self.coding.types[list(types)] = list(types.values())
            self.changed.emit()
