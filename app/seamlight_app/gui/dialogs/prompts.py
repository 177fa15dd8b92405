"""Questions to the analyst. They do not block, so results keep arriving behind them."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QInputDialog, QWidget


def present(dialog: QDialog) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()


def ask_text(
    parent: QWidget,
    title: str,
    question: str,
    text: str,
    then: Callable[[str], object],
    long: bool = False,
    offered: Sequence[str] = (),
) -> None:
    dialog = _input(parent, title, question)
    if offered:
        dialog.setComboBoxEditable(True)
        dialog.setComboBoxItems(offered)
    dialog.setOption(QInputDialog.InputDialogOption.UsePlainTextEditForTextInput, long)
    dialog.setTextValue(text)
    dialog.textValueSelected.connect(then)
    present(dialog)


def ask_choice(
    parent: QWidget, title: str, question: str, choices: Sequence[str], then: Callable[[int], object]
) -> None:
    numbered = [f"{number}. {choice}" for number, choice in enumerate(choices, 1)]  # two faces may share a name
    dialog = _input(parent, title, question)
    dialog.setComboBoxItems(numbered)
    dialog.textValueSelected.connect(lambda text: then(numbered.index(text)))
    present(dialog)


def ask_files(
    parent: QWidget, title: str, kinds: str, then: Callable[[list[Path]], object], many: bool = False
) -> None:
    dialog = QFileDialog(parent, title, filter=";;".join(dict.fromkeys([*kinds.split(";;"), "All files (*)"])))
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles if many else QFileDialog.FileMode.ExistingFile)
    dialog.filesSelected.connect(lambda names: then([Path(name) for name in names]))
    present(dialog)


def ask_folder(parent: QWidget, title: str, then: Callable[[Path], object]) -> None:
    dialog = QFileDialog(parent, title)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.fileSelected.connect(lambda name: then(Path(name)))
    present(dialog)


def ask_destination(parent: QWidget, title: str, suggestion: str, then: Callable[[Path], object]) -> None:
    suffix = Path(suggestion).suffix
    dialog = QFileDialog(parent, title, filter=f"*{suffix}")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setOption(
        QFileDialog.Option.DontConfirmOverwrite
    )  # nothing is ever overwritten, so it would be a false offer
    dialog.setDefaultSuffix(suffix)
    dialog.selectFile(suggestion)
    dialog.fileSelected.connect(lambda name: then(Path(name)))
    present(dialog)


def _input(parent: QWidget, title: str, question: str) -> QInputDialog:
    dialog = QInputDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setLabelText(question)
    dialog.resize(420, dialog.sizeHint().height())
    return dialog
