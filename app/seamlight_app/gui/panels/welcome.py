"""What an empty window shows."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QIcon
from PySide6.QtWidgets import QLabel, QWidget

from seamlight_app.gui.widgets.common import STRETCH, boxed, button, column, label, row, tip
from seamlight_resources import FOLDER

_MOST_RECENT = 4


class Welcome(QWidget):
    def __init__(self, actions: Mapping[str, QAction], open_case: Callable[[Path], object]) -> None:
        super().__init__()
        self._open_case = open_case
        logo = QLabel()
        logo.setPixmap(QIcon(str(FOLDER / "icon.svg")).pixmap(88, 88))
        self.buttons = {
            name: button(actions[name].text(), actions[name].trigger)
            for name in ("add_files", "add_folder", "demonstration")
        }
        self.download = label(role="faint")
        self._recent = boxed(column())
        texts = (
            logo,
            label("Seamlight", "welcome"),
            label("Drop videos, stills or folders here to get a score for every face."),
            label("Your work is saved as you go. Evidence is only read, and never leaves this machine.", "faint"),
        )
        self._layout = column(
            STRETCH,
            *texts,
            row(STRETCH, *self.buttons.values(), STRETCH),
            self.download,
            self._recent,
            STRETCH,
            margin=12,
        )
        self._layout.setSpacing(12)
        for text in (*texts, self.download):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(self._layout)

    def show_recent(self, paths: Sequence[Path]) -> None:
        entries = [label("Recent cases", "faint")] if paths else []
        cases = [
            button(path.stem[:60].replace("&", "&&"), partial(self._open_case, path)) for path in paths[:_MOST_RECENT]
        ]
        for case, path in zip(cases, paths, strict=False):
            case.setToolTip(tip(str(path)))
        fresh = boxed(row(STRETCH, column(*entries, *cases), STRETCH))
        self._layout.replaceWidget(self._recent, fresh)
        self._recent.deleteLater()
        self._recent = fresh
