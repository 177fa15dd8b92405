"""The triage list."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtGui import QAction, QImage
from PySide6.QtWidgets import QWidget

from seamlight.analysis.results import Outcome
from seamlight.cases.case import Item
from seamlight.cases.records import Description
from seamlight.reports import story_wording, wording
from seamlight_app.gui.dialogs.other_files import OtherFilesDialog
from seamlight_app.gui.dialogs.prompts import present
from seamlight_app.gui.state.workspace import Workspace
from seamlight_app.gui.widgets.cards import Card, CardList
from seamlight_app.gui.widgets.common import STRETCH, button, choice, column, label, row, tool

_ORDERS: dict[str, Callable[[Item], Any]] = {
    "As added": lambda item: 0,
    "By score": lambda item: -(item.verdict.score or 0) if item.verdict else 1,
    "By name": lambda item: item.path.name.casefold(),
}


def _has(outcome: Outcome, item: Item) -> bool:
    return item.verdict is not None and item.verdict.outcome is outcome


_FILTERS: dict[str, Callable[[Item], bool]] = {
    "All files": lambda item: True,
    **{name: partial(_has, outcome) for outcome, name in wording.OUTCOMES.items()},
    "With a finding of note": lambda item: bool(story_wording.headline(item.findings)),
    "Errors": lambda item: bool(item.error),
    "Waiting": lambda item: item.waiting,
}


class EvidencePanel(QWidget):
    def __init__(self, workspace: Workspace, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._workspace = workspace
        self._pictures: dict[Path, QImage | None] = {}
        self.list = CardList(self._card)
        self.order, self.filter = choice("Order", _ORDERS), choice("Filter", _FILTERS)
        self.filter.setMinimumWidth(90)
        self.summary = label(role="faint")
        self.others = button("", lambda: present(OtherFilesDialog(self, workspace.others)))
        queue = row(self.summary, STRETCH, tool(actions["pause"]), tool(actions["cancel"]))
        self.setLayout(column(row(self.order, self.filter), self.list, self.others, queue, margin=4))
        # Results can come many times a second; the list follows at a pace that can be read.
        self._soon = QTimer(self, singleShot=True, interval=120)
        self._soon.timeout.connect(self.refresh)
        for signal in (workspace.items_changed, workspace.engine.changed, workspace.selected):
            signal.connect(lambda: self._soon.isActive() or self._soon.start())
        workspace.case_changed.connect(self._pictures.clear)
        workspace.case_changed.connect(self.refresh)
        self.order.currentIndexChanged.connect(self.refresh)
        self.filter.currentIndexChanged.connect(self.refresh)
        self.list.chosen.connect(workspace.select)
        self.refresh()

    def refresh(self) -> None:
        items, shown, engine = self._workspace.items, self._workspace.shown, self._workspace.engine
        listed = sorted(
            filter(_FILTERS[self.filter.currentText()], items.values()), key=_ORDERS[self.order.currentText()]
        )
        self.list.empty_text = "No file matches this filter." if items else "Drop videos, stills or folders here."
        self.list.show_keys([item.path for item in listed], shown.path if shown else None)
        waiting = len(engine.waiting) + bool(engine.current)
        queue = f", {waiting:,} {'paused' if engine.paused else 'to do'}" if waiting else ""
        self.summary.setText(wording.count(len(items), "file") + queue)
        others = self._workspace.others
        self.others.setText(f"{wording.count(len(others), 'other file')} not examined…")
        self.others.setVisible(bool(others))

    def _card(self, path: Path) -> Card:
        item, job = self._workspace.items.get(path, Item(path)), self._workspace.engine.current
        if item.waiting:
            state = "Analysing…" if job and job.path == path else "Waiting"
        else:
            state = "✕ Error" if item.error else "" if item.verdict else "Not analysed"
        place = f"Exhibit {item.exhibit.id} · {path.parent.name}" if item.exhibit else path.parent.name
        reason = wording.reason(item.verdict) or wording.kinds(item.verdict) if item.verdict else ""
        reason = " · ".join(filter(None, (story_wording.headline(item.findings), reason)))
        return Card(
            path.name, None if item.error else item.verdict, state, item.error or reason or place, self._picture(item)
        )

    def _picture(self, item: Item) -> QImage | None:
        case = self._workspace.case
        if case and item.exhibit and item.path not in self._pictures:
            self._pictures[item.path] = None
            self._workspace.records.run(
                partial(case.evidence.description, item.exhibit), partial(self._keep, item.path)
            )
        return self._pictures.get(item.path)

    def _keep(self, path: Path, description: Description | None) -> None:
        if description and description.thumbnail:
            self._pictures[path] = QImage.fromData(description.thumbnail)
            self.list.viewport().update()
