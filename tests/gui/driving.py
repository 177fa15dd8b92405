"""What an analyst does to the window, and waits for."""

from PySide6.QtWidgets import QDialog, QFileDialog, QInputDialog


def dialog(window, kind=QDialog):
    (found,) = (each for each in window.findChildren(kind) if each.isVisible())
    return found


def answer(window, action, text):
    window.commands[action].trigger()
    asked = dialog(window)
    if isinstance(asked, QFileDialog):
        asked.fileSelected.emit(str(text))
        asked.reject()
    else:
        assert isinstance(asked, QInputDialog)
        asked.setTextValue(text)
        asked.accept()


def frame_of(window):
    return window.playback.screen.frame if window.playback.screen else None


def idle(window):
    engine, shown = window.workspace.engine, window.workspace.shown
    return shown and shown.run and not engine.busy
