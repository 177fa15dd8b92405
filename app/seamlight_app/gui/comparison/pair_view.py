"""Two aligned pictures: side by side, under a wipe, flickered, or as their difference."""

from enum import StrEnum

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QTransform, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from seamlight.reports import comparison_wording
from seamlight_app.gui.comparison.playback import PairPlayback, PairScreen
from seamlight_app.gui.viewer.video_view import BACKDROP, INK, paint_label
from seamlight_app.gui.widgets import theme

_MOST_ZOOM = 32


class Mode(StrEnum):
    SIDE_BY_SIDE = "Side by side"
    WIPE = "Wipe"
    FLICKER = "Flicker"
    DIFFERENCE = "Difference"


class PairView(QWidget):
    """Both pictures share one zoom. The wheel zooms about the pointer, and dragging pans or moves the wipe."""

    def __init__(self, playback: PairPlayback) -> None:
        super().__init__()
        self._playback = playback
        self.mode, self.flipped, self.boxes, self.wipe = Mode.SIDE_BY_SIDE, False, True, 0.5
        self._zoom, self._shift, self._dragged = 1.0, QPointF(), QPointF()
        self.setMinimumSize(480, 240)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        playback.arrived.connect(self.update)

    def paintEvent(self, event: QPaintEvent) -> None:
        screen, whole = self._playback.screen, QRectF(self.rect())
        with QPainter(self) as painter:
            painter.fillRect(whole, BACKDROP)
            if not isinstance(screen, PairScreen):
                painter.setPen(QColor(theme.DARK.faint))
                painter.drawText(whole, Qt.AlignmentFlag.AlignCenter, self._playback.error)
                return
            ours = screen.picture, f"Questioned, frame {screen.frame}"
            known = screen.reference is not None
            theirs = screen.reference, f"Reference, frame {screen.reference_frame}" if known else "Not in the reference"
            if self.mode is Mode.SIDE_BY_SIDE:
                for pane, shown in zip(self._panes(), (ours, theirs), strict=True):
                    self._paint(painter, pane, pane, *shown)
            elif self.mode is Mode.WIPE:
                edge = self.wipe * self.width()
                self._paint(painter, whole, whole.adjusted(0, 0, edge - self.width(), 0), *ours)
                self._paint(painter, whole, whole.adjusted(edge, 0, 0, 0), *theirs)
                painter.fillRect(QRectF(edge - 1, 0, 2, self.height()), INK)
            elif self.mode is Mode.DIFFERENCE and known:
                self._paint(painter, whole, whole, screen.detail, comparison_wording.DIFFERENCE)
            else:
                self._paint(painter, whole, whole, *(theirs if self.flipped or self.mode is Mode.DIFFERENCE else ours))

    def wheelEvent(self, event: QWheelEvent) -> None:
        pane = next((each for each in self._panes() if each.contains(event.position())), self._panes()[0])
        zoom = min(max(self._zoom * 2 ** (event.angleDelta().y() / 360), 1), _MOST_ZOOM)
        pointer = event.position() - pane.center()
        self._shift = pointer - (pointer - self._shift) * (zoom / self._zoom) if zoom > 1 else QPointF()
        self._zoom = zoom
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._dragged = event.position()
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.mode is Mode.WIPE and event.buttons() & Qt.MouseButton.LeftButton:
            self.wipe = min(max(event.position().x() / self.width(), 0), 1)
        elif self._zoom > 1:
            self._shift += event.position() - self._dragged
        self._dragged = event.position()
        self.update()

    def _panes(self) -> list[QRectF]:
        if self.mode is not Mode.SIDE_BY_SIDE:
            return [QRectF(self.rect())]
        half = QSizeF(self.width() / 2 - 2, self.height())
        return [QRectF(QPointF(left, 0), half) for left in (0, self.width() / 2 + 2)]

    def _paint(self, painter: QPainter, pane: QRectF, clip: QRectF, image: QImage | None, name: str) -> None:
        facts, screen = self._playback.facts, self._playback.screen
        assert facts and screen
        picture = QRectF(0, 0, facts.width, facts.height)
        scale = self._zoom * min(pane.width() / facts.width, pane.height() / facts.height)
        corner = pane.center() + self._shift - picture.center() * scale
        transform = QTransform(scale, 0, 0, scale, corner.x(), corner.y())
        painter.save()
        painter.setClipRect(clip)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, scale * self.devicePixelRatioF() < 1)
        if image:
            painter.drawImage(transform.mapRect(picture), image)
        painter.setPen(QPen(QColor(theme.DARK.accent), 1.5))
        for change in self._playback.kept.result.changes if self.boxes and image else ():
            if change.start <= screen.time <= change.end:
                painter.drawRect(transform.mapRect(QRectF(*change.box)))
        paint_label(painter, clip.topLeft() + QPointF(8, self.fontMetrics().height() + 12), name, INK)
        painter.restore()
