"""The wizard's order of pages, and what its buttons do. It is not modal, so the window stays usable."""

import tempfile
from contextlib import ExitStack
from enum import IntEnum
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSettings, Qt, Signal
from PySide6.QtWidgets import QDialog, QStackedWidget, QWidget

from seamlight.adaptation.plan import Adaptation, Estimate, Plan
from seamlight.cases.items import known_origins
from seamlight.core.progress import Progress
from seamlight.core.storage import cache, scratch_in
from seamlight.errors import SeamlightError
from seamlight.models import library
from seamlight.models.file import SUFFIX, Model
from seamlight_app.gui.adaptation import jobs
from seamlight_app.gui.adaptation.choices import EffortPage, FolderPage, KnownPage
from seamlight_app.gui.adaptation.plots import Curves
from seamlight_app.gui.adaptation.review_page import ReviewPage
from seamlight_app.gui.adaptation.runner import Runner
from seamlight_app.gui.state.workspace import Workspace
from seamlight_app.gui.widgets.common import STRETCH, button, column, label, progress_bar, row, show_progress


class Page(IntEnum):
    FOLDER, KNOWN, EFFORT, RUN, REVIEW = range(5)


_TITLES = ("The footage", "What else is known", "How hard to work", "Adapting", "Review")
_UNFINISHED = "unfinished_adaptation"


