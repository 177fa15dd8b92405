"""Exporting what the viewer shows: a frame, a face or a stretch."""

from collections.abc import Callable, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path

from PySide6.QtGui import QAction

from seamlight.faces.records import Region
from seamlight.runtime.worker import Worker
from seamlight_app.gui.dialogs import prompts
from seamlight_app.gui.state.inspection import Inspection
from seamlight_app.gui.state.playback import Playback
from seamlight_app.gui.state.workspace import Workspace
from seamlight_app.gui.viewer.player import Player
lazy from seamlight.cases.pictures import export_picture
lazy from seamlight.reports.clips import Clip, export_clip


class PictureCommands:
    def __init__(
        self,
        workspace: Workspace,
        playback: Playback,
        inspection: Inspection,
        player: Player,
        actions: Mapping[str, QAction],
        say: Callable[[str], None],
    ) -> None:
        self._workspace, self._playback, self._inspection, self._say = workspace, playback, inspection, say
        self._parent, self._actions = player, actions

    def handlers(self) -> dict[str, Callable[[], object]]:
        return {
            "export_frame": partial(self._export_picture, None),
            "export_face": lambda: (
                self._export_picture(self._inspection.current.region) if self._inspection.current else None
            ),
            "export_clip": self._export_clip,
        }

    @property
    def stretch(self) -> tuple[int, int] | None:
        """The timeline's range, or else the selected face's flagged stretch that is nearest the playhead."""
        face, here = self._workspace.face, self._playback.wanted
        spans = [each[:2] for each in face.track.stretches] if face else []
        nearest = min(spans, key=lambda span: max(span[0] - here, here - span[1]), default=None)
        return self._parent.timeline.range or nearest

    def _export_picture(self, face: Region | None) -> None:
        case, shown, screen, chores = (
            self._workspace.case,
            self._workspace.shown,
            self._playback.screen,
            self._workspace.chores,
        )
        if not (case and shown and (exhibit := shown.exhibit) and screen):
            return

        def export(destination: Path) -> str:
            export_picture(case, exhibit, screen.frame, face, destination, chores.worker, shown.source)
            return f"Saved {destination}"

        part = f" part {shown.source.number}" if shown.review and shown.review.parts else ""
        name = f"{shown.path.stem}{part} frame {screen.frame}{' face' if face else ''}.png"
        prompts.ask_destination(
            self._parent, "Export as PNG", name, lambda path: chores.run(partial(export, path), self._say)
        )

    def _export_clip(self) -> None:
        workspace, stretch = self._workspace, self.stretch
        case, shown = workspace.case, workspace.shown
        if not (case and shown and (exhibit := shown.exhibit) and (part := shown.part) and stretch):
            return
        heat, wavelets = self._actions["heat"].isChecked(), self._playback.wavelets

        def export(destination: Path) -> str:
            model = case.runs.model(part.analysis.settings.model_sha256) if heat else None
            clip = Clip(exhibit, part, *stretch, shown.annotations, model, wavelets)
            with closing(Worker(patience=300, low_priority=True)) as worker:
                sha256 = export_clip(case, clip, destination, worker, workspace.check_open)
            return f"Saved {destination}, with SHA-256 {sha256}"

        def begin(destination: Path) -> None:
            self._say("Writing the clip…")
            workspace.chores.run(partial(export, destination), self._say)

        name = "{} frames {} to {} illustration.mp4".format(shown.path.stem, *stretch)
        prompts.ask_destination(self._parent, "Export stretch as MP4", name, begin)
