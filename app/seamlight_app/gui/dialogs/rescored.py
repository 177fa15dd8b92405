"""The whole case before and after it was scored with another detector."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QTableView, QWidget

from seamlight.cases.case import Case
from seamlight.cases.rescored import Rescored, rescored
from seamlight.reports import wording
from seamlight_app.gui.state.workspace import Workspace
from seamlight_app.gui.triage.views import Rows, set_up_dialog_table
from seamlight_app.gui.widgets import theme
from seamlight_app.gui.widgets.cards import Index
from seamlight_app.gui.widgets.common import STRETCH, button, column, label, row

Role = Qt.ItemDataRole

_COLUMNS = {"Exhibit": 62, "File": 220, "Before": 250, "Score before": 96, "After": 250, "Score after": 90}


class RescoredDialog(QDialog):
    def __init__(self, parent: QWidget, workspace: Workspace, case: Case) -> None:
        super().__init__(parent)
        self.setWindowTitle("Before and after")
        self._workspace, self._case, self._closed = workspace, case, False
        self.summary, self.table = label("Reading…", wrap=True), QTableView(showGrid=False, wordWrap=False)
        self.files = _Files(self.table, len(_COLUMNS), lambda each: each.exhibit.id)
        set_up_dialog_table(self.table, _COLUMNS.values())
        hint = label("Outcomes are the detectors' own, before any correction. Open a row to see both runs.", "faint")
        self.setLayout(column(self.summary, self.table, row(hint, STRETCH, button("Close", self.accept)), margin=12))
        self.resize(1020, 560)
        self.table.activated.connect(self._open)
        workspace.records.run(lambda: rescored(case), self._fill)

    def done(self, result: int) -> None:
        self._closed = True
        super().done(result)

    def _fill(self, files: Sequence[Rescored]) -> None:
        if self._closed:
            return
        self.files.replace(files)
        if not files:
            self.summary.setText("No file in this case has been scored by two detectors.")
            return
        before = ", ".join(dict.fromkeys(each.before.settings.model_name for each in files))
        after = ", ".join(dict.fromkeys(each.after.settings.model_name for each in files))
        self.summary.setText(
            f"Before: {before}. After: {after}. The outcome changed for {sum(each.changed for each in files):,} of "
            f"{wording.count(len(files), 'file')}. Each detector has its own thresholds, so compare outcomes first."
        )

    def _open(self, index: Index) -> None:
        if self._workspace.case is self._case:
            chosen = self.files.rows[index.row()]
            self._workspace.select(chosen.exhibit.path)
            self._workspace.choose_runs(chosen.after.id, chosen.before.id)
        self.accept()


class _Files(Rows[Rescored]):
    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> str | None:
        return [*_COLUMNS][section] if role == Role.DisplayRole and orientation is Qt.Orientation.Horizontal else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        exhibit, *runs = self.rows[index.row()]
        if index.column() < 2:
            return (str(exhibit.id), exhibit.path.name)[index.column()] if role == Role.DisplayRole else None
        which, is_score = divmod(index.column() - 2, 2)
        verdict = runs[which].verdict
        if role == Role.ForegroundRole and not is_score:
            return theme.current().colour(verdict.outcome)
        if role != Role.DisplayRole:
            return None
        return wording.number(verdict.score) if is_score else f"{theme.MARKS[verdict.outcome]} {wording.brief(verdict)}"
