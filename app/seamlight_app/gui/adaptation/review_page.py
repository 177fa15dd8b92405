"""The wizard's last page: the folder before and after, and the safety checks."""

from PySide6.QtWidgets import QGridLayout, QLineEdit, QTabWidget, QWidget

from seamlight.adaptation.plan import Adaptation, Moved
from seamlight.models.card import Check, Thresholds
from seamlight.reports import wording
from seamlight_app.gui.adaptation.plots import ScorePlots
from seamlight_app.gui.widgets.common import Tile, boxed, column, label, row, scrolling, tip
from seamlight_app.gui.widgets.images import to_image


class ReviewPage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.summary, self.name, self.tabs = label(wrap=True), QLineEdit(), QTabWidget()
        self.name.setAccessibleName("Name")
        self.before, self.after = ScorePlots("Before"), ScorePlots("After")
        self._moved, self._checks = scrolling(QWidget()), scrolling(QWidget())
        self.tabs.addTab(boxed(column(self.before, self.after, margin=8)), "Scores")
        self.tabs.addTab(self._moved, "Faces that moved most")
        self.tabs.addTab(self._checks, "Safety checks")
        self.naming = boxed(row(label("Keep it as"), self.name))
        self.to_check = label(role="faint", wrap=True)
        layout = column(self.summary, self.tabs, self.to_check, self.naming)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def show_result(self, result: Adaptation, parents: Thresholds, name: str) -> None:
        model, review = result.model, result.review
        self._checks.setWidget(_check_list(result.checks))
        for tab in (0, 1):
            self.tabs.setTabVisible(tab, model is not None)
        self.tabs.setCurrentIndex(0 if model else 2)
        self.naming.setVisible(model is not None)
        self.name.setText(name)
        self.to_check.setText(wording.worth_checking(result.worth_checking) if result.worth_checking else "")
        unread = f" {wording.count(len(result.unreadable), 'file')} could not be read." if result.unreadable else ""
        if not model or not review:
            self.summary.setText(f"The adaptation was rejected, and nothing has changed. {result.rejected}{unread}")
            return
        self.summary.setText(f"{wording.thresholds(model.card.thresholds)} {wording.NO_ACCURACY}{unread}")
        self.before.show_scores(review.before, review.points, parents)
        self.after.show_scores(review.after, review.points, model.card.thresholds)
        self._moved.setWidget(_gallery(review.moved))


def _check_list(checks: tuple[Check, ...]) -> QWidget:
    layout = column(margin=10)
    for name, result, finding in map(wording.check_row, checks):
        layout.addWidget(label(f"{name}: {result}", "heading", wrap=True))
        layout.addWidget(label(finding, "faint", wrap=True))
    layout.addStretch(1)
    return boxed(layout)


def _gallery(moved: tuple[Moved, ...]) -> QWidget:
    half, grid = len(moved) // 2, QGridLayout()
    for line, (title, faces) in enumerate((("Rose most in rank", moved[:half]), ("Fell most in rank", moved[half:]))):
        grid.addWidget(label(title, "heading"), 2 * line, 0, 1, half)
        for place, face in enumerate(faces):
            tile = Tile(f"{wording.number(face.before)} → {wording.number(face.after)}  {face.name}")
            tile.show_image(to_image(face.crop))
            tile.setToolTip(tip(face.name))
            grid.addWidget(tile, 2 * line + 1, place)
    return boxed(grid)
