"""A strip over the timeline with the whole file's flagged stretches, whichever lanes and times are in sight."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from seamlight.analysis.results import Outcome, Stretch
from seamlight_app.gui.state.playback import Playback
from seamlight_app.gui.state.workspace import Workspace
from seamlight_app.gui.viewer.timeline import Timeline
from seamlight_app.gui.widgets import theme

_NARROWEST = 4  # pixels: one second in two hours must still be seen and hit


class Overview(QWidget):
    def __init__(self, workspace: Workspace, playback: Playback, timeline: Timeline) -> None:
        super().__init__()
        self._workspace, self._playback, self._timeline = workspace, playback, timeline
        self.setAccessibleName("Overview")
        self.setToolTip("Every flagged stretch of the file. Click one to go to it and its face.")
        self.setFixedHeight(self.fontMetrics().height() + 2)
        for signal in (playback.arrived, timeline.view_changed):
            signal.connect(self.update)
        for signal in (playback.opened, workspace.shown_changed):
            signal.connect(self._refresh)
        self.hide()

    def stretches(self) -> list[tuple[int, Stretch, QRectF]]:
        """Each with its face and its place in the strip."""
        faces = self._workspace.shown.faces if self._workspace.shown else ()
        return [(face.id, each, self._area(each.start, each.end)) for face in faces for each in face.track.stretches]

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, (left, right), facts = theme.current(), self._timeline.plotted_span(), self._playback.facts
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours.panel))
            painter.setPen(QColor(colours.faint))
            painter.drawText(QRectF(0, 0, left - 6, self.height()), Qt.AlignmentFlag.AlignRight, "All")
            if not facts:
                return
            painter.fillRect(self._area(0, facts.duration), QColor(colours.window))
            for *_, area in self.stretches():
                painter.fillRect(area, colours.colour(Outcome.FLAGGED))
            first, last = self._timeline.time_at(left), self._timeline.time_at(right)
            if first > 0 or last < facts.duration:
                painter.setPen(QColor(colours.accent))
                painter.drawRect(self._area(max(first, 0), min(last, facts.duration)).adjusted(0, -2, 0, 1))
            here = self._x_of(self._playback.times[self._playback.wanted])
            painter.fillRect(QRectF(here, 0, 1.5, self.height()), QColor(colours.text))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        x, origin = event.position().x(), self._x_of(0)
        time = (x - origin) / (self._x_of(1) - origin)
        hit = [(face, each) for face, each, area in self.stretches() if area.left() <= x <= area.right()]
        if hit:
            face, stretch = max(hit, key=lambda each: each[1].score)
            self._workspace.select_face(face)
            self._playback.seek(min(max(self._playback.frame_at(time), stretch.first_frame), stretch.last_frame))
        else:
            self._playback.seek_time(time)
        self._timeline.bring_into_sight(self._playback.times[self._playback.wanted])

    def _refresh(self) -> None:
        self.setVisible(bool(self._playback.facts and self._playback.facts.frames > 1))
        self.update()

    def _x_of(self, seconds: float) -> float:
        (left, right), (first, last) = self._timeline.plotted_span(), self._timeline.whole
        return left + (right - left) * (seconds - first) / (last - first)

    def _area(self, start: float, end: float) -> QRectF:
        left = self._x_of(start)
        return QRectF(left, 3, max(_NARROWEST, self._x_of(end) - left), self.height() - 6)
