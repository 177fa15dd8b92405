"""The open case and what is selected in it. Views subscribe to this, and never touch the case file themselves."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from seamlight.analysis.results import Sampling
from seamlight.cases.case import Case, unnamed_case_path
from seamlight.cases.items import Item
from seamlight.cases.records import Exhibit
from seamlight.cases.store import Mode
from seamlight.core.progress import Progress
from seamlight.errors import Cancelled, CaseError, SeamlightError
from seamlight.media.inventory import Inventory, OtherFile, take_inventory
from seamlight.reports import wording
from seamlight_app.gui.state.background import JobThread
from seamlight_app.gui.state.engine import Engine, Job
from seamlight_app.gui.state.evidence_check import EvidenceCheck
from seamlight_app.gui.state.shown import Shown, ShownFace, load_shown

_MOST_READ_SINGLY = 200


class Workspace(QObject):
    case_changed = Signal()
    items_changed = Signal()
    selected = Signal()  # another file
    part_changed = Signal()  # another part of the same file
    shown_changed = Signal()
    face_changed = Signal()
    face_sought = Signal()  # from the gallery: the viewer should go to it
    problem = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.case: Case | None = None
        self.items: dict[Path, Item] = {}
        self.others: list[OtherFile] = []
        self.shown: Shown | None = None
        self.sampling = Sampling()  # for files that are added
        self.face_id: int | None = None
        self.records = JobThread("case", self.report)  # quick reads and writes, in order
        self.chores = JobThread("chores", self.report)  # hashing, searching and exporting
        self.engine = Engine(self.report)
        self.engine.results_so_far.connect(self._show_live)
        self.engine.ended.connect(self._job_ended)
        self._chosen_runs: tuple[int | None, int | None] = None, None
        self._chosen_part: int | None = None
        self._wanted_face: tuple[Path, int, int] | None = None
        self._face_was_chosen = self._closed = False
        self._check = EvidenceCheck(self.check_open)
        self._interrupted: list[Job] = []

    @property
    def face(self) -> ShownFace | None:
        return next((face for face in self.shown.faces if face.id == self.face_id), None) if self.shown else None

    @property
    def real_case(self) -> Case | None:
        return self.case if self.case and not self.case.is_demonstration else None

    def report(self, error: Exception) -> None:
        if not isinstance(error, Cancelled):
            self.problem.emit(error)

    def check_open(self, progress: Progress) -> None:
        """A progress callback that stops a chore when the window closes."""
        if self._closed:
            raise Cancelled

    def open_case(self, path: Path | None, then: Callable[[], object] | None = None) -> None:
        """None closes the case. A case that cannot be opened leaves the current one as it is."""
        if not (self.case and path and self.case.path == path.absolute()):
            self.records.run(partial(_open, path, "write"), partial(self._adopt, then))
        elif then:
            then()

    def save_case_as(self, path: Path) -> None:
        """The queue stops first, so that no result lands in the old file after it was copied."""
        old, selected = self.case, self.shown.path if self.shown else None
        if not old:
            return

        def move() -> tuple[Case | None, list[Item]]:
            old.copy_to(path)
            return _open(path, "write")

        def tidy() -> None:
            self.select(selected)
            if old.path.parent == unnamed_case_path().parent:
                self.engine.when_idle(lambda: self.records.run(old.path.unlink))

        def failed(error: Exception) -> None:
            self.report(error)
            self.engine.add([Job(old, item.path) for item in self.items.values() if item.waiting])

        self._stop_quietly()
        self.engine.when_idle(lambda: self.records.run(move, partial(self._adopt, tidy), failed))

    def add(self, paths: Sequence[Path]) -> None:
        def find() -> Inventory:
            found = take_inventory((Path(os.path.abspath(path)) for path in paths), self.check_open)  # noqa: PTH100
            if found.media or (found.others and self.real_case):
                return found
            others = wording.other_files(found.others) if found.others else ""
            raise SeamlightError(f"No videos or stills in {', '.join(map(str, paths))}. {others}")

        self.chores.run(find, self._add_found)

    def demonstrate(self, clip: Path) -> None:
        """The clip is forged, so it gets a case of its own, and evidence that is added afterwards gets another."""

        def add() -> None:
            assert self.case
            self.enqueue([Job(self.case, clip)])
            self.select(clip)

        self.records.run(partial(_open, unnamed_case_path(demonstration=True), "create"), partial(self._adopt, add))

    def enqueue(self, jobs: Sequence[Job], first: bool = False) -> None:
        if self._may_change():
            self._set_waiting(jobs, True)
            self.engine.add(jobs, first)

    def cancel(self) -> None:
        self._set_waiting(self.engine.cancel_all(), False)

    def select(self, path: Path | None) -> None:
        if path == (self.shown.path if self.shown else None):
            return
        self.shown, self.face_id = Shown(path) if path else None, None
        self._chosen_runs, self._chosen_part, self._face_was_chosen = (None, None), None, False
        if path:
            self.engine.promote(path)
            if exhibit := self.items.get(path, Item(path)).exhibit:
                self.chores.run(partial(self._check, exhibit), key="check")
        self.selected.emit()
        self.shown_changed.emit()
        self.face_changed.emit()
        self.reload()

    def select_face(self, face_id: int) -> None:
        self.face_id, self._face_was_chosen = face_id, True
        self.face_changed.emit()

    def select_face_in(self, path: Path, part: int, face_id: int) -> None:
        """In the file's latest run, as the gallery shows it."""
        self.select(path)
        self._chosen_runs, self._chosen_part, self._wanted_face = (None, None), part, (path, part, face_id)
        self.reload()

    def choose_part(self, number: int) -> None:
        self._chosen_part = number
        self.reload()

    def stay_on_part(self) -> None:
        """A correction or a longer run may make another part the highest, which is no reason to leave this one."""
        self._chosen_part = self.shown.source.number if self.shown and self.shown.run else None

    def choose_runs(self, shown: int | None, compared: int | None) -> None:
        self._chosen_runs = shown, compared
        self.reload()

    def change(self, edit: Callable[[Case], object]) -> None:
        """Makes a change to the case, then shows the result."""
        if self.case and self.shown:
            self.stay_on_part()
            self.records.run(partial(edit, self.case))
            self._refresh_items(self.case, [self.shown.path])
            self.reload()

    def change_exhibits(self, exhibits: Sequence[Exhibit], edit: Callable[[Case], object]) -> None:
        """The same for any exhibits, on screen or not."""
        if (case := self.case) and exhibits:
            self.records.run(partial(edit, case))
            self._refresh_items(case, [exhibit.path for exhibit in exhibits])
            self.reload()

    def reload(self) -> None:
        if self.case and self.shown:
            load = partial(load_shown, self.case, self.shown.path, *self._chosen_runs, self._chosen_part)
            self.records.run(load, self._show, key="shown")

    def reload_items(self, then: Callable[[], object]) -> None:
        def loaded(items: list[Item]) -> None:
            self._set_items(items)
            then()

        if self.case:
            self.records.run(self.case.items, loaded)

    def close(self) -> None:
        self._closed = True
        self.engine.close()
        self.chores.close()
        self.records.close(finish=True)
        if self.case:
            self.case.close()

    def _adopt(self, then: Callable[[], object] | None, opened: tuple[Case | None, list[Item]]) -> None:
        old, (self.case, items) = self.case, opened
        self._stop_quietly()
        if old:
            self.engine.when_idle(lambda: self.records.run(old.close))
        self.select(None)
        self.others = []
        self._set_items(items)
        self._list_others([])
        self.case_changed.emit()
        if self.case and items:
            self.engine.add([Job(self.case, item.path) for item in items if item.waiting and not self.case.read_only])
            self.select(items[0].path)
        if then:
            then()

    def _stop_quietly(self) -> None:
        """Stops the engine but leaves the case's own list of waiting files, to be resumed."""
        self._interrupted = [*self.engine.running]
        self.engine.cancel_all()

    def _may_change(self) -> bool:
        try:
            if self.case:
                self.case.require_writable()
        except CaseError as error:
            self.report(error)
            return False
        return True

    def _list_others(self, new: list[OtherFile]) -> None:
        def add(case: Case) -> tuple[Case, list[OtherFile]]:
            case.other_files.add(new)
            return case, case.other_files.all()

        def show(listed: tuple[Case, list[OtherFile]]) -> None:
            if listed[0] is self.case:
                self.others = listed[1]
                self.items_changed.emit()

        if self.case:
            self.records.run(partial(add, self.case), show)

    def _add_found(self, found: Inventory) -> None:
        if not (case := self.real_case):
            # A second drop may arrive before the first has made the case.
            def adopt(opened: tuple[Case | None, list[Item]]) -> None:
                if self.real_case and opened[0]:
                    opened[0].close()
                    opened[0].path.unlink()
                else:
                    self._adopt(None, opened)
                self._add_found(found)

            self.records.run(partial(_open, unnamed_case_path(), "create"), adopt)
            return
        if not self._may_change():
            return
        self._list_others(found.others)
        if not (paths := found.media):
            return
        fresh = [path for path in paths if path not in self.items or not self.items[path].waiting]
        self.enqueue([Job(case, path, self.sampling) for path in fresh], first=len(paths) == 1)
        self.select(paths[0])

    def _set_waiting(self, jobs: Iterable[Job], waiting: bool) -> None:
        paths = [job.path for job in jobs if job.case is self.case]
        if self.case and paths:
            self.records.run(partial(self.case.set_waiting, paths, waiting))
            for path in paths:
                known = self.items.get(path)
                self.items[path] = replace(known, waiting=waiting) if known else Item(path, waiting=waiting)
            self.items_changed.emit()

    def _set_items(self, items: Iterable[Item]) -> None:
        self.items = {item.path: item for item in items}
        self.items_changed.emit()

    def _refresh_items(self, case: Case, paths: Sequence[Path]) -> None:
        def read() -> tuple[list[Item], list[Path]]:
            if len(paths) > _MOST_READ_SINGLY:
                return case.items(), []
            items = list(map(case.item, paths))
            earlier = (old for item in items if item.exhibit for old in case.evidence.locations(item.exhibit)[:-1])
            return items, [old for old in earlier if not case.evidence.at(old)]

        def update(found: tuple[list[Item], list[Path]]) -> None:
            if case is self.case:
                for old in found[1]:  # a file that was moved here takes over its old line
                    if old in self.items and self.items[old].exhibit:
                        del self.items[old]
                for item in found[0]:
                    waiting = self.items.get(item.path, item).waiting
                    self.items[item.path] = item if waiting == item.waiting else replace(item, waiting=waiting)
                self.items_changed.emit()

        self.records.run(read, update)

    def _job_ended(self, job: Job, result: int | Exception) -> None:
        if job.case is not self.case or job in self._interrupted:
            return
        if not any(waiting.path == job.path for waiting in self.engine.waiting):
            self._set_waiting([job], False)
        self._refresh_items(job.case, [job.path])
        if isinstance(result, Exception) and (job.extends or not isinstance(result, SeamlightError)):
            self.report(result)  # any other failure is recorded in the case, and shows on the file's own line
        if self.shown and self.shown.path == job.path:
            # A run that was asked for by name may be an older one that the case already held.
            asked_for = result if isinstance(result, int) and (job.model or job.sampling.every_frame) else None
            earlier = self.shown.runs[-1].id if self.shown.runs and job.model and not job.extends else None
            self.choose_runs(asked_for, earlier or self._chosen_runs[1])

    def _show_live(self, live: Shown) -> None:
        job = self.engine.running_on(live.path)
        if self.shown and self.shown.path == live.path and job and job.case is self.case:
            if not self.shown.exhibit:
                self.reload()
            if self._chosen_part in (None, live.source.number):
                self._show(self.shown.with_results_of(live))

    def _show(self, shown: Shown) -> None:
        if not self.shown or shown.path != self.shown.path:
            return
        if not shown.review and self.engine.running_on(shown.path):
            shown = shown.with_results_of(self.shown)  # keep the results so far
        before, self.shown = self.shown.source, shown
        if shown.source != before:
            self.face_id = None
            self.part_changed.emit()
        wanted = self._wanted_face if self._wanted_face and self._wanted_face[:2] == shown.source[:2] else None
        if wanted:
            self.face_id, self._face_was_chosen, self._wanted_face = wanted[2], True, None
        if not self.face or not self._face_was_chosen:
            highest = max(shown.faces, key=lambda face: face.track.verdict.score or 0, default=None)
            self.face_id = highest.id if highest else None
        self.shown_changed.emit()
        self.face_changed.emit()
        if wanted:
            self.face_sought.emit()


def _open(path: Path | None, mode: Mode) -> tuple[Case | None, list[Item]]:
    if not path:
        return None, []
    case = Case(path, mode)
    try:
        return case, case.items()
    except CaseError:
        case.close()
        raise
