"""What the actions do to the selected files: those chosen in the triage page, or else the one in the viewer."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from seamlight.cases import tags
from seamlight.cases.case import Case
from seamlight.cases.items import Item
from seamlight.cases.records import Exhibit
from seamlight.reports import spreadsheet, triage, wording
from seamlight_app.gui.dialogs import prompts
from seamlight_app.gui.dialogs.export import ExportDialog, new_folder
from seamlight_app.gui.state.workspace import Workspace
from seamlight_app.gui.triage.page import TriagePage
lazy from seamlight.reports.selection import export_files, export_table

TAG_ACTIONS = dict(zip(("tag_reviewed", "tag_interest", "tag_genuine", "tag_altered"), tags.STANDARD, strict=True))


class SelectionCommands:
    def __init__(self, parent: QWidget, workspace: Workspace, page: TriagePage, say: Callable[[str], None]) -> None:
        self._parent, self._workspace, self._page, self._say = parent, workspace, page, say

    def handlers(self) -> dict[str, Callable[[], object]]:
        return {
            **{action: partial(self._toggle, name) for action, name in TAG_ACTIONS.items()},
            "tag_own": self._ask_tag,
            "reference": self._ask_reference,
            "report_selection": lambda: prompts.present(
                ExportDialog(self._parent, self._workspace, {each.id for each in self._exhibits(self.chosen)})
            ),
            "export_files": lambda: prompts.ask_folder(
                self._parent, "Put the copies in", partial(self._export_files, self._exhibits(self.chosen))
            ),
            "copy_rows": self._copy_rows,
            "save_table": partial(
                prompts.ask_destination, self._parent, "Save the table", "Triage.csv", self._save_table
            ),
        }

    @property
    def chosen(self) -> list[Item]:
        items, shown = self._workspace.items, self._workspace.shown
        paths = (
            [row.item.path for row in self._page.chosen] if self._page.isVisible() else [shown.path] if shown else []
        )
        return [items[path] for path in paths if path in items]

    def _exhibits(self, items: Sequence[Item]) -> list[Exhibit]:
        exhibits = [item.exhibit for item in items if item.exhibit]
        if left := len(items) - len(exhibits):
            self._say(f"Left out, as not yet in the case or unreadable: {wording.count(left, 'file')}.")
        return exhibits

    def _toggle(self, name: str, items: Sequence[Item] | None = None) -> None:
        """It comes off where every one of them has it, and goes on otherwise."""
        exhibits, name = self._exhibits(self.chosen if items is None else items), " ".join(name.split())

        def toggle(case: Case) -> None:
            everywhere = all(name in case.tags.of(exhibit).tags for exhibit in exhibits)
            (case.tags.remove if everywhere else case.tags.add)(exhibits, name)

        self._workspace.change_exhibits(exhibits, toggle)

    def _ask_tag(self) -> None:
        used = {name for item in self._workspace.items.values() for name in item.tags}.difference(tags.STANDARD)
        toggle = partial(self._toggle, items=self.chosen)
        prompts.ask_text(self._parent, "Tag", "Tag to put on, or to take off", "", toggle, offered=sorted(used))

    def _ask_reference(self) -> None:
        (item,) = self.chosen
        if exhibit := item.exhibit:

            def record(text: str) -> None:
                self._workspace.change_exhibits([exhibit], lambda case: case.tags.set_reference(exhibit, text))

            prompts.ask_text(
                self._parent, "Exhibit reference", "Your reference for this exhibit", item.reference, record
            )

    def _export_files(self, exhibits: Sequence[Exhibit], place: Path) -> None:
        if case := self._workspace.case:
            folder, copies = new_folder(place, "exhibits"), wording.count(len(exhibits), "exhibit")
            self._say(f"Copying {copies}…")
            job = partial(export_files, case, exhibits, folder, self._workspace.check_open)
            self._workspace.chores.run(job, lambda _: self._say(f"Copied {copies} to {folder}. Every hash matches."))

    def _copy_rows(self) -> None:
        """Spreadsheets split pasted text at tabs, so the plain text has those and the CSV goes beside it."""
        cells, copied = list(triage.cells(self._page.chosen)), QMimeData()
        copied.setText(spreadsheet.as_text(cells, "\t"))
        copied.setData("text/csv", spreadsheet.as_text(cells).encode())
        QGuiApplication.clipboard().setMimeData(copied)

    def _save_table(self, destination: Path) -> None:
        if case := self._workspace.case:
            rows = self._page.listed
            saved = f"Saved {wording.count(len(rows), 'row')} in {destination}"
            self._workspace.chores.run(partial(export_table, case, rows, destination), lambda _: self._say(saved))
