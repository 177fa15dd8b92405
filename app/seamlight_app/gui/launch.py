"""Starting the window, or saying why it cannot start. Left to itself, Qt aborts and blames the wrong library."""

import ctypes
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from seamlight.errors import SeamlightError

_ADVICE = (
    "On Debian or Ubuntu: sudo apt-get install libegl1 libgl1 libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 "
    "libxcb-image0 libxcb-keysyms1 libxcb-render-util0 libxcb-shape0"
)


def launch(paths: Sequence[Path]) -> int:
    if problem := window_problem():
        raise SeamlightError(problem)
    from PySide6.QtWidgets import QApplication

    application = QApplication(["seamlight"])
    application.setDesktopFileName("seamlight")
    from seamlight_app.gui.window import Window

    window = Window()
    window.show()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the case is always saved, so Ctrl+C may simply end it
    if paths:
        window.open_paths(paths)
    return application.exec()


def window_problem() -> str | None:
    x11 = sys.platform == "linux" and os.environ.get("QT_QPA_PLATFORM", "xcb") == "xcb"
    x11 = x11 and not os.environ.get("WAYLAND_DISPLAY")
    if x11 and not os.environ.get("DISPLAY"):
        return "there is no display to open the window on. `seamlight --help` lists the commands that need none"
    try:
        from PySide6 import QtCore, QtWidgets  # noqa: F401

        if x11:
            plugins = QtCore.QLibraryInfo.path(QtCore.QLibraryInfo.LibraryPath.PluginsPath)
            ctypes.CDLL(str(Path(plugins, "platforms", "libqxcb.so")))
    except (ImportError, OSError) as error:
        return f"the window needs a system library that is missing: {error}. {_ADVICE}"
    return None
