"""A list of cards with a thumbnail and three lines, for files and for faces. Only visible cards cost anything."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import (
    QAbstractListModel,
    QModelIndex,
    QPersistentModelIndex,
    QPoint,
    QRect,
    QRectF,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QFont, QImage, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from seamlight.analysis.results import Verdict
from seamlight.reports import wording
from seamlight_app.gui.widgets import theme
from seamlight_app.gui.widgets.common import tip
from seamlight_app.gui.widgets.images import draw_fitted

Index = QModelIndex | QPersistentModelIndex


@dataclass(frozen=True)
class Card:
    title: str
    verdict: Verdict | None
    state: str  # shown instead of the outcome, if not empty
    detail: str
    picture: QImage | None
    stacked: bool = False  # it stands for others too
    indented: bool = False  # it is one of a stack that lies open


class CardList(QListView):
    chosen = Signal(object)

    def __init__(self, describe: Callable[[Any], Card]) -> None:
        super().__init__(uniformItemSizes=True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.empty_text = ""
        self.rows = _Rows(describe)
        self._quiet = False
        self._current: Hashable = None
        self.setModel(self.rows)
        self.setItemDelegate(_Painter(self.rows))
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.selectionModel().currentChanged.connect(self._current_changed)

    def show_keys(self, keys: Sequence[Hashable], current: Hashable) -> None:
        self._quiet = True
        if keys != self.rows.keys:
            scrolled = self.verticalScrollBar().value()
            self.rows.replace(keys)
            self.doItemsLayout()
            self.verticalScrollBar().setValue(scrolled)
        self.setAutoScroll(current != self._current)  # follow a new selection, but not one that is merely re-sorted
        self._current = current
        self.setCurrentIndex(self.rows.index(keys.index(current)) if current in keys else QModelIndex())
        self.setAutoScroll(True)
        self._quiet = False
        self.viewport().update()

    def move_by(self, rows: int) -> None:
        if self.rows.keys:
            self.setCurrentIndex(
                self.rows.index(min(max(self.currentIndex().row() + rows, 0), len(self.rows.keys) - 1))
            )

    def resizeEvent(self, event: QResizeEvent) -> None:
        """A row that appears below the list must not push the current card out of view."""
        seen = QRect(QPoint(), event.oldSize()).contains(self.visualRect(self.currentIndex()).center())
        super().resizeEvent(event)
        if seen:
            self.scrollTo(self.currentIndex())

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.rows.keys:
            with QPainter(self.viewport()) as painter:
                painter.setPen(QColor(theme.current().faint))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.viewport().rect().adjusted(14, 0, -14, 0), flags, self.empty_text)

    def _current_changed(self, index: QModelIndex) -> None:
        if index.isValid() and not self._quiet:
            self.chosen.emit(self.rows.keys[index.row()])


class _Rows(QAbstractListModel):
    def __init__(self, describe: Callable[[Any], Card]) -> None:
        super().__init__()
        self.keys: Sequence[Hashable] = []
        self._describe = describe

    def replace(self, keys: Sequence[Hashable]) -> None:
        self.beginResetModel()
        self.keys = keys
        self.endResetModel()

    def card(self, row: int) -> Card:
        return self._describe(self.keys[row])

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.keys)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role not in (Qt.ItemDataRole.ToolTipRole, Qt.ItemDataRole.AccessibleTextRole):
            return None
        card = self.card(index.row())
        outcome = f"{wording.outcome(card.verdict)}, {wording.score(card.verdict.score)}" if card.verdict else ""
        kinds = wording.kinds(card.verdict) if card.verdict else ""
        lines = card.title, card.state, outcome, "" if kinds in card.detail else kinds, card.detail
        text = "\n".join(filter(None, lines))
        return tip(text) if role == Qt.ItemDataRole.ToolTipRole else text


class _Painter(QStyledItemDelegate):
    def __init__(self, rows: _Rows) -> None:
        super().__init__(rows)
        self._rows = rows

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(120, 3 * option.fontMetrics.height() + 16)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        card, colours, area = self._rows.card(index.row()), theme.current(), option.rect.adjusted(6, 6, -6, -6)
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, QColor(colours.selection))
        if card.indented:
            painter.fillRect(QRect(area.x(), option.rect.y(), 2, option.rect.height()), QColor(colours.accent))
            area.setLeft(area.x() + 10)
        square = QRectF(area.x(), area.y(), area.height(), area.height())
        area.setLeft(round(square.right()) + 8)
        if card.stacked:
            square.adjust(0, 8, -8, 0)
            painter.setPen(QColor(colours.faint))
            painter.setBrush(QColor(colours.window))
            for step in (8, 4, 0):
                painter.drawRect(square.translated(step, -step))
        if card.picture:
            draw_fitted(painter, square, card.picture)
        else:
            painter.fillRect(square, QColor(colours.window))
        bold = QFont(option.font)
        bold.setBold(True)
        faint, verdict = QColor(colours.faint), card.verdict
        score = wording.number(verdict.score) if verdict and verdict.score is not None else ""
        if card.state or not verdict:
            status = card.state, faint
        else:
            status = (
                f"{theme.MARKS[verdict.outcome]} {wording.OUTCOMES[verdict.outcome]}",
                colours.colour(verdict.outcome),
            )
        lines = (card.title, QColor(colours.text), bold), (*status, option.font), (card.detail, faint, option.font)
        for number, (text, colour, font) in enumerate(lines):
            place = QRect(area.x(), area.y() + number * area.height() // 3, area.width(), area.height() // 3)
            painter.setFont(font)
            painter.setPen(colour)
            if number == 0:
                painter.drawText(place, Qt.AlignmentFlag.AlignRight, score)
                place.adjust(0, 0, -painter.fontMetrics().horizontalAdvance(f"{score} "), 0)
            cut = Qt.TextElideMode.ElideRight if number else Qt.TextElideMode.ElideMiddle
            painter.drawText(
                place, Qt.TextFlag.TextSingleLine, painter.fontMetrics().elidedText(text, cut, place.width())
            )
        painter.restore()
