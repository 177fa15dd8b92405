"""Analysing identical files only once."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from weakref import WeakValueDictionary

from seamlight.analysis.results import Analysis
from seamlight.errors import MediaError
from seamlight.media.files import fingerprint_of

_turns: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()
_guard = threading.Lock()


def turn_of(sha256: str) -> threading.Semaphore:
    """Files are analysed side by side. Holding this makes an identical one wait for the result."""
    with _guard:
        return _turns.setdefault(sha256, threading.Semaphore())


class SharedResults:
    """For one batch. It keeps a result only if another file in the batch has the same size."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._sizes: Counter[int] = Counter()
        self._results: dict[str, Analysis] = {}
        for path in paths:
            with suppress(MediaError):  # analysing it gives the cause
                self._sizes[fingerprint_of(path)[1]] += 1

    def get(self, path: Path, sha256: str, size: int, analyze: Callable[[], Analysis]) -> Analysis:
        if self._sizes[size] < 2:
            return analyze()
        with turn_of(sha256):
            analysis = self._results[sha256] = self._results.get(sha256) or analyze()
        return replace(analysis, path=path, parts=tuple(replace(part, path=path) for part in analysis.parts))
