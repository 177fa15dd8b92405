"""The wizard's plots: learning curves, score histograms and the t-SNE map."""

from collections import defaultdict
from itertools import cycle

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from seamlight.analysis.outcomes import verdict_of
from seamlight.analysis.results import Outcome
from seamlight.core.arrays import Floats
from seamlight.core.progress import Progress
from seamlight.models.card import Thresholds
from seamlight.reports import wording
from seamlight_app.gui.widgets import theme
from seamlight_app.gui.widgets.common import STRETCH, boxed, column, label, row

_SYMBOLS = {Outcome.FLAGGED: "t1", Outcome.INCONCLUSIVE: "d", Outcome.NO_INDICATION: "o"}


class Curves(QWidget):
    """Two plots, since each method has two stages."""

    def __init__(self) -> None:
        super().__init__()
        self._plots = [_plot("Step") for _ in range(2)]
        self._titles = [label(role="heading") for _ in self._plots]
        self.points: dict[str, dict[str, list[tuple[int, float]]]] = {}
        self._sides = [boxed(column(*parts)) for parts in zip(self._titles, self._plots, strict=True)]
        self._wait = label(
            "Every face is measured first, which takes most of the time. You can go on working.", "faint"
        )
        self._wait.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(row(self._wait, *self._sides))
        for plot in self._plots:
            plot.addLegend(offset=(10, -10), labelTextColor=theme.current().text)

    def clear(self) -> None:
        self.points.clear()
        self._wait.show()
        for side in self._sides:
            side.hide()

    def add(self, progress: Progress) -> None:
        if progress.stage not in self.points or progress.done == 1:
            self.points[progress.stage] = defaultdict(list)
        side = list(self.points).index(progress.stage) % len(self._plots)
        for name, value in progress.curves.items():
            self.points[progress.stage][name].append((progress.done, value))
        self._wait.hide()
        self._sides[side].show()
        self._titles[side].setText(progress.stage)
        self._plots[side].clear()
        self._plots[side].setXRange(0, progress.total)
        self._plots[side].addLine(y=0, pen=theme.current().line)
        for (name, points), colour in zip(self.points[progress.stage].items(), cycle(theme.current().outcomes[2::-1])):
            symbol = "o" if progress.total < 30 else None
            self._plots[side].plot(
                np.array(points), pen=pg.mkPen(colour, width=2), name=name, symbol=symbol, symbolSize=5
            )


class ScorePlots(QWidget):
    """One model's scores of the folder: their histogram, and the map coloured by outcome."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self.caption, self._histogram, self._map = label(role="faint"), _plot("Detector score"), _plot("")
        self._histogram.setXRange(0, 1)
        for side in ("left", "bottom"):
            self._map.hideAxis(side)
        self._map.setToolTip("t-SNE: files whose faces look alike to the detector lie close together")
        plots = row(self._histogram, self._map)
        plots.setStretch(0, 3)
        plots.setStretch(1, 2)
        self.setLayout(column(row(label(title, "heading"), self.caption, STRETCH, label("t-SNE map", "faint")), plots))

    def show_scores(self, scores: Floats, points: Floats, limits: Thresholds) -> None:
        colours = theme.current()
        outcomes = [verdict_of(score, limits).outcome for score in scores.tolist()]
        counts, edges = np.histogram(scores, 25, (0, 1))
        self._histogram.clear()
        self._histogram.addItem(
            pg.BarGraphItem(x0=edges[:-1], x1=edges[1:], height=counts, brush=colours.faint, pen=colours.panel)
        )
        for limit, colour in ((limits.lower, colours.outcomes[2]), (limits.upper, colours.outcomes[0])):
            self._histogram.addLine(x=limit, pen=pg.mkPen(colour, width=2))
        self._map.clear()
        self._map.addItem(
            pg.ScatterPlotItem(
                pos=points,
                size=7,
                pen=None,
                brush=[colours.colour(outcome) for outcome in outcomes],
                symbol=[_SYMBOLS[outcome] for outcome in outcomes],
            )
        )
        self.caption.setText(
            "   ".join(
                f"{theme.MARKS[each]} {outcomes.count(each)} {wording.OUTCOMES[each].lower()}" for each in _SYMBOLS
            )
        )


def _plot(across: str) -> pg.PlotWidget:
    plot, colours = pg.PlotWidget(enableMenu=False, background=theme.current().panel), theme.current()
    plot.setMouseEnabled(False, False)
    plot.hideButtons()
    plot.setMinimumSize(120, 110)
    for side in ("left", "bottom"):
        plot.getAxis(side).setPen(colours.line)
        plot.getAxis(side).setTextPen(colours.faint)
        plot.getAxis(side).enableAutoSIPrefix(False)
    plot.setLabel("bottom", across)
    return plot
