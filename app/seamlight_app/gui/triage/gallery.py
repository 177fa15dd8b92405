"""The gallery of every face in the case."""

from typing import NamedTuple

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from seamlight.cases.items import Item, ListedFace
from seamlight.reports import wording
from seamlight_app.gui.state.face_pictures import FacePictures
from seamlight_app.gui.triage.views import Rows
from seamlight_app.gui.widgets import theme
from seamlight_app.gui.widgets.cards import Index
from seamlight_app.gui.widgets.common import tip
from seamlight_app.gui.widgets.images import draw_fitted

_PICTURE, _MARGIN = 112, 7


class Tile(NamedTuple):
    item: Item
    face: ListedFace


class Gallery(QListView):
    def __init__(self, pictures: FacePictures) -> None:
        super().__init__(uniformItemSizes=True, isWrapping=True, flow=QListView.Flow.LeftToRight)
        self.tiles = _Tiles(self, 1, lambda tile: (tile.item.path, *tile.face[:2]))
        self.setAccessibleName("Faces")
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setItemDelegate(_Painter(self.tiles, pictures))
        pictures.arrived.connect(self.viewport().update)


class _Tiles(Rows[Tile]):
    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role not in (Qt.ItemDataRole.ToolTipRole, Qt.ItemDataRole.AccessibleTextRole):
            return None
        item, (_, _, name, verdict) = self.rows[index.row()]
        lines = f"{name} in {item.path}", f"{wording.outcome(verdict)}, {wording.score(verdict.score)}"
        text = "\n".join(filter(None, (*lines, wording.kinds(verdict), ", ".join(item.tags))))
        return tip(text) if role == Qt.ItemDataRole.ToolTipRole else text


class _Painter(QStyledItemDelegate):
    def __init__(self, tiles: _Tiles, pictures: FacePictures) -> None:
        super().__init__(tiles)
        self._tiles, self._pictures = tiles, pictures

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(_PICTURE + 2 * _MARGIN, _PICTURE + 2 * _MARGIN + 3 * option.fontMetrics.height())

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        (item, face), colours, metrics = self._tiles.rows[index.row()], theme.current(), option.fontMetrics
        square, outcome = (
            QRect(option.rect.x() + _MARGIN, option.rect.y() + _MARGIN, _PICTURE, _PICTURE),
            face.verdict.outcome,
        )
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, QColor(colours.selection))
        painter.fillRect(square, QColor(colours.window))
        painter.setPen(QColor(colours.faint))
        if (picture := self._pictures.of(item, face)) is not None and picture.isNull():
            painter.drawText(square, Qt.AlignmentFlag.AlignCenter, "Cannot be shown")
        elif picture is not None:
            draw_fitted(painter, QRectF(square), picture)
        painter.fillRect(QRect(square.x(), square.bottom() - 2, _PICTURE, 3), colours.colour(outcome))
        lines = (
            (f"{theme.MARKS[outcome]} {wording.number(face.verdict.score)} · {face.name}", colours.colour(outcome)),
            (item.path.name, QColor(colours.text)),
            (", ".join(item.tags), QColor(colours.accent)),
        )
        for number, (text, colour) in enumerate(lines):
            place = QRect(square.x(), square.bottom() + 3 + number * metrics.height(), _PICTURE, metrics.height())
            cut = Qt.TextElideMode.ElideMiddle if number == 1 else Qt.TextElideMode.ElideRight
            painter.setPen(colour)
            painter.drawText(place, Qt.TextFlag.TextSingleLine, metrics.elidedText(text, cut, _PICTURE))
        painter.restore()
