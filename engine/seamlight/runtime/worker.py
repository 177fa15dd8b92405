"""A restartable child process, so that a file that crashes or hangs a decoder fails alone.

`multiprocessing` would import the caller's main module again in the child, which breaks plain scripts.
"""

import gc
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from functools import partial
from typing import IO, Any

from seamlight.core.progress import OnProgress, Progress
from seamlight.errors import Cancelled, MediaError, SeamlightError

Message = tuple[str, Any]

# -P keeps the working folder, which may hold evidence, off the import path.
CHILD_ARGUMENTS = ["-P", "-m", "seamlight.runtime.child"]

_to_parent: IO[bytes] | None = None
_last_sent = 0.0


class Worker:
    """Runs importable functions in a child, one at a time. Any thread may `close` it."""

    def __init__(
        self,
        patience: float | None = 60,
        role: str = "decoder",
        failure: type[Exception] = MediaError,
        low_priority: bool = False,
    ) -> None:
        """A `low_priority` one gives way when the cores are all busy, so that a window does not stall behind it."""
        self._patience, self._role, self._failure, self._low_priority = patience, role, failure, low_priority
        self._child: _Child | None = None
        self._closed = False
        self._lock = threading.Lock()

    def start(self, *modules: str) -> None:
        """Starts the child now and has it import `modules`, while the caller gets on with something else."""
        self._running(modules)

    def call[**P, T](self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        (result,) = self.stream(_once, partial(function, *args, **kwargs))
        return result

    def watch[T](self, function: Callable[..., T], on_progress: OnProgress) -> T:
        """Calls a long job that takes `on_progress`. Raising `Cancelled` here ends the child at once."""
        with closing(self.stream(_watched, function)) as items:
            for item in items:
                if isinstance(item, Progress):
                    on_progress(item)
        result: T = item
        return result

    def stream[**P, T](self, function: Callable[P, Iterator[T]], *args: P.args, **kwargs: P.kwargs) -> Generator[T]:
        """What the function yields. The child runs a little ahead; leaving early ends it."""
        child = self._running(())
        child.send((function, args, kwargs))
        kind = "item"
        try:
            while kind in ("item", "alive"):
                kind, value = child.receive(self._patience)
                if kind == "item":
                    yield value
        finally:
            if kind not in ("done", "error"):
                self._stop()
        if kind == "error":
            raise value
        if kind != "done":
            raise Cancelled if self._closed else self._failure(f"the {self._role} {kind}")

    def close(self) -> None:
        self._closed = True
        self._stop()

    def _running(self, modules: tuple[str, ...]) -> _Child:
        with self._lock:
            if self._closed:
                raise Cancelled
            self._child = self._child or _Child(modules, self._low_priority)
            return self._child

    def _stop(self) -> None:
        with self._lock:
            child, self._child = self._child, None
        if child:
            child.kill()


class _Child:
    def __init__(self, modules: tuple[str, ...], low_priority: bool) -> None:
        self._process = subprocess.Popen(
            [sys.executable, *CHILD_ARGUMENTS, *modules],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # libraries chatter there; failures come back as exceptions
            env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        if low_priority and sys.platform != "win32":  # Windows already favours the window in front
            os.setpriority(os.PRIO_PROCESS, self._process.pid, os.nice(0) + 10)
        self._inbox: queue.SimpleQueue[Message] = queue.SimpleQueue()
        self._room = threading.Semaphore(16)
        self._reader = threading.Thread(target=self._read, name="worker reader", daemon=True)
        self._reader.start()

    def send(self, request: object) -> None:
        assert self._process.stdin
        with suppress(OSError, ValueError):  # the reader reports a dead child
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()

    def receive(self, patience: float | None) -> Message:
        try:
            message = self._inbox.get(timeout=patience)
        except queue.Empty:
            return "stopped responding", None
        self._room.release()
        return message

    def kill(self) -> None:
        self._process.kill()
        self._room.release(1 << 12)
        self._reader.join()
        with suppress(OSError), self._process:
            pass

    def _read(self) -> None:
        assert self._process.stdout
        try:
            with suppress(EOFError, pickle.UnpicklingError):
                while self._room.acquire():
                    self._inbox.put(pickle.load(self._process.stdout))
        finally:
            self._inbox.put(("crashed", None))


def heartbeat() -> None:
    """Tells the parent, if there is one, that a long step is still moving."""
    if _to_parent and time.monotonic() - _last_sent > 1:
        _send("alive")


def serve() -> None:
    """The child's main loop. It ends when the parent closes the pipe or dies."""
    global _to_parent
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _to_parent = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    gc.disable()  # large libraries would spend a fifth of their loading on collections that free nothing
    for module in sys.argv[1:]:
        with suppress(ImportError):  # the request that needs it reports the failure
            __import__(module)
    gc.freeze()
    gc.enable()
    requests = os.fdopen(sys.stdin.fileno(), "rb")
    while requests.peek(1):
        try:
            function, args, kwargs = pickle.load(requests)
            for item in function(*args, **kwargs):
                _send("item", item)
            _send("done")
        except SeamlightError as error:
            _send("error", error)
        except Exception as error:
            unexpected = SeamlightError(f"{type(error).__name__}: {error}".partition("\n")[0])
            unexpected.add_note(traceback.format_exc())
            _send("error", unexpected)


def _once(function: Callable[[], Any]) -> Iterator[Any]:
    yield function()


def _watched(function: Callable[..., Any]) -> Iterator[Any]:
    yield function(on_progress=partial(_send, "item"))


def _send(kind: str, value: object = None) -> None:
    global _last_sent
    assert _to_parent
    _to_parent.write(pickle.dumps((kind, value), pickle.HIGHEST_PROTOCOL))
    _to_parent.flush()
    _last_sent = time.monotonic()
