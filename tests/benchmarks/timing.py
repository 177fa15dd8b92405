"""How the benchmarks time a job and print a result."""

import subprocess
import time
from collections.abc import Callable

from tests.programs import SEAMLIGHT


def seconds(job: Callable[[], object], repeats: int = 1) -> float:
    """The best of `repeats`."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        job()
        times.append(time.perf_counter() - began)
    return min(times)


def show(measure: str, result: str) -> None:
    print(f"| {measure} | {result} |", flush=True)


def command(*words: object) -> None:
    subprocess.run([SEAMLIGHT, *map(str, words)], check=True, capture_output=True)
