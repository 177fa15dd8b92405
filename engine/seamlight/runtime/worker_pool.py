"""A few worker processes, lent out one at a time."""

import os
import queue
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

from seamlight.runtime.concurrency import ahead
from seamlight.runtime.worker import Worker

# How many files are worked on at once. Even on two cores, one is decoded while another waits for the detector.
WORKERS = max(2, min(4, (os.process_cpu_count() or 1) // 2))


class WorkerPool:
    """The worker that was given back last is lent first, so the others start only if they are needed."""

    def __init__(self, patience: float = 60, low_priority: bool = False) -> None:
        self._workers = [Worker(patience, low_priority=low_priority) for _ in range(WORKERS)]
        self._idle: queue.LifoQueue[Worker] = queue.LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)

    @contextmanager
    def lend(self) -> Iterator[Worker]:
        worker = self._idle.get()
        try:
            yield worker
        finally:
            self._idle.put(worker)

    def close(self) -> None:
        for worker in self._workers:
            worker.close()


def side_by_side[T, R](job: Callable[[T, Worker], R], items: Iterable[T], patience: float = 60) -> Generator[R]:
    """The results in order, each from a job that had a worker to itself. Closing it ends the jobs under way."""

    def run(item: T) -> R:
        with workers.lend() as worker:
            return job(item, worker)

    with ThreadPoolExecutor(WORKERS) as threads, closing(WorkerPool(patience)) as workers:
        yield from ahead(threads, run, items, 2 * WORKERS)
