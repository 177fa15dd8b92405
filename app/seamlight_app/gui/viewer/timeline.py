"""A lane of scores for each face. Click or drag to seek, Shift-drag to select a range, wheel to zoom."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QGraphicsRectItem, QScrollBar, QWidget

from seamlight.analysis.results import Outcome
from seamlight.models.card import Thresholds
from seamlight.reports import wording
from seamlight_app.gui.state.playback import Playback
from seamlight_app.gui.state.shown import Shown, ShownFace
from seamlight_app.gui.state.workspace import Workspace
from seamlight_app.gui.widgets import theme
from seamlight_app.gui.widgets.common import row

_LANE_PIXELS = 56
_PITCH = 1.5  # a lane's scores span 1; above them go its name and its flagged stretches
_TOP = 1.44
_BAR = 0.07  # the height of the bar over a flagged stretch
_MOST_DOTS = 600


class Timeline(QWidget):
    range_changed = Signal()
    view_changed = Signal()  # the stretch in sight

    def __init__(self, workspace: Workspace, playback: Playback) -> None:
        super().__init__()
        self._workspace, self._playback = workspace, playback
        self.range: tuple[int, int] | None = None
        self.lanes: list[ShownFace] = []
        self.whole = 0.0, 1.0  # the times at its two ends, when it is not zoomed
        self._anchor: int | None = None
        self.plot = pg.PlotWidget(axisItems={"bottom": _TimeAxis("bottom")}, enableMenu=False)
        self.plot.setMouseEnabled(x=True, y=False)
        self.plot.hideButtons()
        self.plot.disableAutoRange()
        self.plot.getAxis("left").setWidth(36)
        self.plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plot.setToolTip(__doc__)
        self._view = self.plot.getViewBox()
        self._marks = _Marks(self)
        self._scroll = QScrollBar(Qt.Orientation.Vertical)
        self.setLayout(row(self.plot, self._scroll))
        self.setMinimumHeight(110)
        self.plot.viewport().installEventFilter(self)
        self._scroll.valueChanged.connect(self.refresh)
        self._view.sigXRangeChanged.connect(lambda: self._marks.update())
        for signal in (self._view.sigXRangeChanged, self._view.sigResized):
            signal.connect(lambda: self.view_changed.emit())
        workspace.face_changed.connect(self._follow_face)
        playback.opened.connect(self._reset)
        playback.arrived.connect(self._marks.update)

    def set_range(self, first: int | None, last: int | None = None) -> None:
        self.range = None if first is None or last is None else (min(first, last), max(first, last))
        self._marks.update()
        self.range_changed.emit()

    def x_of(self, seconds: float) -> float:
        return float(self._view.mapViewToScene(pg.Point(seconds, 0)).x())

    def time_at(self, x: float) -> float:
        return float(self._view.mapSceneToView(pg.Point(x, 0)).x())

    def bring_into_sight(self, seconds: float) -> None:
        first, last = self._view.viewRange()[0]
        if not first <= seconds <= last:
            self._view.translateBy(x=seconds - (first + last) / 2)

    def plotted_span(self) -> tuple[int, int]:
        area = self._view.sceneBoundingRect()
        return round(area.left()), round(area.right())

    def refresh(self) -> None:
        """Only the lanes in sight are drawn, so a crowd costs no more than a few faces."""
        shown, colours = self._workspace.shown, theme.current()
        faces, room = shown.faces if shown else (), self._room()
        self._scroll.setMaximum(max(0, len(faces) - room))
        self._scroll.setVisible(len(faces) > room)
        self.lanes = list(faces[self._scroll.value() :][:room])
        self.plot.clear()
        self.plot.setBackground(colours.panel)
        for side in ("left", "bottom"):
            self.plot.getAxis(side).setPen(colours.line)
            self.plot.getAxis(side).setTextPen(colours.faint)
        ticks = []
        for position, face in enumerate(self.lanes):
            assert shown and shown.review
            limits, floor = shown.review.analysis.settings.thresholds, -position * _PITCH
            self._draw_lane(shown, face, limits, floor)
            ticks += [(floor + value, wording.number(value)) for value in (limits.lower, limits.upper)]
        self.plot.getAxis("left").setTicks([ticks])
        self.plot.setYRange(_TOP - max(1, len(self.lanes)) * _PITCH, _TOP, padding=0)
        self._marks.update()

    def eventFilter(self, watched: Any, event: QEvent) -> bool:
        if not isinstance(event, QMouseEvent) or not event.buttons() & Qt.MouseButton.LeftButton:
            return False
        point = self._view.mapSceneToView(event.position())
        frame = self._playback.frame_at(point.x())
        if event.type() != QEvent.Type.MouseMove:
            self._anchor = frame if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else None
            if 0 <= (lane := int((_TOP - point.y()) // _PITCH)) < len(self.lanes):
                self._workspace.select_face(self.lanes[lane].id)
        if self._anchor is not None:
            self.set_range(self._anchor, frame)
        self._playback.seek(frame)
        return True

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._marks.setGeometry(self.plot.rect())
        self.refresh()

    def paint_marks(self, painter: QPainter) -> None:
        colours, playback, height = theme.current(), self._playback, self._view.height()
        painter.setClipRect(self._view.sceneBoundingRect())
        if self.range:
            left, right = (self.x_of(playback.times[frame]) for frame in self.range)
            painter.fillRect(
                QRectF(left, 0, max(1, right - left), height), theme.see_through(QColor(colours.accent), 60)
            )
        painter.setPen(QColor(colours.text))
        for note in self._workspace.shown.bookmarks if self._workspace.shown else ():
            if note.time is not None:
                painter.drawText(QRectF(self.x_of(note.time) - 10, -2, 20, 16), Qt.AlignmentFlag.AlignCenter, "▼")
        if playback.facts:
            painter.fillRect(QRectF(self.x_of(playback.times[playback.wanted]), 0, 1.5, height), QColor(colours.text))

    def _room(self) -> int:
        return max(1, (self.height() - 24) // _LANE_PIXELS)

    def _reset(self) -> None:
        duration = (self._playback.facts.duration if self._playback.facts else 0) or 1
        edge = duration * 0.004
        self._view.setLimits(xMin=-edge, xMax=duration + edge, minXRange=min(0.2, duration))
        self.whole = -edge, duration + edge
        self.plot.setXRange(*self.whole, padding=0)
        self.set_range(None)
        self.refresh()

    def _follow_face(self) -> None:
        shown, face = self._workspace.shown, self._workspace.face
        if shown and face and face.id not in [lane.id for lane in self.lanes]:
            self._scroll.setMaximum(len(shown.faces))
            self._scroll.setValue(shown.faces.index(face))
        self.refresh()

    def _draw_lane(self, shown: Shown, face: ShownFace, limits: Thresholds, floor: float) -> None:
        colours, selected = theme.current(), face.id == self._workspace.face_id
        first, last = face.track.samples[0].start, face.track.samples[-1].end
        for outcome, low, high in (
            (Outcome.NO_INDICATION, 0, limits.lower),
            (Outcome.INCONCLUSIVE, limits.lower, limits.upper),
            (Outcome.FLAGGED, limits.upper, 1),
        ):
            for track in face.face.joined or [face.track]:
                start, end = track.samples[0].start, track.samples[-1].end
                self._shade(QRectF(start, floor + low, end - start, high - low), colours.colour(outcome), 42)
        for stretch in face.track.stretches:
            for low, height, alpha in ((0, 1, 60), (1, _BAR, 255)):
                area = QRectF(stretch.start, floor + low, stretch.end - stretch.start, height)
                self._shade(area, colours.colour(Outcome.FLAGGED), alpha)
        if face.compared_line is not None and shown.compared:
            other = QColor(colours.accent)
            self._curve(face.compared_line, floor, other, "s")
            level = floor + shown.compared.settings.thresholds.upper
            self.plot.plot([first, last], [level, level], pen=pg.mkPen(other, style=Qt.PenStyle.DotLine))
        self._curve(face.line, floor, QColor(colours.text if selected else colours.faint), "o")
        declined = face.declined[:: 1 + len(face.declined) // _MOST_DOTS]
        self.plot.plot(
            declined,
            np.full(len(declined), floor + 0.06),
            pen=None,
            symbol="x",
            symbolSize=6,
            symbolPen=None,
            symbolBrush=colours.faint,
        )
        name = pg.TextItem(face.face.name[:40], colours.text if selected else colours.faint, anchor=(0, 0.9))
        name.setPos(first, floor + 1 + _BAR * bool(face.track.stretches))
        self.plot.addItem(name)

    def _curve(self, line: Any, floor: float, colour: QColor, symbol: str) -> None:
        dots = {"symbol": symbol, "symbolSize": 4, "symbolPen": None, "symbolBrush": colour}
        few = line.shape[1] <= _MOST_DOTS
        curve = self.plot.plot(
            line[0], line[1] + floor, pen=colour, connect="finite", antialias=few, **dots if few else {}
        )
        curve.setClipToView(not few)
        curve.setDownsampling(auto=line.shape[1] > 20_000, method="peak")

    def _shade(self, area: QRectF, colour: QColor, alpha: int) -> None:
        item = QGraphicsRectItem(area)
        item.setPen(Qt.PenStyle.NoPen)
        item.setBrush(theme.see_through(colour, alpha))
        self.plot.addItem(item)


class _Marks(QWidget):
    """The playhead, bookmarks and the selected range, over the plot."""

    def __init__(self, timeline: Timeline) -> None:
        super().__init__(timeline.plot)
        self._timeline = timeline
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._timeline.paint_marks(painter)


class _TimeAxis(pg.AxisItem):
    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        texts = (wording.timecode(max(value, 0)).removeprefix("00:") for value in values)
        return [text.removesuffix(".000") if spacing >= 1 else text for text in texts]
