"""The text box that B opens. It takes the keyboard at once, so that what is typed next cannot fire shortcuts."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from seamlight_app.gui.state.playback import Playback
from seamlight_app.gui.state.workspace import Workspace


class BookmarkBox(QLineEdit):
    def __init__(self, workspace: Workspace, playback: Playback, viewer: QWidget) -> None:
        super().__init__(maxLength=1_000_000)
        self._workspace, self._playback, self._viewer = workspace, playback, viewer
        self._record: Callable[[str], None] | None = None
        self.setAccessibleName("Bookmark")
        self.hide()
        workspace.selected.connect(self.save)

    def begin(self) -> None:
        """For the frame on screen. If it has a bookmark already, that one is edited."""
        self.save()
        shown, playback = self._workspace.shown, self._playback
        if not (shown and (exhibit := shown.exhibit) and playback.facts):
            return
        frame = playback.screen.frame if playback.screen else playback.wanted
        time, part = float(playback.times[frame]), playback.facts.part if playback.facts.parts > 1 else None
        old = next((each for each in shown.bookmarks if each.frame == frame), None)

        def record(text: str) -> None:
            if not old or old.text != text:
                self._workspace.change(lambda case: case.bookmark(exhibit, frame, time, text, part))

        self._record = record
        self.setPlaceholderText(f"Text for the bookmark at frame {frame}. Enter saves it, Esc cancels")
        self.setText(old.text if old else "")
        self.show()
        self.setFocus()

    def save(self) -> None:
        """Also called on leaving the box, the file or the window, so that nothing typed is lost."""
        if record := self._finish():
            record(self.text().strip())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.save()
        elif event.key() == Qt.Key.Key_Escape:
            self._finish()
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        # After a glance at another window, typing must carry on here.
        if event.reason() not in (Qt.FocusReason.ActiveWindowFocusReason, Qt.FocusReason.PopupFocusReason):
            self.save()

    def _finish(self) -> Callable[[str], None] | None:
        record, self._record = self._record, None
        if self.hasFocus():
            self._viewer.setFocus()
        self.hide()
        return record
