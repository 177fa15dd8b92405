"""Measuring a model on files of known origin."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QDialog, QLineEdit, QSplitter, QTreeWidget, QTreeWidgetItem, QWidget

from seamlight.core.progress import Progress
from seamlight.models import library
from seamlight.reports import wording
from seamlight_app.gui.dialogs import prompts
from seamlight_app.gui.dialogs.export import new_folder
from seamlight_app.gui.state.background import JobThread
from seamlight_app.gui.widgets.common import (
    STRETCH,
    Tile,
    boxed,
    button,
    choice,
    column,
    label,
    progress_bar,
    row,
    show_progress,
)
lazy from seamlight.evaluation.folder import Measured, measure_folder

_PLOTS = {"roc.png": "ROC curves", "scores.png": "Scores", "t-sne.png": "The detector's features"}
_ROOMY = QSize(1240, 700)
_HOW = "Choose a folder that holds real/ and fake/, with files that the model did not learn from."


class ValidationDialog(QDialog):
    def __init__(self, parent: QWidget, device: str) -> None:
        super().__init__(parent)
        self._device = device
        self.setWindowTitle("Validate a model")
        self.measured: Measured | None = None
        self._thread = JobThread("validation", self._failed, patience=None, low_priority=True)
        self.model, self.folder = choice("Model", library.installed()), QLineEdit(placeholderText="Labelled folder")
        self.model.setCurrentText(library.active_name())
        pick = partial(prompts.ask_folder, self, "Labelled folder", lambda path: self.folder.setText(str(path)))
        self.start = button("Validate", self._start)
        self.save = button("Save results…", partial(prompts.ask_folder, self, "Put the results in", self._save))
        self._form = boxed(row(self.model, self.folder, button("Choose…", pick), self.start))
        self.status, self._bar = label(_HOW, wrap=True), progress_bar()
        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setHeaderLabels(list(wording.VALIDATION_COLUMNS))
        self.plots = {name: Tile(caption) for name, caption in _PLOTS.items()}
        self._results = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        self._results.addWidget(self.table)
        self._results.addWidget(boxed(row(*self.plots.values())))
        self._results.setSizes([200, 330])
        buttons = row(STRETCH, self.save, button("Close", self.reject))
        layout = column(self._form, self._bar, self.status, self._results, STRETCH, buttons, margin=14)
        layout.setStretchFactor(self._results, 1000)
        self.setLayout(layout)
        self.start.setDefault(True)
        self._set_running(False)
        self.resize(760, 0)

    def done(self, result: int) -> None:
        self._thread.close()
        super().done(result)

    def _start(self) -> None:
        if not self.folder.text().strip():
            self.status.setText(_HOW)
            return
        job = partial(
            measure_folder, self.model.currentText(), Path(self.folder.text().strip()).expanduser(), self._device
        )
        self.measured = None
        self._set_running(True)
        self._show(Progress("Starting"))
        watch = partial(self._thread.dispatcher.post, self._show)
        self._thread.run(partial(self._thread.worker.watch, job, watch), self._finished)

    def _set_running(self, running: bool) -> None:
        self._form.setEnabled(not running)
        self._bar.setVisible(running)
        for each in (self._results, self.save):
            each.setVisible(self.measured is not None)

    def _show(self, progress: Progress) -> None:
        self.status.setText(f"{progress.stage}… Closing this window stops it.")
        show_progress(self._bar, progress)

    def _finished(self, measured: Measured) -> None:
        self.measured = measured
        self.table.clear()
        self.table.addTopLevelItems([QTreeWidgetItem(list(wording.validation_row(each))) for each in measured.table])
        for place in range(self.table.columnCount()):
            self.table.resizeColumnToContents(place)
        for name, tile in self.plots.items():
            tile.show_image(QImage.fromData(measured.files[name]))
        unread = [f"{each.path.name}: {each.message}" for each in measured.failures[:3]]
        left_out = f" Not read: {wording.count(len(measured.failures), 'file')}, such as {'; '.join(unread)}."
        self.status.setText(wording.VALIDATION_NOTE + (left_out if unread else ""))
        self._set_running(False)
        self.resize(self.screen().availableSize().boundedTo(self.size().expandedTo(_ROOMY)))

    def _failed(self, error: Exception) -> None:
        self._set_running(False)
        self.status.setText(str(error) or type(error).__name__)

    def _save(self, place: Path) -> None:
        if self.measured:
            folder = new_folder(place, "validation")
            self._thread.run(partial(self.measured.save, folder), lambda _: self.status.setText(f"Saved in {folder}"))
