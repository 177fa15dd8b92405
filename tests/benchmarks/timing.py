import time
from collections.abc import Callable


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
