import threading

import pytest

from seamlight_app.gui.window import Window


@pytest.fixture
def open_window(qtbot, analyzer):
    """`analyzer` is asked for so that the model is compiled before any test starts waiting."""
    before, windows = set(threading.enumerate()), []

    def open_window(*paths):
        window = Window()
        windows.append(window)
        window.resize(1366, 768)
        with qtbot.waitActive(window):
            window.show()
        if paths:
            window.open_paths(paths)
        return window

    yield open_window
    for window in windows:
        window.close()
        window.deleteLater()
    qtbot.waitUntil(lambda: set(threading.enumerate()) <= before, timeout=30_000)


@pytest.fixture
def until(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=90_000)
