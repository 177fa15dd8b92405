"""Suggests, in the background, which of the faces on screen are one person."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from seamlight_app.gui.state.background import JobThread
from seamlight_app.gui.state.workspace import Workspace
lazy from seamlight.analysis.people import likely_people


class People(QObject):
    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.suggested: list[tuple[int, ...]] = []
        self._workspace = workspace
        self._thread = JobThread("people", workspace.report, low_priority=True)
        self._about: object = None
        workspace.shown_changed.connect(self._ask)

    def dismiss(self) -> None:
        self._show(self._about, self.suggested[1:])

    def close(self) -> None:
        self._thread.close()

    def _ask(self) -> None:
        shown = self._workspace.shown
        about = shown and shown.run and shown.part and (shown.source, shown.run.summary.id, shown.part.standing)
        if about == self._about:
            return
        self._about = about
        self._show(about, [])
        if shown and about and shown.part and shown.part.analysis.facts.frames > 1 and len(shown.faces) > 1:
            tracks = [face.track for face in shown.faces if not face.face.excluded_because]
            job = partial(self._thread.worker.call, likely_people, shown.source, tracks)
            # The player already says why a file cannot be shown.
            self._thread.run(job, partial(self._show, about), lambda _: None, "people")

    def _show(self, about: object, suggested: list[tuple[int, ...]]) -> None:
        if about == self._about:
            self.suggested = suggested
            self.changed.emit()
