"""Makes a comparison in the background, or reads it back from the case, and shows it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup, QFontDatabase, QKeySequence
from PySide6.QtWidgets import QDialog, QSlider, QTreeWidget, QTreeWidgetItem, QWidget

from seamlight.cases.case import Case
from seamlight.cases.casework import compare_into
from seamlight.cases.comparisons import KeptComparison
from seamlight.core.progress import Progress
from seamlight.errors import Cancelled
from seamlight.media.facts import Part
from seamlight.reports import comparison_wording, wording
from seamlight_app.gui.comparison.pair_view import Mode, PairView
from seamlight_app.gui.comparison.playback import PairPlayback
from seamlight_app.gui.state.background import JobThread
from seamlight_app.gui.widgets import theme
from seamlight_app.gui.widgets.common import STRETCH, boxed, column, label, progress_bar, row, show_progress, tool


class ComparisonDialog(QDialog):
    def __init__(self, parent: QWidget, case: Case, questioned: Part, reference: Part) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"{questioned.path.name} compared with {reference.path.name}")
        self.playback, self._thread = PairPlayback(), JobThread("comparison", self._failed)
        self.view, self._bar = PairView(self.playback), progress_bar()
        self.headline, self.explanation = label("Comparing…", "title", wrap=True), label(role="faint", wrap=True)
        self.slider, self._place = QSlider(Qt.Orientation.Horizontal), label()
        self._place.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.changes = QTreeWidget()
        self.changes.setRootIsDecorated(False)
        self.changes.setHeaderLabels(comparison_wording.CHANGE_COLUMNS)
        self.changes.headerItem().setToolTip(4, comparison_wording.STRENGTH)
        self.changes.setFixedHeight(120)
        self.commands: dict[str, QAction] = {}
        self._lay_out()
        self.resize(parent.size() * 0.92)
        self.slider.valueChanged.connect(self.playback.seek)
        self.changes.currentItemChanged.connect(self._go_to_change)
        for signal in (self.playback.arrived, self.playback.speed_changed):
            signal.connect(self._show_place)
        self._bar.show()
        self._thread.run(
            partial(compare_into, case, questioned, reference, self._report, self._thread.worker), self._show
        )

    def done(self, result: int) -> None:
        self._thread.close()
        self.playback.close()
        super().done(result)

    def _lay_out(self) -> None:
        playback, modes = self.playback, QActionGroup(self)
        for key, mode in zip("SWFD", Mode, strict=True):
            modes.addAction(self._command(mode, key, partial(self._choose, mode), checked=mode is Mode.SIDE_BY_SIDE))
        self.commands[Mode.FLICKER].setToolTip("Each press of F swaps the two pictures")
        self._command("Boxes", "X", self._toggle_boxes, checked=True)
        steps = [
            self._command("Previous frame", "Left", partial(playback.step, -1), "previous"),
            self._command("Play or pause", "Space", lambda: playback.play(0 if playback.speed else 1), "play"),
            self._command("Next frame", "Right", partial(playback.step, 1), "next"),
        ]
        views = row(*(tool(self.commands[name], text=True) for name in (*Mode, "Boxes")), STRETCH)
        self.slider.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._body = boxed(column(views, self.view, row(*map(tool, steps), self.slider, self._place), self.changes))
        self._body.hide()
        layout = column(self.headline, self.explanation, self._bar, self._body, margin=10)
        layout.setStretchFactor(self._body, 1)
        layout.addStretch()
        self.setLayout(layout)

    def _command(
        self, text: str, key: str, handler: Callable[[], object], icon: str = "", checked: bool | None = None
    ) -> QAction:
        action = self.commands[text] = QAction(text, self, checkable=checked is not None, checked=bool(checked))
        action.setShortcut(QKeySequence(key))
        action.setToolTip(f"{text} ({key})")
        action.triggered.connect(lambda: handler())
        if icon:
            action.setIcon(theme.icon(icon))
        self.addAction(action)
        return action

    def _choose(self, mode: Mode) -> None:
        self.view.flipped = mode is self.view.mode is Mode.FLICKER and not self.view.flipped
        self.view.mode = mode
        self.view.update()

    def _toggle_boxes(self) -> None:
        self.view.boxes = not self.view.boxes
        self.view.update()

    def _report(self, progress: Progress) -> None:
        if not self._thread.dispatcher.open:
            raise Cancelled
        self._thread.dispatcher.post(self.explanation.setText, progress.stage)
        self._thread.dispatcher.post(show_progress, self._bar, progress)

    def _failed(self, error: Exception) -> None:
        self._bar.hide()
        self.headline.setText("These files could not be compared")
        self.explanation.setText(str(error))

    def _show(self, kept: KeptComparison) -> None:
        result = kept.result
        self._bar.hide()
        self.headline.setText(comparison_wording.headline(result))
        self.explanation.setText(" ".join(comparison_wording.explanation(result)))
        if not result.same_scene:
            return
        self.playback.show(kept)
        items = [QTreeWidgetItem(comparison_wording.change_row(each)) for each in result.changes]
        self.changes.addTopLevelItems(items)
        for position in range(self.changes.columnCount()):
            self.changes.setColumnWidth(position, self.changes.sizeHintForColumn(position) + 60)
        self.changes.setVisible(bool(result.changes))
        if result.changes:
            self.changes.setCurrentItem(items[result.changes.index(result.ranked[0])])
        self._body.show()
        self.view.setFocus()

    def _go_to_change(self, item: QTreeWidgetItem) -> None:
        kept = self.playback.kept
        self.playback.play(0)
        self.playback.seek_in(kept.sources[0], kept.result.changes[self.changes.indexOfTopLevelItem(item)].frame)

    def _show_place(self) -> None:
        screen, facts = self.playback.screen, self.playback.facts
        self.commands["Play or pause"].setIcon(theme.icon("pause" if self.playback.speed else "play"))
        if screen and facts:
            self.slider.blockSignals(True)
            self.slider.setMaximum(facts.frames - 1)
            self.slider.setValue(self.playback.wanted)
            self.slider.blockSignals(False)
            self._place.setText(wording.timecode(screen.time))
