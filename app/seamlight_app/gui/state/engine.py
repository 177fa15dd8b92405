"""The engine thread: it owns the detector, and hands the queue out to a few threads that analyse side by side."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from seamlight.analysis.analyzer import DEFAULT_SAMPLING, Analyzer
from seamlight.analysis.examination import Watcher
from seamlight.analysis.results import Sampling
from seamlight.cases.case import Case
from seamlight.cases.casework import analyze_into, score_range
from seamlight.cases.records import Exhibit, Run
from seamlight.core.progress import Progress
from seamlight.errors import Cancelled, SeamlightError
from seamlight.models.backbones import missing_backbones
from seamlight.models.file import Model
from seamlight.models.library import find_model
from seamlight.runtime.concurrency import InOrder
from seamlight.runtime.worker_pool import WORKERS
from seamlight_app.gui.state.background import JobThread, OnError, log_if_unexpected
from seamlight_app.gui.state.shown import live_shown


@dataclass(frozen=True, eq=False)
class Job:
    case: Case
    path: Path
    sampling: Sampling = DEFAULT_SAMPLING
    model: Model | None = None  # the active one
    extends: tuple[Exhibit, Run, int, int] | None = None  # a run, and the range of frames to add to it


class Engine(QObject):
    """Its methods and signals belong to the GUI thread."""

    changed = Signal()  # the queue, or whether it is paused
    progressed = Signal(object)
    loaded = Signal(str, str)  # the model and the device, in words; why a GPU goes unused
    needs_download = Signal(str)
    results_so_far = Signal(object)
    ended = Signal(object, object)  # a job, and its run's id or the error that stopped it

    def __init__(self, on_error: OnError) -> None:
        super().__init__()
        self.waiting: list[Job] = []
        self.running: list[Job] = []
        self.device = "auto"  # it takes effect with the next file
        self._loaded_on = ""
        self._on_error = on_error
        self._thread = JobThread("engine", on_error)
        self._analyzer: Analyzer | None = None
        self._pool = ThreadPoolExecutor(WORKERS, "analysis")
        self._under_way: list[Future[None]] = []
        self._intake = InOrder[Path]()
        self._may_run = threading.Event()
        self._may_run.set()
        self._cancelled: list[Job] = []
        self._closed = False
        self._reported_at = 0.0

    @property
    def paused(self) -> bool:
        return not self._may_run.is_set()

    @property
    def busy(self) -> bool:
        return bool(self.running or self.waiting)

    def running_on(self, path: Path) -> Job | None:
        return next((job for job in self.running if job.path == path), None)

    def warm_up(self) -> None:
        """Loads the detector ahead of the first file, unless that would start a download that nobody asked for."""

        def load() -> None:
            model = find_model()
            if missing := missing_backbones(model.card):
                size = sum(each.size for each in missing) // 10**6
                text = f"The first analysis downloads weights for the detector ({size} MB) from huggingface.co, once."
                self._thread.dispatcher.post(self.needs_download.emit, text)
            else:
                self._load(model, None)

        self._thread.run(load, lambda _: self.changed.emit())

    def add(self, jobs: Sequence[Job], first: bool = False) -> None:
        self.waiting = [*jobs, *self.waiting] if first else [*self.waiting, *jobs]
        self._advance()

    def promote(self, path: Path) -> None:
        self.waiting.sort(key=lambda job: job.path != path)

    def set_paused(self, paused: bool) -> None:
        if paused:
            self._may_run.clear()
        else:
            self._may_run.set()
        self._advance()

    def cancel_all(self) -> list[Job]:
        """Gives the jobs that had not begun."""
        dropped, self.waiting = self.waiting, []
        self._cancelled = [*self.running]
        self.set_paused(False)
        return dropped

    def when_idle(self, then: Callable[[], object]) -> None:
        self._thread.run(lambda: wait(self._under_way), lambda _: then())

    def close(self) -> None:
        self._closed = True
        self._may_run.set()
        if self._analyzer:
            self._analyzer.close()
        self._thread.close()
        self._pool.shutdown(wait=False)
        wait(self._under_way, timeout=2)

    def _advance(self) -> None:
        while (
            self.waiting and len(self.running) < WORKERS and not (self.paused or self.running_on(self.waiting[0].path))
        ):
            self.running.append(job := self.waiting.pop(0))
            self._thread.run(partial(self._start, job), failed=partial(self._end, job))
        self.changed.emit()

    def _end(self, job: Job, result: int | Exception) -> None:
        self.running.remove(job)
        if isinstance(result, SeamlightError) and result.stops_batch:
            self.waiting.insert(0, job)
            self._loaded_on = ""  # so that the detector is loaded afresh once the cause is mended
            self._may_run.clear()
            self._on_error(result)
        else:
            self.ended.emit(job, result)
        self._advance()

    def _start(self, job: Job) -> None:
        analyzer = self._load(job.model or find_model(), job)
        if not job.extends:
            self._intake.add(job.path)
        self._under_way = [each for each in self._under_way if not each.done()]
        self._under_way.append(self._pool.submit(self._work, job, analyzer))

    def _work(self, job: Job, analyzer: Analyzer) -> None:
        post = self._thread.dispatcher.post
        watcher = Watcher(
            partial(self._report, job), lambda analysis: post(self.results_so_far.emit, live_shown(analysis))
        )
        try:
            if job.extends:
                run = score_range(job.case, analyzer, *job.extends, watcher)
            else:
                run = analyze_into(job.case, analyzer, job.path, job.sampling, watcher, self._intake)
            post(self._end, job, run.summary.id)
        except Exception as error:
            log_if_unexpected(error)
            post(self._end, job, error)

    def _load(self, model: Model, job: Job | None) -> Analyzer:
        device = self.device
        if not self._analyzer or (self._analyzer.model.sha256, self._loaded_on) != (model.sha256, device):
            if self._analyzer:
                wait(self._under_way)
                self._analyzer.close()
                self._analyzer = None
            self._analyzer = Analyzer(model, device, partial(self._report, job), low_priority=True)
            self._loaded_on = device
            running = f"{model.card.name} · {self._analyzer.runtime}"
            self._thread.dispatcher.post(self.loaded.emit, running, self._analyzer.unused_gpu)
        if self._closed:
            self._analyzer.close()
        return self._analyzer

    def _report(self, job: Job | None, progress: Progress) -> None:
        self._may_run.wait()
        if self._closed or job in self._cancelled:
            raise Cancelled
        first = job is None or [job] == self.running[:1]
        if first and (time.monotonic() - self._reported_at > 0.05 or not progress.done):
            self._reported_at = time.monotonic()
            self._thread.dispatcher.post(self.progressed.emit, progress)
