"""Runs one long job at a time in a child process, which can be stopped at once."""

import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from seamlight.core.progress import Progress
from seamlight.errors import SeamlightError
from seamlight.runtime.worker import Worker
from seamlight_app.gui.state.background import JobThread


class Runner(QObject):
    progressed = Signal(object)
    failed = Signal(object)
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._thread, self._worker = JobThread("adaptation", self.failed.emit), _worker()
        self._current: object = None
        self._reported_at = 0.0

    @property
    def busy(self) -> bool:
        return self._current is not None

    def run(self, job: Callable[..., Any], then: Callable[[Any], object]) -> None:
        self.cancel()
        token = self._current = object()
        watched = partial(self._worker.watch, job, partial(self._report, token))
        self._thread.run(watched, partial(self._end, token, then), partial(self._end, token, self.failed.emit))
        self.changed.emit()

    def cancel(self) -> None:
        if self.busy:
            with closing(self._worker):
                self._current, self._worker = None, _worker()
            self.changed.emit()

    def close(self) -> None:
        self._current = None
        self._worker.close()
        self._thread.close()

    def _report(self, token: object, progress: Progress) -> None:
        if progress.curves or not progress.done or time.monotonic() - self._reported_at > 0.1:
            self._reported_at = time.monotonic()
            self._thread.dispatcher.post(self._relay, token, progress)

    def _relay(self, token: object, progress: Progress) -> None:
        if token is self._current:
            self.progressed.emit(progress)

    def _end(self, token: object, then: Callable[[Any], object], result: object) -> None:
        if token is self._current:
            self._current = None
            then(result)
            self.changed.emit()


def _worker() -> Worker:
    return Worker(None, "adaptation", SeamlightError, low_priority=True)
