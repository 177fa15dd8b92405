"""The case's groups of copies. They are worked out again in the background whenever the queue comes to rest."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from seamlight.cases.case import Case
from seamlight.comparison.groups import Group
from seamlight.reports import comparison_wording
from seamlight_app.gui.state.workspace import Workspace


class Stack(NamedTuple):
    group: Group
    title: str
    notes: dict[Path, str]  # on each member, in order


class Stacks(QObject):
    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.all: list[Stack] = []
        self.of: dict[Path, Stack] = {}
        self._workspace = workspace
        self._grouped: object = None
        self._soon = QTimer(self, singleShot=True, interval=400)
        self._soon.timeout.connect(self._regroup)
        workspace.items_changed.connect(self._soon.start)
        workspace.case_changed.connect(self._reset)

    def close(self) -> None:
        self._soon.stop()

    def _reset(self) -> None:
        self._grouped = None
        self._show(self._workspace.case, [])

    def _regroup(self) -> None:
        workspace = self._workspace
        state = [(item.path, bool(item.exhibit), item.waiting) for item in workspace.items.values()]
        if (case := workspace.case) and len(state) > 1 and not workspace.engine.running and state != self._grouped:
            self._grouped = state  # a tag or a note changes no group
            # Any failure is the case file's, and whatever reads it next reports that.
            workspace.chores.run(partial(_stacks_in, case), partial(self._show, case), lambda _: None, "stacks")

    def _show(self, case: Case | None, stacks: list[Stack]) -> None:
        if case is self._workspace.case:
            self.all, self.of = stacks, {path: stack for stack in stacks for path in stack.notes}
            self.changed.emit()


def _stacks_in(case: Case) -> list[Stack]:
    return [
        Stack(group, comparison_wording.group_title(group), {member.path: note for member, note in notes.items()})
        for group in case.copies.groups()
        for notes in [comparison_wording.member_notes(group)]
    ]
