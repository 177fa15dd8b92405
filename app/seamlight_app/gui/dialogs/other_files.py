"""The list of files that came with the evidence and are not videos or stills."""

from collections.abc import Sequence

from PySide6.QtCore import QStringListModel, Qt
from PySide6.QtWidgets import QDialog, QListView, QWidget

from seamlight.media.inventory import OtherFile
from seamlight.reports import wording
from seamlight_app.gui.widgets.common import STRETCH, button, column, label, row


class OtherFilesDialog(QDialog):
    def __init__(self, parent: QWidget, files: Sequence[OtherFile]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Other files")
        self.lines = QStringListModel([f"{each.path}   ({each.kind}, {each.size:,} bytes)" for each in files], self)
        view = QListView(uniformItemSizes=True)
        view.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        view.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        view.setModel(self.lines)
        heading = label(f"{wording.other_files(files)} To try one anyway, add it by name.", wrap=True)
        self.setLayout(column(heading, view, row(STRETCH, button("Close", self.accept)), margin=12))
        self.resize(760, 420)
