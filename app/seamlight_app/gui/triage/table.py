"""The table of files."""

from typing import Any

from PySide6.QtCore import QItemSelectionModel, Qt
from PySide6.QtWidgets import QTableView

from seamlight.reports import triage
from seamlight.reports.triage import COLUMNS, Column, Row
from seamlight_app.gui.triage.views import Rows
from seamlight_app.gui.widgets import theme
from seamlight_app.gui.widgets.cards import Index
from seamlight_app.gui.widgets.common import tip

Role = Qt.ItemDataRole

_WIDTHS = 62, 200, 235, 54, 180, 160, 100, 84, 92, 70, 76, 215, 420
_NUMBERS = "Exhibit", "Score", "Copy group", "Duration", "Size"


class FileTable(QTableView):
    def __init__(self) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        self.files = _Files(self, len(COLUMNS), lambda row: row.item.path)
        self.setAccessibleName("Files")
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        header = self.horizontalHeader()
        # To paint itself, a header that follows the selection asks about every row.
        header.setSelectionModel(QItemSelectionModel(self.files, self))
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setSectionsMovable(True)
        header.setStretchLastSection(True)
        header.setSortIndicatorClearable(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setToolTip("Click to sort. A third click goes back to the most urgent first.")
        self.setSortingEnabled(True)
        for place, width in enumerate(_WIDTHS):
            self.setColumnWidth(place, width * self.fontMetrics().height() // 16)

    @property
    def order(self) -> tuple[Column | None, bool]:
        header = self.horizontalHeader()
        place, descending = header.sortIndicatorSection(), header.sortIndicatorOrder() is Qt.SortOrder.DescendingOrder
        return COLUMNS[place] if 0 <= place < len(COLUMNS) else None, descending


class _Files(Rows[Row]):
    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> str | None:
        return COLUMNS[section].title if role == Role.DisplayRole and orientation is Qt.Orientation.Horizontal else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role not in (Role.DisplayRole, Role.ToolTipRole, Role.ForegroundRole, Role.TextAlignmentRole):
            return None
        row, column = self.rows[index.row()], COLUMNS[index.column()]
        outcome = triage.outcome_of(row.item) if column is triage.OUTCOME and not row.item.waiting else None
        match role:
            case Role.ForegroundRole:
                return outcome and theme.current().colour(outcome)
            case Role.TextAlignmentRole:
                return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter if column.title in _NUMBERS else None
            case Role.ToolTipRole:
                return tip(text) if (text := column.text(row)) else None
        return f"{theme.MARKS[outcome]} {column.text(row)}" if outcome else column.text(row)
