"""Doing pieces of work side by side, and keeping their order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from threading import Event


def ahead[T, R](pool: Executor, job: Callable[[T], R], items: Iterable[T], lead: int) -> Iterator[R]:
    """Like `pool.map`, but never more than `lead` items in front of the reader, which bounds the memory held."""
    coming: deque[Future[R]] = deque()
    for item in items:
        coming.append(pool.submit(job, item))
        if len(coming) > lead:
            yield coming.popleft().result()
    while coming:
        yield coming.popleft().result()


class InOrder[T]:
    """Lets threads through one step in the order of their items. A lock would admit whichever came first."""

    def __init__(self, items: Iterable[T] = ()) -> None:
        self._turns: dict[T, tuple[Event | None, Event]] = {}
        self._last: Event | None = None
        for item in items:
            self.add(item)

    def add(self, item: T) -> None:
        """Each item that is added must take its turn, or those behind it wait for ever."""
        before, self._last = self._last, Event()
        self._turns[item] = before, self._last

    @contextmanager
    def turn(self, item: T) -> Iterator[None]:
        before, own = self._turns.pop(item)
        if before:
            before.wait()
        try:
            yield
        finally:
            own.set()
