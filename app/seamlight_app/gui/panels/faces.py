"""A card for each face, and a sheet of a face's highest and lowest frames."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QAction, QIcon, QImage, QPixmap
from PySide6.QtWidgets import QDialog, QMenu, QToolButton, QWidget

from seamlight.media.facts import Part
from seamlight.reports import wording
from seamlight_app.gui.state.inspection import Inspection
from seamlight_app.gui.state.people import People
from seamlight_app.gui.state.playback import Playback
from seamlight_app.gui.state.shown import ShownFace
from seamlight_app.gui.state.workspace import Workspace
from seamlight_app.gui.widgets.cards import Card, CardList
from seamlight_app.gui.widgets.common import STRETCH, boxed, button, column, label, row, tool


class FacesPanel(QWidget):
    join_accepted = Signal(object)

    def __init__(
        self,
        workspace: Workspace,
        playback: Playback,
        inspection: Inspection,
        people: People,
        actions: Mapping[str, QAction],
    ) -> None:
        super().__init__()
        self._people = people
        self._workspace, self._playback, self._inspection = workspace, playback, inspection
        self._faces: dict[int, ShownFace] = {}
        self._pictures: dict[tuple[int, object], QImage | None] = {}
        self.list = CardList(self._card)
        corrections = [actions[name] for name in ("rename", "join", "split", "exclude", "undo")]
        self.list.addActions([actions["sheet"], *corrections])
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        correct = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        correct.setText("Correct…")
        correct.setStyleSheet("QToolButton::menu-indicator { image: none; }")
        correct.setMenu(QMenu(correct))
        correct.menu().addActions(corrections)
        self.suggestion = label(wrap=True)
        self.join = button("Join them", lambda: self.join_accepted.emit(people.suggested[0]))
        self._offer = boxed(column(self.suggestion, row(self.join, button("Leave apart", people.dismiss), STRETCH)))
        self._offer.hide()
        buttons = row(tool(actions["sheet"], text=True), STRETCH, correct)
        self.setLayout(column(self.list, self._offer, buttons, margin=4))
        people.changed.connect(self._show_suggestion)
        self.list.chosen.connect(self._choose)
        self.list.doubleClicked.connect(
            lambda: playback.seek(workspace.face.key_sample.frame) if workspace.face else None
        )
        workspace.selected.connect(self._pictures.clear)
        workspace.part_changed.connect(self._pictures.clear)
        workspace.face_changed.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        shown = self._workspace.shown
        self._faces = {face.id: face for face in shown.faces} if shown else {}
        self.list.empty_text = "No face was found." if shown and shown.run else "Faces appear here as they are found."
        self.list.show_keys(list(self._faces), self._workspace.face_id)

    def _show_suggestion(self) -> None:
        shown, suggested = self._workspace.shown, self._people.suggested
        if shown and suggested:
            names = [face.face.name[:30] for face in shown.faces if face.id in suggested[0]]
            self.suggestion.setText(f"{wording.listed(names)} may be one person.")
        self._offer.setVisible(bool(suggested))

    def _choose(self, face_id: int) -> None:
        self._workspace.select_face(face_id)
        face, screen = self._faces[face_id], self._playback.screen
        if not screen or not face.at(screen.frame, screen.time):
            self._playback.seek(face.key_sample.frame)

    def _card(self, face_id: int) -> Card:
        face, shown = self._faces[face_id], self._workspace.shown
        # While results come in, the key frame keeps changing; the first one does not.
        sample = face.key_sample if shown and shown.run else face.track.samples[0]
        key = sample.frame, sample.region
        if shown and key not in self._pictures:
            self._pictures[key] = None
            self._inspection.thumbnails(shown.source, [sample], partial(self._keep, shown.source, key))
        excluded, joined = face.face.excluded_because, face.face.joined
        tracks = f"Faces {wording.listed([str(each.id) for each in joined])}" if joined else ""
        return Card(
            face.face.name,
            face.track.verdict,
            "Excluded" if excluded else "",
            excluded or " · ".join(filter(None, (tracks, wording.kinds(face.track.verdict), face.quality))),
            self._pictures.get(key),
        )

    def _keep(self, part: Part, key: tuple[int, object], position: int, picture: QImage) -> None:
        if self._workspace.shown and self._workspace.shown.source == part:
            self._pictures[key] = picture
            self.list.viewport().update()


class FrameSheet(QDialog):
    """Clicking a frame goes to it."""

    def __init__(
        self, parent: QWidget, part: Part, face: ShownFace, playback: Playback, inspection: Inspection
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Highest and lowest frames")
        self.buttons: list[QToolButton] = []
        layout = column(label(face.face.name, "title"), margin=12)
        for heading, samples in (("Highest scores", face.highest), ("Lowest scores", face.lowest)):
            for sample in samples:
                made = QToolButton()
                made.setText(f"{wording.number(sample.score)} · frame {sample.frame}")
                made.setIconSize(QSize(112, 112))
                made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
                made.setMinimumSize(128, 146)
                made.clicked.connect(
                    lambda *, frame=sample.frame: playback.seek(frame) if playback.part == part else None
                )
                self.buttons.append(made)
            layout.addWidget(label(heading, "faint"))
            layout.addLayout(row(*self.buttons[-len(samples) :], STRETCH))
        self.setLayout(layout)
        inspection.thumbnails(part, [*face.highest, *face.lowest], self._show)

    def _show(self, position: int, picture: QImage) -> None:
        self.buttons[position].setIcon(QIcon(QPixmap.fromImage(picture)))
