"""The wizard's first three pages: the folder, what else is known, and how hard to work."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QRadioButton, QWidget

from seamlight.adaptation.plan import Census, Estimate
from seamlight.reports import wording
from seamlight_app.gui.dialogs import prompts
from seamlight_app.gui.widgets.common import STRETCH, button, column, label, row

_FOLDER = (
    "Choose a folder of videos or stills of the kind that you need to examine. Nobody has to know which are forged. "
    "It works best if the folder holds some originals beside their altered copies, or if you can add genuine "
    "footage on the next page. The files are only read."
)
_GENUINE = (
    "Unaltered files from the same cameras or sites as the folder, and of the same sorts of people. They show the "
    "detector what is normal there. With 49 or more it also gets thresholds of its own, and can flag what its parent "
    "missed; without them it only ranks the files better."
)
_SOURCE = (
    "A folder with real/ and fake/, or a public data set. Its forgeries check that nothing is forgotten, and its "
    "genuine files stand in for the footage above. With Thorough, it is the source domain of DomainForensics."
)
_QUICK = "Measures each face once, and fits a small addition to the detector. The parent's own weights do not change."
_THOROUGH = (
    "Measures more frames, both ways round. With genuine footage, tags or a labelled source it also tunes the network "
    "by DomainForensics, and keeps whichever of the two does better on held-out files. Without labelled forgeries it "
    "makes its own, with an autoencoder that is downloaded once from huggingface.co (334 MB)."
)


class FolderField(QWidget):
    changed = Signal()

    def __init__(self, name: str, placeholder: str) -> None:
        super().__init__()
        self._line = QLineEdit(placeholderText=placeholder)
        self._line.setAccessibleName(name)
        self._line.editingFinished.connect(lambda: self.set_path(self.path) if self._line.isModified() else None)
        self.setLayout(row(self._line, button("Choose…", partial(prompts.ask_folder, self, name, self.set_path))))

    @property
    def path(self) -> Path | None:
        return Path(self._line.text()).expanduser().absolute() if self._line.text().strip() else None

    def set_path(self, path: Path | None) -> None:
        self._line.setText(str(path or ""))
        self.changed.emit()


class FolderPage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.folder, self.found = FolderField("Unlabelled folder", "No folder chosen"), label(wrap=True)
        self.census: Census | None = None
        self._unreadable = QPlainTextEdit(readOnly=True)
        self.resumed = label("An adaptation to this folder did not finish. Starting it again carries on.", "faint")
        self.resumed.hide()
        self.folder.changed.connect(self.resumed.hide)
        self.setLayout(
            column(label(_FOLDER, wrap=True), self.folder, self.resumed, self.found, self._unreadable, STRETCH)
        )
        self.show_census(None)

    def show_census(self, census: Census | None) -> None:
        self.census = census
        self.found.setText(f"{wording.census(census)} {census.shortfall}" if census else "")
        failures = census.unreadable if census else ()
        self._unreadable.setPlainText("\n".join(f"{each.path.name}: {each.message}" for each in failures))
        self._unreadable.setVisible(bool(failures))


class KnownPage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.genuine, self.source = FolderField("Genuine footage", "None"), FolderField("Labelled source", "None")
        layout = column(
            label("Both are optional. Tags of known genuine or known altered in the open case are used too.", "faint"),
            *(label("Known-genuine footage of the same kind", "heading"), label(_GENUINE, wrap=True), self.genuine),
            *(label("A labelled source set", "heading"), label(_SOURCE, wrap=True), self.source),
            STRETCH,
        )
        layout.insertSpacing(4, 18)
        self.setLayout(layout)


class EffortPage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.quick, self.thorough, self.parent_name = QRadioButton(), QRadioButton(), label(role="faint", wrap=True)
        self.quick.setChecked(True)
        parts = self.quick, label(_QUICK, wrap=True), self.thorough, label(_THOROUGH, wrap=True)
        self.outlook, self._reasons = label(role="heading", wrap=True), label(wrap=True)
        layout = column(*parts, self.outlook, self._reasons, STRETCH, self.parent_name)
        for place in (4, 2):
            layout.insertSpacing(place, 18)
        self.setLayout(layout)
        self.show_estimates(None)

    def show_estimates(self, estimate: Estimate | None) -> None:
        self.quick.setText(f"Quick: {wording.duration(estimate.quick)} on this machine" if estimate else "Quick")
        self.thorough.setText(
            f"Thorough: {wording.duration(estimate.thorough)} on this machine" if estimate else "Thorough"
        )
        self.outlook.setText(estimate.outlook.verdict if estimate else "")
        self._reasons.setText(f"{estimate.outlook.found} {estimate.outlook.would_help}" if estimate else "")
