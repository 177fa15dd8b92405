import itertools
import os
import threading
import time
from contextlib import closing

import psutil
import pytest

from seamlight.errors import Cancelled, MediaError, SeamlightError
from seamlight.runtime.worker import Worker
from seamlight.runtime.worker_pool import WORKERS, side_by_side


def test_a_crash_fails_one_call_and_the_next_one_works():
    with closing(Worker()) as worker:
        first = worker.call(os.getpid)
        with pytest.raises(MediaError, match="the decoder crashed"):
            worker.call(os._exit, 9)
        assert worker.call(os.getpid) not in (first, os.getpid())


def test_a_hang_is_given_up_on():
    with closing(Worker(patience=1)) as worker, pytest.raises(MediaError, match="stopped responding"):
        worker.call(time.sleep, 600)


def test_an_exception_comes_back_as_one_line_and_keeps_the_child():
    with closing(Worker()) as worker:
        child = worker.call(os.getpid)
        with pytest.raises(SeamlightError, match=r"^ValueError: "):
            worker.call(int, "x")
        assert worker.call(os.getpid) == child


def test_an_abandoned_stream_leaves_nothing_for_the_next_call():
    with closing(Worker()) as worker:
        with closing(worker.stream(itertools.count)) as numbers:
            assert next(numbers) == 0
        assert worker.call(abs, -5) == 5


def test_closing_from_another_thread_cancels():
    worker = Worker()
    threading.Timer(0.3, worker.close).start()
    with pytest.raises(Cancelled):
        worker.call(time.sleep, 600)


def test_a_module_in_the_working_folder_is_never_run(tmp_path, monkeypatch):
    (tmp_path / "pickle.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    with closing(Worker()) as worker:
        assert worker.call(abs, -5) == 5


def test_only_a_low_priority_worker_gives_way():
    with closing(Worker()) as usual, closing(Worker(low_priority=True)) as low_priority:
        assert low_priority.call(os.nice, 0) == min(19, usual.call(os.nice, 0) + 10)


def test_jobs_run_side_by_side_and_leaving_early_ends_them():
    together = threading.Barrier(WORKERS, timeout=60)

    def job(seconds, worker):
        together.wait()
        process = worker.call(os.getpid)
        worker.call(time.sleep, seconds)
        return process

    with closing(side_by_side(job, [0] * WORKERS + [600] * WORKERS, patience=900)) as results:
        processes = set(itertools.islice(results, WORKERS))
    assert len(processes) == WORKERS
    assert not any(map(psutil.pid_exists, processes))
