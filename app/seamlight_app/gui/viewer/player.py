"""The middle of the window: the file's outcome, the picture, the transport and the timeline."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QFontDatabase
from PySide6.QtWidgets import QSplitter, QWidget

from seamlight.reports import wording
from seamlight_app.gui.state.inspection import Inspection
from seamlight_app.gui.state.playback import Playback
from seamlight_app.gui.state.shown import Shown
from seamlight_app.gui.state.sound import Sound
from seamlight_app.gui.state.traces import Traces
from seamlight_app.gui.state.workspace import Workspace
from seamlight_app.gui.viewer.bookmark_box import BookmarkBox
from seamlight_app.gui.viewer.lanes import CodingLane, Lane, SoundLane
from seamlight_app.gui.viewer.overview import Overview
from seamlight_app.gui.viewer.timeline import Timeline
from seamlight_app.gui.viewer.video_view import VideoView
from seamlight_app.gui.widgets import theme
from seamlight_app.gui.widgets.common import STRETCH, boxed, choice, column, label, row, tool

_MOST_REMARKS = 2  # the File tab has them all


class Player(QWidget):
    def __init__(
        self,
        workspace: Workspace,
        playback: Playback,
        inspection: Inspection,
        traces: Traces,
        sound: Sound,
        actions: Mapping[str, QAction],
    ) -> None:
        super().__init__()
        self._workspace, self._playback = workspace, playback
        self.outcome, self.meaning = label(role="title", wrap=True), label(role="faint", wrap=True)
        self.view = VideoView(workspace, playback, inspection, actions)
        self.timeline = Timeline(workspace, playback)
        self.overview = Overview(workspace, playback, self.timeline)
        self.lanes: list[Lane] = [
            SoundLane(self.timeline, playback, traces, sound),
            CodingLane("Frame sizes", self.timeline, playback, traces),
        ]
        self.place, self._zoom = label(), label(role="faint")
        self.place.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.run, self.compared = choice("Run"), choice("Run to compare with")
        for box in (self.run, self.compared):
            box.setMinimumWidth(120)
            box.setSizeAdjustPolicy(box.SizeAdjustPolicy.AdjustToContents)
            box.activated.connect(lambda: workspace.choose_runs(self.run.currentData(), self.compared.currentData()))
        self._runs = boxed(row(self.run, label("compared with (blue)", "faint"), self.compared, STRETCH))
        self.part, self.bookmark = choice("Part of the file"), BookmarkBox(workspace, playback, self.view)
        self.part.setSizeAdjustPolicy(self.part.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.part.activated.connect(lambda: workspace.choose_part(self.part.currentData()))
        self.part.hide()
        names = "step_back", "play", "step", "mute", "next_stretch", "bookmark", "draw_box", "draw_arrow"
        steps = (tool(actions[name]) for name in names)
        transport = row(*steps, self.place, STRETCH, tool(actions["score_range"], text=True), self._zoom)
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        splitter.addWidget(boxed(column(self.view, self.bookmark, transport)))
        lanes = column(self.overview, self.timeline, *self.lanes)
        lanes.setSpacing(0)
        splitter.addWidget(boxed(lanes))
        splitter.setStretchFactor(0, 3)
        splitter.setStretchFactor(1, 1)
        splitter.setSizes([410, 200])
        self.labels = label(role="tags", wrap=True)
        layout = column(self.outcome, self.meaning, self.labels, self.part, splitter, self._runs, margin=5)
        layout.setStretchFactor(splitter, 1)
        self.setLayout(layout)
        self.view.zoomed.connect(lambda: self._zoom.setText(f"{self.view.zoom:.0%}"))
        for signal in (playback.arrived, playback.speed_changed):
            signal.connect(self._show_place)
        for signal in (playback.opened, workspace.shown_changed):
            signal.connect(self._go_to_a_face)
        workspace.items_changed.connect(self._show_outcome)
        workspace.shown_changed.connect(self.refresh)

    def refresh(self) -> None:
        self._show_outcome()
        if shown := self._workspace.shown:
            self.labels.setText(" · ".join(filter(None, (shown.labels.reference, *shown.labels.tags))))
            self.labels.setVisible(bool(self.labels.text()))
            self._show_runs(shown)
            self._show_parts(shown)

    def _go_to_a_face(self) -> None:
        """A file whose first frame does not show its main face opens on a frame that does."""
        face, shown, playback = self._workspace.face, self._workspace.shown, self._playback
        if face and shown and shown.run and playback.facts and not playback.moved and not face.at(0, 0):
            playback.seek(face.key_sample.frame)

    def _show_outcome(self) -> None:
        shown, colour = self._workspace.shown, theme.current().text
        item = self._workspace.items.get(shown.path) if shown else None
        if item and item.error and not item.waiting:
            title, meaning = "This file could not be analysed", f"{item.path.name}: {item.error}."
        elif shown and shown.run and shown.review:
            verdict, limits = shown.review.verdict, shown.run.summary.settings.thresholds
            title = f"{theme.MARKS[verdict.outcome]} {wording.brief(verdict)}"
            title += "" if verdict.score is None else f" · {wording.score(verdict.score)}"
            remarks = (
                wording.kinds_in_full(verdict, limits),
                *wording.remarks(shown.run.analysis, _MOST_REMARKS),
                "" if limits.validated else wording.UNVALIDATED,
            )
            meaning = " ".join(filter(None, (wording.meaning(verdict), *remarks)))
            colour = theme.current().colour(verdict.outcome).name()
        elif item and item.waiting:
            title, meaning = "Analysing…", "Scores appear as they come. The outcome follows when the file is done."
        else:
            title, meaning = (
                ("", "") if item and item.verdict else ("Not analysed", "Choose Analyse in the Analysis menu.")
            )
        self.outcome.setText(title)
        self.meaning.setText(meaning)
        if (style := f"color: {colour}") != self.outcome.styleSheet():
            self.outcome.setStyleSheet(style)

    def _show_runs(self, shown: Shown) -> None:
        self._runs.setVisible(len(shown.runs) > 1)
        self.run.clear()
        self.compared.clear()
        self.compared.addItem("nothing", None)
        for run in shown.runs:
            for box in (self.run, self.compared):
                box.addItem(f"Run {run.id}: {run.settings.model_name}, {wording.number(run.verdict.score)}", run.id)
        self.run.setCurrentIndex(self.run.findData(shown.run.summary.id) if shown.run else -1)
        self.compared.setCurrentIndex(self.compared.findData(shown.compared.id) if shown.compared else 0)

    def _show_parts(self, shown: Shown) -> None:
        parts = shown.review.parts if shown.review else ()
        self.part.setVisible(bool(parts))
        self.part.clear()
        for part in parts:
            facts, verdict = part.analysis.facts, part.verdict
            score = "" if verdict.score is None else f", {wording.number(verdict.score)}"
            outcome = f"{theme.MARKS[verdict.outcome]} {wording.brief(verdict)}{score}"
            self.part.addItem(f"Part {facts.part} of {facts.parts}: {facts.part_name} · {outcome}", facts.part)
        self.part.setCurrentIndex(self.part.findData(shown.source.number))

    def _show_place(self) -> None:
        screen, facts, speed = self._playback.screen, self._playback.facts, self._playback.speed
        pace = "" if speed in (0, 1) else f"  {speed}×"
        self.place.setText(
            f"{wording.timecode(screen.time)}  frame {screen.frame} / {facts.frames - 1}{pace}"
            if screen and facts
            else ""
        )
