"""The model library: list, compare, use, import, export and remove."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QAbstractItemView, QDialog, QGridLayout, QListWidget, QMessageBox, QWidget

from seamlight.errors import ModelError
from seamlight.models import library
from seamlight.models.file import SUFFIX, Model, read_model
from seamlight.reports import wording
from seamlight_app.gui.dialogs import prompts
from seamlight_app.gui.state.background import JobThread
from seamlight_app.gui.widgets.common import STRETCH, boxed, button, column, label, row, scrolling

_MOST_COMPARED = 3


class ModelManager(QDialog):
    activated = Signal(str)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Models")
        self.models: dict[str, Model | ModelError] = {}
        self.status, self.list, self.details = label(wrap=True), QListWidget(), scrolling(QWidget())
        self._thread = JobThread("models", lambda error: self.status.setText(str(error)))
        self.list.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.list.setFixedWidth(240)
        self.list.itemSelectionChanged.connect(self._show_chosen)
        self.use, self.export = button("Use", self._use), button("Export…", self._export)
        self.remove = button("Remove…", self._confirm_removal)
        take_in = partial(prompts.ask_files, self, "Import a model", f"Models (*{SUFFIX})", self.import_files)
        buttons = row(
            self.use, button("Import…", take_in), self.export, self.remove, STRETCH, button("Close", self.reject)
        )
        hint = label("Select several to compare them.", "faint")
        self.setLayout(column(row(column(self.list, hint), self.details), self.status, buttons, margin=14))
        self.resize(1000, 580)
        self._change(lambda: None, "")

    @property
    def chosen(self) -> list[str]:
        return [name for position, name in enumerate(self.models) if self.list.item(position).isSelected()]

    def done(self, result: int) -> None:
        self._thread.close(finish=True)
        super().done(result)

    def import_files(self, paths: list[Path]) -> None:
        self._change(partial(library.import_model, paths[0]), f"Imported {paths[0].name}")

    def _use(self) -> None:
        name = self.chosen[0]
        self._change(partial(library.activate, name), f"New analyses will use {name}.")
        self._thread.run(lambda: name, self.activated.emit)

    def _export(self) -> None:
        def export(path: Path) -> None:
            self._change(partial(library.export_model, name, path), f"Saved {path}")

        name = self.chosen[0]
        prompts.ask_destination(self, "Export the model", f"{name}{SUFFIX}", export)

    def _confirm_removal(self) -> None:
        name, answers = self.chosen[0], QMessageBox.StandardButton
        question = QMessageBox(self, text=f"Delete {name} from the library? This cannot be undone.")
        question.setTextFormat(Qt.TextFormat.PlainText)
        question.setStandardButtons(answers.Yes | answers.Cancel)
        question.setDefaultButton(answers.Cancel)
        question.accepted.connect(partial(self._change, partial(library.remove_model, name), f"Removed {name}."))
        prompts.present(question)

    def _change(self, change: Callable[[], object], message: str) -> None:
        def work() -> tuple[dict[str, Model | ModelError], str]:
            change()
            return {name: _read(path) for name, path in library.installed().items()}, library.active_name()

        def show(found: tuple[dict[str, Model | ModelError], str]) -> None:
            self.models = {}
            self.list.clear()
            self.list.addItems([f"{name} (active)" if name == found[1] else name for name in found[0]])
            self.models = found[0]
            self.list.setCurrentRow(list(self.models).index(found[1]))
            self.status.setText(message)

        self._thread.run(work, show)

    def _show_chosen(self) -> None:
        chosen, grid = self.chosen, QGridLayout()
        sound = len(chosen) == 1 and isinstance(self.models[chosen[0]], Model)
        self.use.setEnabled(sound)
        self.export.setEnabled(sound)
        self.remove.setEnabled(len(chosen) == 1 and chosen[0] not in library.SHIPPED)
        grid.setHorizontalSpacing(16)
        grid.setVerticalSpacing(10)
        for place, name in enumerate(chosen[:_MOST_COMPARED], 1):
            model = self.models[name]
            facts = wording.model_facts(model) if isinstance(model, Model) else {"Description": str(model)}
            grid.setColumnStretch(place, 1)
            grid.addWidget(label(name, "heading", wrap=True), 0, place)
            for line, (title, text) in enumerate(facts.items(), 1):
                if not grid.itemAtPosition(line, 0):
                    grid.addWidget(label(title, "faint"), line, 0, Qt.AlignmentFlag.AlignTop)
                cell = label(text, wrap=True)
                cell.setAlignment(Qt.AlignmentFlag.AlignTop)
                grid.addWidget(cell, line, place)
        grid.setRowStretch(grid.rowCount(), 1)
        self.details.setWidget(boxed(grid))


def _read(path: Path) -> Model | ModelError:
    try:
        return read_model(path)
    except ModelError as error:
        return error
