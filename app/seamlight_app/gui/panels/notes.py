"""The examiner's bookmarks and notes on one file."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QWidget

from seamlight.cases.records import Annotation
from seamlight.reports import wording
from seamlight_app.gui.dialogs.prompts import ask_text
from seamlight_app.gui.state.playback import Playback
from seamlight_app.gui.state.workspace import Workspace
from seamlight_app.gui.widgets.common import STRETCH, button, column, row, tool


class NotesPanel(QWidget):
    def __init__(self, workspace: Workspace, playback: Playback, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._workspace, self._playback = workspace, playback
        self._annotations: tuple[Annotation, ...] = ()
        self._exhibit = None if not workspace.shown else workspace.shown.exhibit
        self.list = QListWidget()
        self.list.setWordWrap(True)
        self.list.setSpacing(2)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.entry = QLineEdit(placeholderText="Type a note on this file, then Enter", maxLength=1_000_000)
        self.edit_button, self.remove_button = (
            button("Edit…", self._edit),
            button("Withdraw", lambda: self._replace(None)),
        )
        buttons = row(tool(actions["bookmark"], text=True), STRETCH, self.edit_button, self.remove_button)
        self.setLayout(column(self.entry, self.list, buttons, margin=6))
        self.entry.editingFinished.connect(self.save_draft)
        self.list.itemClicked.connect(self._go)
        self.list.itemDoubleClicked.connect(self._edit)
        self.list.currentRowChanged.connect(self._enable)
        workspace.selected.connect(self.save_draft)
        workspace.shown_changed.connect(self.refresh)
        self.refresh()

    def save_draft(self) -> None:
        """Also called on leaving the field, the file or the window, so that nothing typed is lost."""
        text, exhibit = self.entry.text().strip(), self._exhibit
        self.entry.clear()
        if text and exhibit:
            self._workspace.change(lambda case: case.annotate(exhibit, text))

    def refresh(self) -> None:
        shown = self._workspace.shown
        self._exhibit = shown.exhibit if shown else None
        self.entry.setEnabled(self._exhibit is not None)
        annotations = shown.annotations if shown else ()
        if annotations != self._annotations:
            self._annotations = annotations
            self.list.clear()
            for each in annotations:
                part = f"part {each.part}, " if each.part else ""
                place = "Note" if each.time is None else f"▼ {part}{wording.timecode(each.time)}, frame {each.frame}"
                place += f", {wording.count(len(each.drawings), 'drawing')}" if each.drawings else ""
                self.list.addItem(QListWidgetItem(f"{place}\n{each.text}".strip()))
        self._enable()

    def _enable(self) -> None:
        for each in (self.edit_button, self.remove_button):
            each.setEnabled(self.list.currentRow() >= 0)

    def _go(self) -> None:
        note, part = self._annotations[self.list.currentRow()], self._playback.part
        if note.frame is not None and part:
            self._playback.seek_in(part._replace(number=note.part or 1), note.frame)
            self._workspace.choose_part(note.part or 1)

    def _edit(self) -> None:
        ask_text(self, "Edit", "Text", self._annotations[self.list.currentRow()].text, self._replace, long=True)

    def _replace(self, text: str | None) -> None:
        if (exhibit := self._exhibit) and self.list.currentRow() >= 0:
            old = self._annotations[self.list.currentRow()]
            self._workspace.change(lambda case: case.annotate(exhibit, text, old.frame, old.time, old.id, old.part))
