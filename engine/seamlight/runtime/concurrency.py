"""Doing the next pieces of work while the last one is being used."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future


def ahead[T, R](pool: Executor, job: Callable[[T], R], items: Iterable[T], lead: int) -> Iterator[R]:
    """Like `pool.map`, but never more than `lead` items in front of the reader, which bounds the memory held."""
    coming: deque[Future[R]] = deque()
    for item in items:
        coming.append(pool.submit(job, item))
        if len(coming) > lead:
            yield coming.popleft().result()
    while coming:
        yield coming.popleft().result()
