"""How the window responds, on 1080p and with 5,000 files. Run on an idle machine with a display, or under xvfb-run."""

import os
import random
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from seamlight_app.gui.window import Window
from tests.benchmarks import clips
from tests.benchmarks.timing import seconds, show

STARTUP = """
import os
from seamlight_app.gui import launch
from seamlight_app.gui.panels import welcome
welcome.Welcome.paintEvent = lambda *_: os._exit(0)
launch.launch([])
"""


class Stalls:
    """The longest that the GUI thread went without answering a timer."""

    def __init__(self):
        self._timer = QTimer(interval=2)
        self._timer.timeout.connect(self._tick)
        self._timer.start()
        self.reset()

    def reset(self):
        self._last, self.longest = time.perf_counter(), 0.0

    def _tick(self):
        self.longest, self._last = max(self.longest, time.perf_counter() - self._last), time.perf_counter()


def wait(condition, action=lambda: None):
    began = time.perf_counter()
    action()
    while not condition():
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    QApplication.processEvents()
    return time.perf_counter() - began


def rest(duration):
    end = time.perf_counter() + duration
    wait(lambda: time.perf_counter() > end)


def spread(times):
    return f"median {1000 * median(times):.0f} ms, slowest {1000 * max(times):.0f} ms"


def review(window, stalls, clip):
    workspace, playback, inspection = window.workspace, window.playback, window.inspection

    def go(frame):
        return wait(lambda: playback.screen and playback.screen.frame == frame, partial(playback.seek, frame))

    def heat_on(frame):
        return inspection.current and inspection.current.request.frame == frame and inspection.current.heat_layer

    stalls.reset()
    first = wait(lambda: workspace.shown and workspace.shown.faces, partial(window.open_paths, [clip]))
    show("First score after opening a file in a window just up", f"{first:.1f} s")
    wait(lambda: workspace.shown.run)
    show("Longest stall while analysing", f"{1000 * stalls.longest:.0f} ms")
    show("First Grad-CAM, after the analysis ends", f"{wait(lambda: heat_on(0)):.1f} s")
    frames = [sample.frame for sample in workspace.face.track.scored]
    seeks, heats = [], []
    for frame in random.Random(0).sample(frames[1:], 12):
        seeks.append(go(frame))
        heats.append(wait(partial(heat_on, frame)))
    show("Seek", spread(seeks))
    show("Grad-CAM after a seek", spread(heats))
    go(400)
    rest(2)
    show("Step forwards", spread([go(frame) for frame in range(401, 431)]))
    show("Step backwards", spread([go(frame) for frame in range(429, 399, -1)]))
    rest(2)
    shown = set()
    playback.arrived.connect(lambda: shown.add(playback.screen and playback.screen.frame))
    playback.play(1)
    rest(4)
    playback.play(0)
    show("Playback of 30 frames a second", f"{len(shown) / 4:.0f} shown a second")


def queue(window, count):
    engine, stills = window.workspace.engine, clips.stills(count)
    took = wait(lambda: engine.busy, partial(window.open_paths, [stills])) + wait(lambda: not engine.busy)
    show(f"Analysing {count} stills", f"{count / took:.1f} a second")


def triage(window, stalls, folder):
    for number in range(5000):
        (folder / f"{number}.jpg").write_bytes(b"")
    window.workspace.engine.set_paused(True)
    stalls.reset()
    listed = wait(lambda: len(window.evidence.list.rows.keys) > 5000, partial(window.open_paths, [folder]))
    window.workspace.engine.set_paused(False)
    window.evidence.order.setCurrentText("By name")
    rest(3)
    show("5,000 files", f"listed in {listed:.1f} s; longest stall {1000 * stalls.longest:.0f} ms")


def main():
    clip = clips.talking_head(30)
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as folder:
        os.environ["SEAMLIGHT_HOME"] = home
        show("Window up", f"{seconds(partial(subprocess.run, [sys.executable, '-c', STARTUP], check=True), 3):.2f} s")
        application = QApplication([])
        window, stalls = Window(), Stalls()
        window.show()
        application.processEvents()
        review(window, stalls, clip)
        queue(window, 100)
        triage(window, stalls, Path(folder))
        show("Closing mid-job", f"{seconds(window.close):.2f} s")


if __name__ == "__main__":
    main()
