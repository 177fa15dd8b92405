"""Thin lanes under the timeline, on its time axis."""

from itertools import pairwise

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPixmap, QResizeEvent
from PySide6.QtWidgets import QWidget

from seamlight.core.arrays import Floats
from seamlight.media.coding import UNKNOWN
from seamlight.media.source import PEAKS_PER_SECOND
from seamlight_app.gui.state.playback import Playback
from seamlight_app.gui.state.sound import Sound
from seamlight_app.gui.state.traces import Traces
from seamlight_app.gui.viewer.timeline import Timeline
from seamlight_app.gui.widgets import theme

_QUIET = 0.05  # of full scale: mere hiss is not drawn tall


class Lane(QWidget):
    """The drawing is kept, so that the moving playhead costs nothing. A click seeks."""

    def __init__(self, name: str, timeline: Timeline, playback: Playback, traces: Traces) -> None:
        super().__init__()
        self._timeline, self._playback, self._traces = timeline, playback, traces
        self._drawing: QPixmap | None = None
        self.setAccessibleName(name)
        self.setFixedHeight(self.fontMetrics().height() + 22)
        self.hide()
        for signal in (traces.changed, timeline.view_changed):
            signal.connect(self.refresh)
        playback.arrived.connect(self.update)

    def has_content(self) -> bool:
        raise NotImplementedError

    def caption(self) -> str:
        raise NotImplementedError

    def draw(self, painter: QPainter, left: int, edges: Floats, area: QRectF) -> None:
        """`edges` are the times at which the columns of pixels begin, from `left` on, and at which the last ends."""
        raise NotImplementedError

    def refresh(self) -> None:
        self._drawing = None
        self.setVisible(self.has_content())
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._drawing = None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._playback.seek_time(self._timeline.time_at(event.position().x()))

    mouseMoveEvent = mousePressEvent

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.has_content():
            return
        colours, (left, right) = theme.current(), self._timeline.plotted_span()
        line = self.fontMetrics().height()
        if self._drawing is None:
            self._drawing = QPixmap(self.size())
            self._drawing.fill(QColor(colours.panel))
            with QPainter(self._drawing) as painter:
                edges = np.linspace(self._timeline.time_at(left), self._timeline.time_at(right), right - left + 1)
                self.draw(painter, left, edges, QRectF(left, line, right - left, self.height() - line - 1))
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._drawing)
            painter.setPen(QColor(colours.faint))
            painter.drawText(QRectF(left, 0, right - left, line), Qt.AlignmentFlag.AlignLeft, self.caption())
            if left <= (x := self._timeline.x_of(self._playback.times[self._playback.wanted])) <= right:
                painter.fillRect(QRectF(x, line, 1.5, self.height()), QColor(colours.text))


class CodingLane(Lane):
    """Each frame's size, coloured by its type. Where frames share a column, the largest is drawn."""

    def has_content(self) -> bool:
        return self._traces.coding is not None

    def caption(self) -> str:
        coding, frame = self._traces.coding, self._playback.wanted
        assert coding
        kind = "" if coding.types[frame] == UNKNOWN else f"{coding.types[frame]}, "
        return f"Frame sizes (I bright, P blue, B grey) · this frame: {kind}{coding.sizes[frame]:,} bytes"

    def draw(self, painter: QPainter, left: int, edges: Floats, area: QRectF) -> None:
        coding, colours = self._traces.coding, theme.current()
        assert coding
        inks = {"I": QColor(colours.text), "P": QColor(colours.accent)}
        # By the square root, or the key frames would flatten all the others.
        heights = np.maximum(1, np.sqrt(coding.sizes / coding.sizes.max()) * area.height())
        firsts = np.maximum(np.searchsorted(coding.times, edges, "right") - 1, 0)
        for column, (first, last) in enumerate(pairwise(firsts)):
            frame = first + int(heights[first : last + 1].argmax())
            ink = inks.get(coding.types[frame]) or theme.see_through(QColor(colours.faint), 150)
            painter.fillRect(QRectF(left + column, area.bottom() - heights[frame], 1, heights[frame]), ink)


class SoundLane(Lane):
    """The waveform, with its loudest moment at full height."""

    def __init__(self, timeline: Timeline, playback: Playback, traces: Traces, sound: Sound) -> None:
        super().__init__("Sound", timeline, playback, traces)
        self._sound = sound
        sound.changed.connect(self.update)

    def has_content(self) -> bool:
        return self._traces.waveform is not None or bool(self._traces.sound_error)

    def caption(self) -> str:
        streams = self._playback.facts.audio_streams if self._playback.facts else 1
        state = self._traces.sound_error or ("muted" if self._sound.muted else self._sound.problem)
        return " · ".join(filter(None, ("Sound", f"the first of {streams} streams" * (streams > 1), state)))

    def draw(self, painter: QPainter, left: int, edges: Floats, area: QRectF) -> None:
        if (peaks := self._traces.waveform) is None:
            return
        places = (edges * PEAKS_PER_SECOND).astype(int).clip(0, len(peaks) - 1)
        levels = np.maximum.reduceat(peaks[: places[-1] + 1], places[:-1]) / max(peaks.max(), _QUIET)
        ink = QColor(theme.current().accent)
        for column, height in enumerate(np.maximum(1, levels * area.height()).tolist()):
            painter.fillRect(QRectF(left + column, area.center().y() - height / 2, 1, height), ink)
