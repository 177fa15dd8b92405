"""The list of files beside the viewer."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtGui import QAction, QImage, QShowEvent
from PySide6.QtWidgets import QCheckBox, QWidget

from seamlight.cases.items import Item
from seamlight.cases.records import Description
from seamlight.reports import story_wording, wording
from seamlight.reports.triage import FILTERS, Row
from seamlight_app.gui.dialogs.other_files import OtherFilesDialog
from seamlight_app.gui.dialogs.prompts import present
from seamlight_app.gui.state.stacks import Stack, Stacks
from seamlight_app.gui.state.workspace import Workspace
from seamlight_app.gui.widgets.cards import Card, CardList
from seamlight_app.gui.widgets.common import STRETCH, button, choice, column, label, row, tool

_ORDERS: dict[str, Callable[[Item], Any]] = {
    "As added": lambda item: 0,
    "Urgent first": lambda item: Row(item).priority,
    "By score": lambda item: -(item.verdict.score or 0) if item.verdict else 1,
    "By name": lambda item: item.path.name.casefold(),
}


class EvidencePanel(QWidget):
    def __init__(self, workspace: Workspace, stacks: Stacks, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._workspace, self._stacks = workspace, stacks
        self._pictures: dict[Path, QImage | None] = {}
        self.list = CardList(self._card)
        self.order, self.filter = choice("Order", _ORDERS), choice("Filter", FILTERS)
        self.filter.setMinimumWidth(90)
        self.summary = label(role="faint")
        self.others = button("", lambda: present(OtherFilesDialog(self, workspace.others)))
        self.stack, self.compare = QCheckBox(), tool(actions["compare"], text=True)
        self.stack.toggled.connect(self.refresh)
        copies = row(self.stack, STRETCH, self.compare)
        queue = row(self.summary, STRETCH, tool(actions["pause"]), tool(actions["cancel"]))
        self.setLayout(column(row(self.order, self.filter), self.list, copies, self.others, queue, margin=4))
        # Results can come many times a second; the list follows at a pace that can be read.
        self._soon = QTimer(self, singleShot=True, interval=120)
        self._soon.timeout.connect(lambda: self.refresh() if self.isVisible() else None)
        for signal in (workspace.items_changed, workspace.engine.changed, workspace.selected, stacks.changed):
            signal.connect(lambda: self._soon.isActive() or self._soon.start(120 + len(workspace.items) // 100))
        workspace.case_changed.connect(self._pictures.clear)
        workspace.case_changed.connect(self.refresh)
        self.order.currentIndexChanged.connect(self.refresh)
        self.filter.currentIndexChanged.connect(self.refresh)
        self.list.chosen.connect(workspace.select)
        self.refresh()

    def move_by(self, rows: int) -> None:
        """To the next or the previous file, even while the list is closed."""
        self.refresh()
        self.list.move_by(rows)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        items, shown, engine = self._workspace.items, self._workspace.shown, self._workspace.engine
        listed = sorted(
            filter(FILTERS[self.filter.currentText()], items.values()), key=_ORDERS[self.order.currentText()]
        )
        self.list.empty_text = "No file matches this filter." if items else "Drop videos, stills or folders here."
        paths = self._stacked(listed) if self.stack.isChecked() else [item.path for item in listed]
        self.list.show_keys(paths, shown.path if shown else None)
        self.stack.setText(f"Stack {wording.count(len(self._stacks.all), 'group')} of copies")
        self.stack.setVisible(bool(self._stacks.all))
        self.compare.setVisible(bool((stack := self._open_stack()) and not stack.group.identical))
        waiting = len(engine.waiting) + len(engine.running)
        queue = f", {waiting:,} {'paused' if engine.paused else 'to do'}" if waiting else ""
        self.summary.setText(wording.count(len(items), "file") + queue)
        others = self._workspace.others
        self.others.setText(f"{wording.count(len(others), 'other file')} not examined…")
        self.others.setVisible(bool(others))

    def _open_stack(self) -> Stack | None:
        return self._stacks.of.get(self._workspace.shown.path) if self._workspace.shown else None

    def _stacked(self, items: list[Item]) -> list[Path]:
        """The selected stack lies open. Another shows its highest score, so that it never hides a flagged file."""
        piles: dict[int, list[Item]] = {}
        for item in items:
            piles.setdefault(id(self._stacks.of.get(item.path, item)), []).append(item)
        opened = id(self._open_stack())
        ranked = {key: sorted(pile, key=_ORDERS["By score"]) for key, pile in piles.items()}
        return [item.path for key, pile in ranked.items() for item in (pile if key == opened else pile[:1])]

    def _card(self, path: Path) -> Card:
        item = self._workspace.items.get(path, Item(path))
        if item.waiting:
            state = "Analysing…" if self._workspace.engine.running_on(path) else "Waiting"
        else:
            state = "✕ Error" if item.error else "" if item.verdict else "Not analysed"
        place = f"Exhibit {item.exhibit.id} · {path.parent.name}" if item.exhibit else path.parent.name
        reason = wording.reason(item.verdict) or wording.kinds(item.verdict) if item.verdict else ""
        reason = " · ".join(filter(None, (", ".join(item.tags), story_wording.headline(item.findings), reason)))
        card = Card(
            path.name, None if item.error else item.verdict, state, item.error or reason or place, self._picture(item)
        )
        if not (self.stack.isChecked() and (stack := self._stacks.of.get(path))):
            return card
        opened = stack is self._open_stack()
        note = stack.notes[path] if opened else stack.title
        return replace(card, detail=" · ".join(filter(None, (note, card.detail))), stacked=not opened, indented=opened)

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
