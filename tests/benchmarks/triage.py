"""The triage table and the gallery on a case of 50,000 files. Run on an idle machine, with a display."""

import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from seamlight.analysis.analyzer import Analyzer
from seamlight.analysis.outcomes import verdict_of
from seamlight.cases.case import Case
from seamlight_app.gui.window import Window
from tests import footage
from tests.benchmarks.timing import seconds, show


def large_case(folder, count):
    """Every file differs in its last bytes, and is given the one real run with a score of its own."""
    still = footage.write_still(folder / "face.jpg", footage.scene((120, 90, 90, False), size=(240, 180)))
    with Analyzer() as analyzer:
        analysis = analyzer.analyze(still)
    with Case(folder / "large.seamlight") as case, case._store.transaction():
        for number, score in enumerate(np.random.default_rng(0).beta(1, 4, count).tolist()):
            (path := folder / f"IMG_{number:05}.jpg").write_bytes(still.read_bytes() + str(number).encode())
            verdict = verdict_of(score, analysis.settings.thresholds)
            tracks = tuple(replace(track, verdict=verdict) for track in analysis.tracks)
            case.runs.add(
                case.evidence.take_in(path), replace(analysis, verdict=verdict, tracks=tracks), analyzer.model
            )
    return case.path


def main(folder, count):
    os.environ["SEAMLIGHT_HOME"] = str(folder / "home")
    path, application = large_case(folder, count), QApplication([])
    window = Window()
    window.resize(1920, 1080)
    window.show()
    page, table = window.triage, window.triage.table

    def timed(measure, action, done=lambda: True):
        def run():
            action()
            while application.processEvents() or not done():
                application.thread().msleep(2)
            window.repaint()

        show(measure, f"{1000 * seconds(run):,.0f} ms")

    def scroll(view):
        for place in np.linspace(0, view.verticalScrollBar().maximum(), 10):
            view.verticalScrollBar().setValue(round(place))
            view.viewport().repaint()

    timed(f"Opening a case of {count:,} files", lambda: window.open_paths([path]), lambda: window.workspace.items)
    timed("Showing the table", window.commands["table"].trigger)
    timed("Sorting by name", lambda: table.sortByColumn(1, Qt.SortOrder.DescendingOrder))
    timed("Ten jumps of the scroll bar", lambda: scroll(table))
    timed("Selecting all", table.selectAll)
    timed("The first search", lambda: (page.search.setText("img_004"), page.refresh()))
    timed("Another search", lambda: (page.search.setText("img_005"), page.refresh()))
    timed("Selecting its 100 files", table.selectAll, window.commands["tag_reviewed"].isEnabled)
    timed("Tagging them", window.commands["tag_reviewed"].trigger, lambda: page.listed[0].item.tags)
    page.search.clear()
    timed("Showing the gallery", window.commands["gallery"].trigger)
    timed("Ten jumps in the gallery", lambda: scroll(page.gallery))
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 50_000)
