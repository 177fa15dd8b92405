"""The page that holds the table and the gallery, with the search and the filters that both follow."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QAction, QShowEvent
from PySide6.QtWidgets import QLineEdit, QStackedWidget, QWidget

from seamlight.cases import tags
from seamlight.reports import triage, wording
from seamlight.reports.triage import FILTERS, Row
from seamlight_app.gui.state.face_pictures import FacePictures
from seamlight_app.gui.state.stacks import Stacks
from seamlight_app.gui.state.workspace import Workspace
from seamlight_app.gui.triage.gallery import Gallery, Tile
from seamlight_app.gui.triage.table import FileTable
from seamlight_app.gui.widgets.common import STRETCH, choice, column, label, row, tool

_IN_THE_MENU = (
    *("tag_reviewed", "tag_interest", "tag_genuine", "tag_altered", "tag_own", "reference"),
    *("report_selection", "export_files", "copy_rows", "save_table"),
)
_BY_TAG = {
    "Any tags": lambda held: True,
    "Not yet reviewed": lambda held: tags.REVIEWED not in held,
    "No tags": lambda held: not held,
}


class TriagePage(QWidget):
    opened = Signal()  # the current file or face, for the viewer
    chosen_changed = Signal()

    def __init__(self, workspace: Workspace, stacks: Stacks, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._workspace, self._stacks = workspace, stacks
        self._rows: dict[Path, Row] = {}
        self.listed: list[Row] = []
        self.pictures = FacePictures(workspace)
        self.table, self.gallery, self._views = FileTable(), Gallery(self.pictures), QStackedWidget()
        self.search = QLineEdit(placeholderText="Search names, folders, references and tags", clearButtonEnabled=True)
        self.filter, self.tag, self.summary = choice("Filter", FILTERS), choice("Tag", _BY_TAG), label(role="faint")
        self.tag.setSizeAdjustPolicy(self.tag.SizeAdjustPolicy.AdjustToContents)
        # Results can come many times a second; the lists follow at a pace that can be read.
        self._soon, self._selection_soon = (QTimer(self, singleShot=True, interval=wait) for wait in (150, 0))
        for view in (self.table, self.gallery):
            self._views.addWidget(view)
            view.addActions([actions[name] for name in _IN_THE_MENU])
            view.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
            view.activated.connect(lambda: self.opened.emit())
            view.selectionModel().selectionChanged.connect(lambda: self._selection_soon.start())
        top = row(self.search, self.filter, self.tag)
        top.setStretch(0, 1)
        buttons = (tool(actions[name], text=True) for name in (*_IN_THE_MENU[:5], "report_selection", "save_table"))
        self.setLayout(column(top, self._views, row(self.summary, STRETCH, *buttons), margin=6))
        self._soon.timeout.connect(self.refresh)
        self._selection_soon.timeout.connect(self._show_summary)
        for signal in (workspace.items_changed, stacks.changed, self.search.textChanged):
            signal.connect(lambda: self._soon.isActive() or self._soon.start(150 + len(workspace.items) // 100))
        for signal in (self.filter.activated, self.tag.activated, self.table.horizontalHeader().sortIndicatorChanged):
            signal.connect(lambda: self.refresh())
        workspace.case_changed.connect(self._reset)

    @property
    def shows_faces(self) -> bool:
        return self._views.currentWidget() is self.gallery

    @property
    def chosen(self) -> list[Row]:
        if self.shows_faces:
            return [self._rows[path] for path in dict.fromkeys(tile.item.path for tile in self.gallery.tiles.chosen)]
        return self.table.files.chosen

    def show_view(self, faces: bool) -> None:
        """It opens at the file that the viewer shows."""
        self._views.setCurrentWidget(self.gallery if faces else self.table)
        self.refresh()
        path = self._workspace.shown.path if self._workspace.shown else None
        (self.gallery.tiles if faces else self.table.files).go_to(lambda each: each.item.path == path)
        (self.gallery if faces else self.table).setFocus()

    def select_current(self) -> None:
        if not self.shows_faces and (current := self.table.files.current):
            self._workspace.select(current.item.path)
        elif self.shows_faces and (tile := self.gallery.tiles.current):
            self._workspace.select_face_in(tile.item.path, tile.face.part, tile.face.track)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        if not self.isVisible():
            return
        groups = {path: number for number, stack in enumerate(self._stacks.all, 1) for path in stack.notes}
        known, self._rows = self._rows, {}
        for path, item in self._workspace.items.items():
            old, group = known.get(path), groups.get(path)
            self._rows[path] = old if old and old.item is item and old.group == group else Row(item, group)
        self._offer_tags()
        passes, name = FILTERS[self.filter.currentText()], self.tag.currentData()
        tagged = (lambda held: name in held) if name else _BY_TAG[self.tag.currentText()]
        kept = (each for each in self._rows.values() if passes(each.item) and tagged(each.item.tags))
        self.listed = triage.in_order(triage.matching(kept, self.search.text()), *self.table.order)
        if self.shows_faces:
            tiles = (Tile(each.item, face) for each in self.listed for face in each.item.faces)
            self.gallery.tiles.replace(sorted(tiles, key=lambda tile: -(tile.face.verdict.score or 0)))
        else:
            self.table.files.replace(self.listed)
        self._show_summary()

    def _reset(self) -> None:
        self.search.clear()
        for box in (self.filter, self.tag):
            box.setCurrentIndex(0)
        self.refresh()

    def _offer_tags(self) -> None:
        chosen = self.tag.currentData()
        used = {name for held in {item.tags for item in self._workspace.items.values()} for name in held}
        names = list(dict.fromkeys([*tags.STANDARD, *sorted(used), *filter(None, [chosen])]))
        if names != [self.tag.itemData(place) for place in range(len(_BY_TAG), self.tag.count())]:
            place = self.tag.currentIndex()
            while self.tag.count() > len(_BY_TAG):
                self.tag.removeItem(len(_BY_TAG))
            for name in names:
                self.tag.addItem(f"Tagged {name[:40]}", name)
            self.tag.setCurrentIndex(self.tag.findData(chosen) if chosen else place)

    def _show_summary(self) -> None:
        files, listed = wording.count(len(self._rows), "file"), len(self.listed)
        text = files if listed == len(self._rows) else f"{listed:,} of {files}"
        if self.shows_faces:
            text = f"{wording.count(len(self.gallery.tiles.rows), 'face')} in {text}, the highest first"
        chosen = len(self.chosen)
        self.summary.setText(f"{text} · {wording.count(chosen, 'file')} selected" if chosen > 1 else text)
        self.chosen_changed.emit()
