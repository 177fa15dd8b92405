"""Running slow things off the GUI thread, and getting their results back onto it."""

import logging
import threading
from collections.abc import Callable, Hashable
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from seamlight.errors import Cancelled, SeamlightError
from seamlight.runtime.worker import Worker

OnError = Callable[[Exception], None]


class Dispatcher(QObject):
    """Lets any thread have a function called on the GUI thread."""

    _sent = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.open = True
        self._sent.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def post(self, function: Callable[..., object], *args: Any) -> None:
        if self.open:
            self._sent.emit((function, args))

    def _deliver(self, parcel: tuple[Callable[..., object], tuple[Any, ...]]) -> None:
        if self.open:
            parcel[0](*parcel[1])


class JobThread:
    """A thread, with a worker process of its own, that does one job at a time in order."""

    def __init__(self, name: str, on_error: OnError, patience: float | None = 60, low_priority: bool = False) -> None:
        self.worker = Worker(patience, low_priority=low_priority)
        self.dispatcher = Dispatcher()
        self._on_error = on_error
        self._jobs: dict[Hashable, tuple[Callable[[], Any], Callable[[Any], object] | None, OnError]] = {}
        self._changed = threading.Condition()
        self._working = self._closing = False
        self._thread = threading.Thread(target=self._serve, name=name, daemon=True)
        self._thread.start()

    @property
    def busy(self) -> bool:
        return self._working or bool(self._jobs)

    def run[T](
        self,
        job: Callable[[], T],
        then: Callable[[T], object] | None = None,
        failed: OnError | None = None,
        key: Hashable = None,
    ) -> None:
        """`then` and `failed` are called on the GUI thread. A job replaces a waiting one with the same `key`."""
        with self._changed:
            self._jobs.pop(key, None)
            self._jobs[object() if key is None else key] = job, then, failed or self._on_error
            self._changed.notify()

    def close(self, finish: bool = False) -> None:
        """With `finish`, what was asked for is done first: nothing that the analyst typed is lost."""
        self.dispatcher.open = False
        with self._changed:
            self._closing = True
            if not finish:
                self._jobs.clear()
            self._changed.notify()
        self.worker.close()
        self._thread.join(None if finish else 2)

    def _serve(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._jobs or self._closing)
                if not self._jobs:
                    return
                self._working = True
                job, then, failed = self._jobs.pop(next(iter(self._jobs)))
            try:
                result = job()
                if then:
                    self.dispatcher.post(then, result)
            except Exception as error:
                log_if_unexpected(error)
                self.dispatcher.post(failed, error)
            self._working = False


def log_if_unexpected(error: Exception) -> None:
    if not isinstance(error, SeamlightError | OSError | Cancelled):
        logging.getLogger("seamlight").error("Unexpected failure", exc_info=error)
