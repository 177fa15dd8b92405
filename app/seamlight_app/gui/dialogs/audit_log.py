"""The case's audit log, to read and search."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDialog, QLineEdit, QPlainTextEdit, QTableView, QWidget

from seamlight.cases.case import Case
from seamlight.reports.triage import folded
from seamlight_app.gui.state.workspace import Workspace
from seamlight_app.gui.triage.views import Rows, set_up_dialog_table
from seamlight_app.gui.widgets.cards import Index
from seamlight_app.gui.widgets.common import STRETCH, button, column, label, row

_COLUMNS = {"id": "Entry", "time": "Time", "account": "Account", "action": "Action", "about": "About"}
_WIDTHS = 60, 200, 110, 220

Entry = dict[str, Any]


class AuditLog(QDialog):
    def __init__(self, parent: QWidget, workspace: Workspace, case: Case, verify: QAction) -> None:
        super().__init__(parent)
        self.setWindowTitle("Audit log")
        self._all: Sequence[Entry] = []
        self._closed = False
        self.search = QLineEdit(placeholderText="Search the log", clearButtonEnabled=True)
        self.table = QTableView(showGrid=False, wordWrap=False)
        self.entries = _Entries(self.table, len(_COLUMNS), lambda entry: entry["id"])
        set_up_dialog_table(self.table, _WIDTHS)
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.detail = QPlainTextEdit(readOnly=True, placeholderText="Select an entry to see all of it.")
        self.detail.setMaximumHeight(8 * self.fontMetrics().height())
        self.head = label("Reading…", "faint")
        self.head.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        check, close = button(verify.text(), self.accept), button("Close", self.accept)
        check.clicked.connect(verify.trigger)
        for each in (check, close):
            each.setAutoDefault(False)
        self.setLayout(column(self.search, self.table, self.detail, row(self.head, STRETCH, check, close), margin=12))
        self.resize(1040, 620)
        self.search.textChanged.connect(self._list)
        self.table.selectionModel().currentChanged.connect(self._show_entry)
        workspace.records.run(case.described_log, self._fill)

    def done(self, result: int) -> None:
        self._closed = True
        super().done(result)

    def _fill(self, entries: Sequence[Entry]) -> None:
        if not self._closed:
            self._all = entries[::-1]
            last = f". The hash of the last is {entries[-1]['hash']}" if entries else ""
            self.head.setText(f"Entries: {len(entries):,}{last}")
            self._list()

    def _list(self) -> None:
        found = self._all
        for word in folded(self.search.text()).split():
            found = [entry for entry in found if word in folded(" ".join(str(entry[name]) for name in _COLUMNS))]
        self.entries.replace(found)

    def _show_entry(self) -> None:
        entry = self.entries.current or {}
        lines = (
            f"{name}: {entry[name]}"
            for name in ("about", "details", "subject", "subject_id", "digest", "hash")
            if entry.get(name)
        )
        self.detail.setPlainText("\n".join(lines))


class _Entries(Rows[Entry]):
    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        across = role == Qt.ItemDataRole.DisplayRole and orientation is Qt.Orientation.Horizontal
        return [*_COLUMNS.values()][section] if across else None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        name = [*_COLUMNS][index.column()]
        text = str(self.rows[index.row()][name])[:300]
        return text.replace("T", " ") if name == "time" else text
