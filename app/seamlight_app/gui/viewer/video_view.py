"""The picture, with boxes and overlays, zoom and pan."""

from collections.abc import Iterator, Mapping
from typing import get_args

from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QAction,
    QColor,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QSizePolicy, QWidget

from seamlight.analysis.positions import Position
from seamlight.cases.records import Drawing, Shape
from seamlight.reports import wording
from seamlight_app.gui.state.inspection import Inspection
from seamlight_app.gui.state.playback import Playback, Screen
from seamlight_app.gui.state.shown import ShownFace
from seamlight_app.gui.state.workspace import Workspace
from seamlight_app.gui.widgets import theme

BACKDROP, _PLATE, INK = QColor("#0d0f12"), QColor(13, 15, 18, 205), QColor("#e4e7ec")
_DRAWN = QColor("#ff4fd8")
_MOST_ZOOM = 64


class VideoView(QWidget):
    zoomed = Signal()
    drawn = Signal(object)

    def __init__(
        self, workspace: Workspace, playback: Playback, inspection: Inspection, actions: Mapping[str, QAction]
    ) -> None:
        super().__init__()
        self._workspace, self._playback, self._inspection, self._actions = workspace, playback, inspection, actions
        self.opacity = 0.7
        self._zoom: float | None = None  # None fits the view
        self._centre = QPointF()
        self._pressed = self._dragged = QPointF()
        self._tool: Shape | None = None
        self._sketch: Drawing | None = None
        self.setMinimumSize(320, 180)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        playback.opened.connect(self.fit)
        playback.opened.connect(lambda: self._set_tool(None))
        for signal in (playback.arrived, workspace.face_changed, workspace.shown_changed, inspection.changed):
            signal.connect(self.update)

    @property
    def zoom(self) -> float:
        """Screen pixels for each pixel of the picture."""
        return self.transform().m11() * self.devicePixelRatioF()

    def fit(self) -> None:
        self._set_zoom(None)

    def toggle_tool(self, shape: Shape) -> None:
        """The next drag draws this, on a picture that stands still."""
        self._playback.play(0)
        self._set_tool(None if shape == self._tool else shape)

    def zoom_to(self, zoom: float, anchor: QPointF | None = None) -> None:
        middle = QRectF(self.rect()).center()
        anchor = middle if anchor is None else anchor
        under = self.transform().inverted()[0].map(anchor)
        scale = min(max(zoom, 0.02), _MOST_ZOOM) / self.devicePixelRatioF()
        self._centre = under - (anchor - middle) / scale
        self._set_zoom(scale)

    def transform(self) -> QTransform:
        """From the picture's pixels to the widget's."""
        picture = self._picture_area()
        scale = self._zoom or min(self.width() / picture.width(), self.height() / picture.height())
        corner = QRectF(self.rect()).center() - (self._centre if self._zoom else picture.center()) * scale
        return QTransform(scale, 0, 0, scale, round(corner.x()), round(corner.y()))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), BACKDROP)
            if screen := self._playback.screen:
                self._paint_picture(painter, screen)
                if self._actions["boxes"].isChecked():
                    for face, position, box in self._boxes():
                        self._paint_box(painter, face, position, box)
                self._paint_drawings(painter, screen)
            else:
                painter.setPen(QColor(theme.DARK.faint))
                text = f"Nothing to show: {self._playback.error}." if self._playback.error else "Opening…"
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, text)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_to(self.zoom * 2 ** (event.angleDelta().y() / 360), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = self._dragged = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._tool:
            self._sketch = Drawing(self._tool, *self._in_picture(self._pressed), *self._in_picture(event.position()))
            self.update()
        elif self._zoom:
            self._centre -= (event.position() - self._dragged) / self._zoom
            self._dragged = event.position()
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        dragged, sketch, self._sketch = (event.position() - self._pressed).manhattanLength() >= 4, self._sketch, None
        if dragged and sketch:
            self.drawn.emit(sketch)
            self._set_tool(None)
        elif not dragged:
            for face, _, box in self._boxes():
                if box.contains(event.position()):
                    self._workspace.select_face(face.id)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._set_zoom(self._zoom)

    def _set_zoom(self, zoom: float | None) -> None:
        self._zoom = zoom
        area = self._picture_area()
        self._playback.screen_pixels = round(self.zoom * max(area.width(), area.height()))
        self._set_tool(self._tool)
        self.zoomed.emit()
        self.update()

    def _set_tool(self, shape: Shape | None) -> None:
        self._tool, cursors = shape, Qt.CursorShape
        for each in get_args(Shape):
            self._actions[f"draw_{each}"].setChecked(each == shape)
        self.setCursor(cursors.CrossCursor if shape else cursors.OpenHandCursor if self._zoom else cursors.ArrowCursor)

    def _in_picture(self, point: QPointF) -> tuple[float, float]:
        inside, area = self.transform().inverted()[0].map(point), self._picture_area()
        return round(min(max(inside.x(), 0), area.width()), 1), round(min(max(inside.y(), 0), area.height()), 1)

    def _paint_drawings(self, painter: QPainter, screen: Screen) -> None:
        notes = self._workspace.shown.bookmarks if self._workspace.shown else ()
        drawings = [each for note in notes if note.frame == screen.frame for each in note.drawings]
        lines = [
            self.transform().map(QLineF(*line)) for each in (*drawings, self._sketch) if each for line in each.lines
        ]
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for colour, width in ((_PLATE, 4.5), (_DRAWN, 2.5)):
            painter.setPen(QPen(colour, width, c=Qt.PenCapStyle.RoundCap))
            painter.drawLines(lines)

    def _picture_area(self) -> QRectF:
        facts = self._playback.facts
        return QRectF(0, 0, facts.width, facts.height) if facts else QRectF(self.rect())

    def _boxes(self) -> Iterator[tuple[ShownFace, Position, QRectF]]:
        shown, screen, transform = self._workspace.shown, self._playback.screen, self.transform()
        for face in shown.faces if shown else ():
            if screen and (position := face.at(screen.frame, screen.time)):
                yield face, position, transform.mapRect(QRectF(*position.box))

    def _paint_picture(self, painter: QPainter, screen: Screen) -> None:
        area, inspected = self._picture_area(), self._inspection.current
        painter.save()
        painter.setTransform(self.transform(), True)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self.zoom < 1 and not self._playback.speed)
        painter.drawImage(area, screen.picture)
        painter.setOpacity(self.opacity)
        legends = []
        if screen.detail and self._actions["wavelet"].isChecked():
            painter.drawImage(area, screen.detail)
            legends.append(("wavelet", f"{wording.WAVELET}: {self._inspection.wavelets.band}"))
        if self._actions["heat"].isChecked():
            ready = inspected and inspected.request.frame == screen.frame
            if inspected and ready and inspected.heat_layer:
                painter.drawImage(QPointF(*inspected.corner), inspected.heat_layer)
                legends.append(("grad-cam", wording.GRAD_CAM))
            else:
                legends.append(("", "Grad-CAM is drawn on the selected face, when paused"))
        painter.restore()
        for line, (name, text) in enumerate(legends):
            plate = paint_label(painter, QPointF(8, self.height() - 8 - 34 * line - 8), text, INK)
            if scale := self._inspection.legends.get(name):
                painter.drawImage(QRectF(plate.bottomLeft(), QSizeF(plate.width(), 7)), scale)

    def _paint_box(self, painter: QPainter, face: ShownFace, position: Position, box: QRectF) -> None:
        outcome, selected = face.track.verdict.outcome, face.id == self._workspace.face_id
        colour = theme.DARK.colour(outcome)
        # Dashes say that this frame was not sampled, and the box is only carried between its neighbours.
        painter.setPen(
            QPen(colour, 2 if selected else 1, Qt.PenStyle.SolidLine if position.sample else Qt.PenStyle.DashLine)
        )
        painter.drawRect(box)
        score = (
            f" · {wording.number(position.sample.score)}" if position.sample and not position.sample.declined else ""
        )
        corner = QPointF(box.left(), max(box.top() - 2, 20))
        paint_label(painter, corner, f"{theme.MARKS[outcome]} {face.face.name[:30]}{score}", colour)


def paint_label(painter: QPainter, bottom_left: QPointF, text: str, colour: QColor) -> QRectF:
    plate = QRectF(0, 0, painter.fontMetrics().horizontalAdvance(text) + 10, painter.fontMetrics().height() + 4)
    plate.moveBottomLeft(bottom_left)
    painter.fillRect(plate, _PLATE)
    painter.setPen(colour)
    painter.drawText(plate, Qt.AlignmentFlag.AlignCenter, text)
    return plate
