"""The main window: it places the views and connects the actions. The work is done elsewhere."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import QDockWidget, QMainWindow, QMenu, QStackedWidget, QTabWidget, QWidget

from seamlight.analysis.results import Sampling
from seamlight.core.progress import Progress
from seamlight.core.storage import home
from seamlight.errors import BackboneError, EvidenceError
from seamlight_app.gui.commands.actions import ENTRIES, HelpSheet, build_menus
from seamlight_app.gui.commands.case import CaseCommands
from seamlight_app.gui.commands.compare import CompareCommands
from seamlight_app.gui.commands.models import ModelCommands
from seamlight_app.gui.commands.needs import needs_of_case, needs_of_viewer
from seamlight_app.gui.commands.pictures import PictureCommands
from seamlight_app.gui.commands.review import ReviewCommands
from seamlight_app.gui.commands.selection import TAG_ACTIONS, SelectionCommands
from seamlight_app.gui.dialogs.prompts import present
from seamlight_app.gui.panels.evidence import EvidencePanel
from seamlight_app.gui.panels.faces import FacesPanel
from seamlight_app.gui.panels.facts import FactsPanel
from seamlight_app.gui.panels.inspector import Inspector
from seamlight_app.gui.panels.notes import NotesPanel
from seamlight_app.gui.panels.welcome import Welcome
from seamlight_app.gui.state.inspection import Inspection
from seamlight_app.gui.state.people import People
from seamlight_app.gui.state.playback import Playback
from seamlight_app.gui.state.sound import Sound
from seamlight_app.gui.state.stacks import Stacks
from seamlight_app.gui.state.traces import Traces
from seamlight_app.gui.state.workspace import Workspace
from seamlight_app.gui.triage.page import TriagePage
from seamlight_app.gui.viewer.player import Player
from seamlight_app.gui.widgets import theme
from seamlight_app.gui.widgets.common import Notice, boxed, column, label, progress_bar, scrolling, show_progress
from seamlight_resources import FOLDER

_MOST_RECENT = 8
_TOOLS = ("table", "gallery"), ("add_files", "add_folder", "compare", "adapt", "report"), ("boxes", "heat", "wavelet")


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self._settings = QSettings(str(home() / "window.ini"), QSettings.Format.IniFormat)
        self.commands, self._menus = build_menus(self)
        self.commands["dark"].setChecked(bool(self._settings.value("dark", True, bool)))
        theme.apply(self._chosen_theme())
        self.workspace, self.playback = Workspace(), Playback()
        self.inspection = Inspection(self.workspace, self.playback)
        self.traces, self.sound = Traces(self.playback), Sound(self.playback)
        self.stacks, self.people = Stacks(self.workspace), People(self.workspace)
        self.notice = Notice()
        self.welcome = Welcome(self.commands, self.workspace.open_case)
        self.player = Player(self.workspace, self.playback, self.inspection, self.traces, self.sound, self.commands)
        self.evidence = EvidencePanel(self.workspace, self.stacks, self.commands)
        self.faces = FacesPanel(self.workspace, self.playback, self.inspection, self.people, self.commands)
        self.triage = TriagePage(self.workspace, self.stacks, self.commands)
        self._viewer_layout: QByteArray | None = None  # kept while the triage page has the whole window
        self.inspector = Inspector(self.workspace, self.inspection)
        self.facts = FactsPanel(self.workspace, self.stacks)
        self.notes = NotesPanel(self.workspace, self.playback, self.commands)
        self.device, self.activity = label("Detector not loaded yet", "faint"), label()
        self._bar = progress_bar()
        self._bar.setFixedWidth(160)
        self._case_commands = CaseCommands(self, self.workspace, self.commands["verify"], self._say)
        self._selection = SelectionCommands(self, self.workspace, self.triage, self._say)
        viewer = self.workspace, self.playback, self.inspection, self.player
        self._review_commands, self._pictures = (
            ReviewCommands(*viewer),
            PictureCommands(*viewer, self.commands, self._say),
        )
        self.models = ModelCommands(self, self.workspace, self._settings, self.notice, self.commands)
        self.comparing = CompareCommands(self, self.workspace, self.stacks)
        self.open_paths = self._case_commands.open_paths
        self._lay_out()
        self._connect()
        self._restyle()
        self._show_case()
        self._show_file()
        QTimer.singleShot(0, self, self._warm_up)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            self._accept_as_copy(event)

    def dropEvent(self, event: QDropEvent) -> None:
        self._accept_as_copy(event)
        self.open_paths([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        self._show_triage(None)
        self.notes.save_draft()
        self.player.bookmark.save()
        self.models.close()
        self.comparing.close()
        self._settings.setValue("geometry", self.saveGeometry())
        self._settings.setValue("docks", self.saveState())
        self._settings.sync()
        self.playback.close()
        self.inspection.close()
        self.traces.close()
        self.sound.close()
        self.stacks.close()
        self.people.close()
        self.triage.pictures.close()
        self.workspace.close()
        super().closeEvent(event)

    @staticmethod
    def _accept_as_copy(event: QDropEvent) -> None:
        """Accepting a proposed move would tell the file manager to delete the evidence."""
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()

    def _lay_out(self) -> None:
        self.setWindowIcon(QIcon(str(FOLDER / "icon.svg")))
        self.setAcceptDrops(True)
        self._pages = QStackedWidget()
        for page in (self.welcome, self.player, self.triage):
            self._pages.addWidget(page)
        self._pages.setMinimumWidth(620)  # what the player needs; a hidden page must not widen the window
        centre = column(self.notice, self._pages)
        centre.setStretch(1, 1)
        self.setCentralWidget(boxed(centre))
        bar = self.addToolBar("Tools")
        bar.setObjectName("Tools")
        bar.setMovable(False)
        bar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        for group in _TOOLS:
            bar.addActions([self.commands[name] for name in group])
            bar.addSeparator()
        self._menus["&View"].addSeparator()
        left = [
            self._dock(title, panel, Qt.DockWidgetArea.LeftDockWidgetArea)
            for title, panel in (("Evidence", self.evidence), ("Faces", self.faces))
        ]
        panels = ("Inspector", scrolling(self.inspector)), ("File", self.facts), ("Notes", self.notes)
        right = [self._dock(title, panel, Qt.DockWidgetArea.RightDockWidgetArea) for title, panel in panels]
        self.docks = {dock.objectName(): dock for dock in left + right}
        self.setTabPosition(Qt.DockWidgetArea.AllDockWidgetAreas, QTabWidget.TabPosition.South)
        for dock in right[1:]:
            self.tabifyDockWidget(right[0], dock)
        right[0].raise_()
        self.resize(self.screen().availableSize().boundedTo(QSize(1600, 960)))
        self.resizeDocks([left[0], right[0]], [290, 340], Qt.Orientation.Horizontal)
        self.resizeDocks(left, [350, 260], Qt.Orientation.Vertical)
        self._default_layout = self.saveState()
        if self._settings.contains("docks"):
            self.restoreGeometry(self._settings.value("geometry"))
            self.restoreState(self._settings.value("docks"))
        self.recent = QMenu("Recent cases", self)
        self._menus["&File"].insertMenu(self.commands["save_case"], self.recent)
        self.statusBar().addWidget(self._bar)
        self.statusBar().addWidget(self.activity)
        self.statusBar().addPermanentWidget(self.device)

    def _dock(self, title: str, panel: QWidget, area: Qt.DockWidgetArea) -> QDockWidget:
        dock = QDockWidget(title, self)
        dock.setObjectName(title)
        dock.setWidget(panel)
        self.addDockWidget(area, dock)
        self._menus["&View"].addAction(dock.toggleViewAction())
        return dock

    def _connect(self) -> None:
        workspace, engine = self.workspace, self.workspace.engine
        handlers = self._case_commands.handlers() | self._review_commands.handlers() | self.models.handlers()
        handlers |= self.comparing.handlers() | self._selection.handlers() | self._pictures.handlers()
        handlers |= dict.fromkeys(("boxes", "heat", "wavelet"), self._show_overlays)
        handlers |= {
            "previous_file": partial(self.evidence.move_by, -1),
            "next_file": partial(self.evidence.move_by, 1),
            "table": partial(self._toggle_triage, "table"),
            "gallery": partial(self._toggle_triage, "gallery"),
            "quick": lambda: setattr(workspace, "sampling", Sampling(quick=self.commands["quick"].isChecked())),
            "mute": lambda: self.sound.set_muted(self.commands["mute"].isChecked()),
            "dark": self._switch_theme,
            "reset_layout": partial(self.restoreState, self._default_layout),
            "help": lambda: present(HelpSheet(self)),
            "quit": self.close,
        }
        for name, action in self.commands.items():
            action.triggered.connect(lambda *, handler=handlers[name]: handler())
        for signal in (
            workspace.face_changed,
            engine.changed,
            self.inspection.changed,
            self.player.timeline.range_changed,
            self.triage.chosen_changed,
            workspace.items_changed,
        ):
            signal.connect(self._enable_actions)
        self.playback.opened.connect(self._enable_actions)
        self.triage.opened.connect(self._open_from_triage)
        self.faces.join_accepted.connect(self._review_commands.join)
        for signal in (self.playback.speed_changed, self.sound.changed):
            signal.connect(self._set_icons)
        self.inspector.wavelets_changed.connect(self._show_overlays)
        self.inspector.opacity.valueChanged.connect(self._show_overlays)
        workspace.case_changed.connect(self._show_case)
        workspace.selected.connect(self._show_file)
        workspace.part_changed.connect(self._show_part)
        workspace.problem.connect(self._show_problem)
        engine.loaded.connect(self._show_device)
        engine.needs_download.connect(self.welcome.download.setText)
        engine.progressed.connect(self._show_progress)
        engine.changed.connect(lambda: None if engine.running else self._show_progress(None))

    def _show_device(self, running: str, unused_gpu: str) -> None:
        self.device.setText(f"{running} · GPU not used" if unused_gpu else running)
        if unused_gpu:
            self.notice.say(unused_gpu)

    def _warm_up(self) -> None:
        self.workspace.engine.warm_up()
        self.playback.warm_up()
        self.inspection.warm_up()

    def _enable_actions(self) -> None:
        in_triage, chosen = self._viewer_layout is not None, self._selection.chosen
        there = needs_of_case(self.workspace, chosen, in_triage)
        if not in_triage:  # the viewer's keys must not act on a file that is out of sight
            ranges = self.player.timeline.range, self._pictures.stretch
            there |= needs_of_viewer(self.workspace, self.playback, self.inspection, *ranges)
        for name, entry in ENTRIES.items():
            self.commands[name].setEnabled(bool(there.get(entry.needs)))
        for name, tag in TAG_ACTIONS.items():
            self.commands[name].setChecked(bool(chosen) and all(tag in item.tags for item in chosen))
        self.commands["pause"].setChecked(self.workspace.engine.paused)

    def _toggle_triage(self, view: str) -> None:
        if self.commands[view].isChecked():
            self._show_triage(view)
        else:
            self._open_from_triage()

    def _open_from_triage(self) -> None:
        self.triage.select_current()
        self._show_triage(None)
        self.player.view.setFocus()

    def _show_triage(self, view: str | None) -> None:
        """`view` is "table" or "gallery", and None goes back to the viewer."""
        for name in ("table", "gallery"):
            self.commands[name].setChecked(name == view)
        if view and self._viewer_layout is None:
            self._viewer_layout = self.saveState()
            self.playback.play(0)
            for dock in self.docks.values():
                dock.hide()
        elif not view and self._viewer_layout is not None:
            self.restoreState(self._viewer_layout)
            self._viewer_layout = None
        self._show_page()
        if view:
            self.triage.show_view(faces=view == "gallery")
        self._enable_actions()

    def _show_page(self) -> None:
        viewer = self.player if self.workspace.shown else self.welcome
        self._pages.setCurrentWidget(viewer if self._viewer_layout is None else self.triage)

    def _show_case(self) -> None:
        stored = self._settings.value("recent", [], list)
        recent = [Path(name) for name in stored] if isinstance(stored, list) else []
        if case := self.workspace.real_case:
            recent.insert(0, case.path)
        else:
            self._show_triage(None)
        recent = [path for path in dict.fromkeys(recent) if path.exists()][:_MOST_RECENT]
        self._settings.setValue("recent", [str(path) for path in recent])
        self.recent.clear()
        for path in recent:
            self.recent.addAction(str(path).replace("&", "&&"), partial(self.workspace.open_case, path))
        self.recent.setEnabled(bool(recent))
        self.welcome.show_recent(recent)
        self._show_title()

    def _show_file(self) -> None:
        self.notice.hide()
        self._show_page()
        self._show_part()
        self._show_title()

    def _show_part(self) -> None:
        self.playback.open(self.workspace.shown.source if self.workspace.shown else None)

    def _show_title(self) -> None:
        shown, case = self.workspace.shown, self.workspace.case
        name = case.path.stem + (" (read-only)" if case.read_only else "") if case else ""
        self.setWindowTitle(" – ".join(filter(None, (shown.path.name if shown else "", name, "Seamlight"))))
        self._enable_actions()

    def _show_overlays(self) -> None:
        wavelets = self.inspection.wavelets if self.commands["wavelet"].isChecked() else None
        if wavelets != self.playback.wavelets:
            self.playback.wavelets = wavelets
            self.playback.refresh()
        self.player.view.opacity = self.inspector.opacity.value() / 100
        self.player.view.update()

    def _show_progress(self, progress: Progress | None) -> None:
        job = next(iter(self.workspace.engine.running), None)
        self._bar.setVisible(progress is not None)
        self.activity.setText(f"{progress.stage}{f' · {job.path.name[-50:]}' if job else ''}" if progress else "")
        if progress:
            show_progress(self._bar, progress)

    def _show_problem(self, error: Exception) -> None:
        remedy = (
            "backbone" if isinstance(error, BackboneError) else "relink" if isinstance(error, EvidenceError) else ""
        )
        text = str(error) or type(error).__name__
        self.notice.say(text[0].upper() + text[1:], self.commands[remedy] if remedy else None)

    def _say(self, text: str) -> None:
        self.notice.say(text)
        self.notice.setVisible(bool(text))

    def _chosen_theme(self) -> theme.Theme:
        return theme.DARK if self.commands["dark"].isChecked() else theme.LIGHT

    def _switch_theme(self) -> None:
        self._settings.setValue("dark", self.commands["dark"].isChecked())
        theme.apply(self._chosen_theme())
        self._restyle()

    def _restyle(self) -> None:
        self._set_icons()
        for view in (self.player, self.player.timeline, self.facts):
            view.refresh()
        for lane in self.player.lanes:
            lane.refresh()

    def _set_icons(self) -> None:
        other = {"play": self.playback.speed and "pause", "mute": self.sound.muted and "mute"}
        for name, entry in ENTRIES.items():
            if entry.icon:
                self.commands[name].setIcon(theme.icon(str(other.get(name) or entry.icon)))