class Wizard(QDialog):
    kept = Signal(str)

    def __init__(self, parent: QWidget, settings: QSettings, model: Model, workspace: Workspace) -> None:
        super().__init__(parent)
        self.setWindowTitle("Adapt the detector")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._settings, self._parent_model, self._workspace = settings, model, workspace
        self._scratch = ExitStack()
        self._drafts = self._scratch.enter_context(scratch_in(cache("adaptation")))
        self.adaptation: Adaptation | None = None
        self._estimated = False
        self.runner, self._pages = Runner(), QStackedWidget()
        self.folder_page, self.known, self.effort = FolderPage(), KnownPage(), EffortPage()
        self.curves, self.review = Curves(), ReviewPage()
        for page in (self.folder_page, self.known, self.effort, self.curves, self.review):
            self._pages.addWidget(page)
        self.effort.parent_name.setText(f"The result is a new model. Its parent, {model.card.name}, stays as it is.")
        self._title, self.status, self._bar = label(role="title"), label(wrap=True), progress_bar()
        self.back, self.next = button("Back", self._back), button("Next", self._next)
        self.dismiss = button("Close", self._dismiss)
        for each in (self.back, self.dismiss):
            each.setAutoDefault(False)
        self.next.setDefault(True)
        buttons = row(self.dismiss, STRETCH, self.back, self.next)
        layout = column(self._title, self._pages, self._bar, self.status, buttons, margin=16)
        layout.setSpacing(10)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.resize(900, 640)
        self.runner.progressed.connect(self._show_progress)
        self.runner.failed.connect(self._show_failure)
        self.runner.changed.connect(self._refresh)
        self.folder_page.folder.changed.connect(self._count_faces)
        self._refresh()
        self._recall()

    @property
    def page(self) -> Page:
        return Page(self._pages.currentIndex())

    def reject(self) -> None:
        """Escape stops a run, and never throws a finished one away."""
        if self.page is Page.RUN:
            self._dismiss()
        elif not (self.page is Page.REVIEW and self.adaptation and self.adaptation.model):
            super().reject()

    def done(self, result: int) -> None:
        self.runner.close()
        self._scratch.close()
        super().done(result)

    def _plan(self) -> Plan:
        folder = self.folder_page.folder.path
        assert folder
        known = self.known.genuine.path, self.known.source.path
        return Plan(
            folder,
            self._parent_model,
            *known,
            thorough=self.effort.thorough.isChecked(),
            device=self._workspace.engine.device,
            labels=known_origins(self._workspace.items.values()),
        )

    def _count_faces(self) -> None:
        self.folder_page.show_census(None)
        self.runner.cancel()
        if folder := self.folder_page.folder.path:
            self.runner.run(partial(jobs.count_faces, folder), self.folder_page.show_census)
        self._refresh()

    def _next(self) -> None:
        if self.page is Page.REVIEW:
            self._keep()
            return
        self._go(Page(self.page + 1))
        if self.page is Page.EFFORT:
            self._show_estimates(None)
            self.runner.run(partial(jobs.estimate, self._plan()), self._show_estimates)
        elif self.page is Page.RUN:
            plan = self._plan()
            self._remember(plan)
            self.curves.clear()
            draft = Path(tempfile.mkdtemp(dir=self._drafts), f"draft{SUFFIX}")
            self.runner.run(partial(jobs.adapt, plan, draft), self._show_result)

    def _back(self) -> None:
        self.runner.cancel()
        self._go(Page.KNOWN if self.page is Page.REVIEW else Page(self.page - 1))

    def _dismiss(self) -> None:
        if self.page is Page.RUN:
            self._back()
            self.status.setText("Stopped. Starting again carries on from where it was.")
        else:
            self.done(QDialog.DialogCode.Rejected)

    def _keep(self) -> None:
        assert self.adaptation and self.adaptation.model
        name = self.review.name.text().strip()
        try:
            library.add_model(self.adaptation.model, name)
            library.activate(name)
        except (SeamlightError, OSError) as error:
            self.status.setText(f"Not kept: {error}")
            return
        self.kept.emit(name)
        self.accept()

    def _go(self, page: Page) -> None:
        self._pages.setCurrentIndex(page)
        self.status.clear()
        self._refresh()

    def _refresh(self) -> None:
        page, census = self.page, self.folder_page.census
        keepable = bool(page is Page.REVIEW and self.adaptation and self.adaptation.model)
        ready = {Page.FOLDER: census and not census.shortfall, Page.KNOWN: True, Page.EFFORT: self._estimated}
        self._title.setText(f"{page + 1} of {len(Page)}: {_TITLES[page]}")
        self.back.setEnabled(page not in (Page.FOLDER, Page.RUN))
        self.next.setEnabled(bool(ready.get(page, keepable)))
        self.next.setText({Page.EFFORT: "Start", Page.REVIEW: "Keep and use it"}.get(page, "Next"))
        self.dismiss.setText("Stop" if page is Page.RUN else "Discard" if keepable else "Close")
        if self._bar.isVisibleTo(self) and not self.runner.busy and self.status.text().endswith("…"):
            self.status.clear()
        self._bar.setVisible(self.runner.busy)

    def _show_progress(self, progress: Progress) -> None:
        self.status.setText(f"{progress.stage}…")
        show_progress(self._bar, progress)
        if progress.curves:
            self.curves.add(progress)

    def _show_estimates(self, estimate: Estimate | None) -> None:
        self._estimated = estimate is not None
        self.effort.show_estimates(estimate)

    def _show_failure(self, error: Exception) -> None:
        if self.page is not Page.FOLDER:
            self._go(Page(self.page - 1))
        self.status.setText(f"That did not work: {error}")

    def _show_result(self, result: Adaptation) -> None:
        self._settings.remove(_UNFINISHED)
        self.adaptation = result
        name = library.free_name(f"Adapted to {self._plan().folder.name[:40]}")
        self.review.show_result(result, self._parent_model.card.thresholds, name)
        self._go(Page.REVIEW)

    def _remember(self, plan: Plan) -> None:
        paths = (plan.folder, plan.genuine, plan.source)
        self._settings.setValue(_UNFINISHED, [*(str(path or "") for path in paths), "thorough" * plan.thorough])
        self._settings.sync()

    def _recall(self) -> None:
        if self._settings.contains(_UNFINISHED):
            *paths, thorough = self._settings.value(_UNFINISHED)
            for field, path in zip(
                (self.folder_page.folder, self.known.genuine, self.known.source), paths, strict=True
            ):
                field.set_path(Path(path) if path else None)
            self.effort.thorough.setChecked(bool(thorough))
            self.folder_page.resumed.show()
