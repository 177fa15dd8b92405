"""Choosing what goes in the report, and watching it being written."""

import threading
from collections.abc import Collection
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QDialog,
    QFormLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QPlainTextEdit,
    QWidget,
)

from seamlight.cases.store import READ_ONLY
from seamlight.core.progress import Progress
from seamlight.errors import Cancelled
from seamlight.reports.details import Details, recall, remember
from seamlight_app.gui.dialogs import prompts
from seamlight_app.gui.state.workspace import Workspace
from seamlight_app.gui.widgets.common import (
    STRETCH,
    boxed,
    button,
    choice,
    column,
    label,
    progress_bar,
    row,
    show_progress,
)
lazy from seamlight.reports.export import export_report

_FIELDS = {
    "laboratory": "Laboratory",
    "examiner": "Examiner",
    "case_number": "Case number",
    "requester": "Requested by",
    "scope": "Scope",
    "logo": "Logo",
}
_PAPERS = {"A4": "a4", "Letter": "letter"}


class ExportDialog(QDialog):
    def __init__(self, parent: QWidget, workspace: Workspace, chosen: Collection[int] | None = None) -> None:
        super().__init__(parent)
        assert workspace.case
        self._workspace, self._case = workspace, workspace.case
        self._stop: threading.Event | None = None
        self._closed = False
        self.written: Path | None = None
        self.setWindowTitle("Export report")
        self.fields = {name: QLineEdit() for name in _FIELDS}
        self.opinion = QPlainTextEdit(
            placeholderText="Yours alone. Left empty, the report has ruled lines to write on."
        )
        self.opinion.setTabChangesFocus(True)
        self.paper = choice("Paper", _PAPERS)
        self.folder = QLineEdit(str(new_folder(Path.home(), "report")))
        self.exhibits = QListWidget()
        self.exhibits.setUniformItemSizes(True)
        for item in workspace.items.values():
            if item.exhibit:
                entry = QListWidgetItem(f"{item.exhibit.id}. {item.path.name}", self.exhibits)
                entry.setData(Qt.ItemDataRole.UserRole, item.exhibit.id)
                ticked = chosen is None or item.exhibit.id in chosen
                entry.setCheckState(Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)
        self.full = QCheckBox("Print every exhibit in full, not only those of interest")
        self.clips = QCheckBox("Add an MP4 that illustrates each flagged stretch")
        self.status, self._bar = label(wrap=True), progress_bar()
        self.status.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.export_button, self._close_button = button("Export", self._export), button("Close", self.reject)
        self._open_button = button(
            "Open the folder", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(str(self.written)))
        )
        self._open_button.hide()
        self._form = boxed(self._lay_out())
        self.setLayout(
            column(
                self._form,
                self._bar,
                self.status,
                row(STRETCH, self._open_button, self._close_button, self.export_button),
                margin=14,
            )
        )
        self.export_button.setDefault(True)
        self.resize(860, 520)
        if self._case.read_only:
            self.status.setText(f"This case cannot be exported from: {READ_ONLY}.")
            self.export_button.setEnabled(False)
        workspace.records.run(partial(recall, self._case), self._fill)

    def reject(self) -> None:
        if self._stop:
            self._stop.set()
        else:
            self._closed = True
            super().reject()

    def _lay_out(self) -> QBoxLayout:
        form = QFormLayout()
        logo, pictures = self.fields["logo"], "Pictures (*.png *.jpg *.jpeg)"
        for name, title in _FIELDS.items():
            if name != "logo":
                form.addRow(title, self.fields[name])
        choose_logo = partial(prompts.ask_files, self, "Logo", pictures, lambda paths: logo.setText(str(paths[0])))
        form.addRow(_FIELDS["logo"], row(logo, button("Choose…", choose_logo)))
        form.addRow("Opinion", self.opinion)
        form.addRow("Paper", self.paper)
        form.addRow("", column(self.full, self.clips))
        choose = partial(
            prompts.ask_folder,
            self,
            "Put the report in",
            lambda place: self.folder.setText(str(new_folder(place, "report"))),
        )
        form.addRow("New folder", row(self.folder, button("Choose…", choose)))
        every = (
            button(text, partial(self._check_all, state))
            for text, state in (("All", Qt.CheckState.Checked), ("None", Qt.CheckState.Unchecked))
        )
        layout = row(form, column(label("Exhibits"), self.exhibits, row(*every, STRETCH)))
        layout.setSpacing(16)
        layout.setStretch(0, 2)
        layout.setStretch(1, 1)
        return layout

    def _entries(self) -> list[QListWidgetItem]:
        return [self.exhibits.item(index) for index in range(self.exhibits.count())]

    def _check_all(self, state: Qt.CheckState) -> None:
        for entry in self._entries():
            entry.setCheckState(state)

    def _fill(self, details: Details) -> None:
        if not self._closed:
            for name, field in self.fields.items():
                field.setText(field.text() or getattr(details, name))
            self.paper.setCurrentIndex(list(_PAPERS.values()).index(details.paper))

    def _export(self) -> None:
        texts = {name: field.text().strip() for name, field in self.fields.items()}
        details = Details(**texts, paper=_PAPERS[self.paper.currentText()], opinion=self.opinion.toPlainText().strip())  # type: ignore[arg-type]
        chosen = {
            each.data(Qt.ItemDataRole.UserRole)
            for each in self._entries()
            if each.checkState() == Qt.CheckState.Checked
        }
        folder, chores, stop = Path(self.folder.text()).expanduser(), self._workspace.chores, threading.Event()
        full, clips = self.full.isChecked(), self.clips.isChecked()

        def watch(progress: Progress) -> None:
            self._workspace.check_open(progress)
            if stop.is_set():
                raise Cancelled
            chores.dispatcher.post(self._show, progress)

        def write() -> str:
            remember(details)
            return export_report(self._case, folder, details, chosen, watch, full=full, clips=clips)

        self._set_running(stop)
        self._show(Progress("Starting"))
        chores.run(write, partial(self._finished, folder), self._failed)

    def _set_running(self, stop: threading.Event | None) -> None:
        self._stop = stop
        self._form.setEnabled(not stop)
        self.export_button.setEnabled(not stop)
        self._close_button.setText("Cancel" if stop else "Close")
        self._bar.setVisible(bool(stop))

    def _show(self, progress: Progress) -> None:
        self.status.setText(f"{progress.stage}…")
        show_progress(self._bar, progress)

    def _finished(self, folder: Path, seal: str) -> None:
        self.written = folder
        self._set_running(None)
        self._open_button.show()
        self.status.setText(f"The report is in {folder}\nPass on separately the SHA-256 of its SHA256SUMS:\n{seal}")
        self._workspace.reload()

    def _failed(self, error: Exception) -> None:
        self._set_running(None)
        self.status.setText(
            "Cancelled. Nothing was written." if isinstance(error, Cancelled) else f"No report was written. {error}"
        )


def new_folder(place: Path, holding: str) -> Path:
    return place / f"Seamlight {holding} {datetime.now():%Y-%m-%d %H.%M.%S}"
