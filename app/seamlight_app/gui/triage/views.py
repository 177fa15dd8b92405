"""What the table and the gallery share: a list of rows that can be replaced without losing the selection."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import groupby
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QItemSelection, QItemSelectionModel, Qt
from PySide6.QtWidgets import QAbstractItemView, QTableView

from seamlight_app.gui.widgets.cards import Index


class Rows[T](QAbstractTableModel):
    """Qt asks only for the cells in sight. A selection is handled as ranges, never cell by cell."""

    def __init__(self, view: QAbstractItemView, columns: int, key: Callable[[T], Hashable]) -> None:
        super().__init__(view)
        self.rows: Sequence[T] = []
        self._view, self._columns, self._key = view, columns, key
        view.setModel(self)
        view.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        view.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return self._columns

    @property
    def chosen(self) -> list[T]:
        spans = self._view.selectionModel().selection().toList()
        return [self.rows[n] for n in sorted({n for span in spans for n in range(span.top(), span.bottom() + 1)})]

    @property
    def current(self) -> T | None:
        index = self._view.currentIndex()
        return self.rows[index.row()] if index.isValid() else None

    def replace(self, rows: Sequence[T]) -> None:
        keys = list(map(self._key, rows))
        if keys == list(map(self._key, self.rows)):
            self.rows = rows
            self._view.viewport().update()
            return
        chosen, current = set(map(self._key, self.chosen)), self.current and self._key(self.current)
        scrolled = self._view.verticalScrollBar().value()
        self.beginResetModel()
        self.rows = rows
        self.endResetModel()
        selection, flags = QItemSelection(), QItemSelectionModel.SelectionFlag
        for selected, run in groupby(range(len(keys)) if chosen else (), lambda place: keys[place] in chosen):
            if selected:
                places = list(run)
                selection.select(self.index(places[0], 0), self.index(places[-1], self._columns - 1))
        self._view.selectionModel().select(selection, flags.ClearAndSelect)
        if current is not None and current in keys:
            self._view.selectionModel().setCurrentIndex(self.index(keys.index(current), 0), flags.NoUpdate)
        self._view.doItemsLayout()
        self._view.verticalScrollBar().setValue(scrolled)

    def go_to(self, wanted: Callable[[T], Any]) -> None:
        if (place := next((n for n, row in enumerate(self.rows) if wanted(row)), None)) is not None:
            self._view.setCurrentIndex(self.index(place, 0))


def set_up_dialog_table(table: QTableView, widths: Iterable[int]) -> None:
    """After it has its model. One row can be selected at a time."""
    table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
    table.verticalHeader().hide()
    table.horizontalHeader().setStretchLastSection(True)
    table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
    for place, width in enumerate(widths):
        table.setColumnWidth(place, width)
