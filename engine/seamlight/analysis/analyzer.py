"""The library's front door: give it files, get an outcome for every face."""

import platform
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Self

from seamlight.analysis.examination import Examination, Watcher
from seamlight.analysis.findings import find_all
from seamlight.analysis.identical import SharedResults
from seamlight.analysis.results import Analysis, Failure, Rules, Sampling, Settings, UnreadPart
from seamlight.analysis.whole_file import join_parts, judge_together
from seamlight.core.progress import OnProgress, ignore
from seamlight.errors import Cancelled, EvidenceError, MediaError, SeamlightError
from seamlight.faces.weights import weight_hashes
from seamlight.media.facts import Part
from seamlight.media.files import fingerprint_of, hash_evidence
from seamlight.media.held import part_names, release
from seamlight.media.story import read_story
from seamlight.models.file import Model
from seamlight.models.library import find_model
from seamlight.models.runtimes import open_scorer
from seamlight.runtime.concurrency import ahead
from seamlight.runtime.worker import Worker
from seamlight.runtime.worker_pool import WORKERS, WorkerPool

DEFAULT_SAMPLING = Sampling()
NO_WATCHER = Watcher()
_LIBRARIES = ("seamlight", "av", "pillow", "opencv-python-headless", "numpy", "openvino", "torch", "timm")


class Analyzer:
    """Holds a loaded model and the worker processes. Close it, or use it in a `with` block."""

    def __init__(
        self,
        model: Model | None = None,
        device: str = "auto",
        on_progress: OnProgress = ignore,
        low_priority: bool = False,
    ) -> None:
        self.model = model or find_model()
        self._workers = WorkerPool(low_priority=low_priority)
        with self._workers.lend() as first:
            first.start("seamlight.faces.survey", "seamlight.media.parts", "seamlight.analysis.examination")
        try:
            self._scorer = open_scorer(self.model, device, on_progress)
        except BaseException:
            self._workers.close()
            raise
        self.runtime, self.unused_gpu = self._scorer.runtime, self._scorer.unused_gpu

    def analyze(
        self,
        path: Path | str,
        sampling: Sampling = DEFAULT_SAMPLING,
        watcher: Watcher = NO_WATCHER,
        earlier: Analysis | None = None,
        expected_sha256: str | None = None,
        rules: Rules = Rules.CURRENT,
    ) -> Analysis:
        """Raises `MediaError` if the file cannot be read. `earlier` saves scoring again what that run scored."""
        path = Path(path)
        before = fingerprint_of(path)
        sha256 = hash_evidence(path, watcher.on_progress)
        if expected_sha256 not in (None, sha256):
            raise EvidenceError("the file has changed since it was taken into the case")
        return self.analyze_hashed(path, sha256, before, sampling, watcher, earlier, rules)

    def analyze_hashed(
        self,
        path: Path,
        sha256: str,
        before: tuple[int, int, int],
        sampling: Sampling,
        watcher: Watcher,
        earlier: Analysis | None = None,
        rules: Rules = Rules.CURRENT,
    ) -> Analysis:
        """For a file that has just been hashed. `before` is its fingerprint from before that."""
        card = self.model.card
        settings = Settings(
            card.name,
            self.model.sha256,
            card.thresholds,
            sampling,
            self.runtime,
            library_versions(),
            rules,
            weight_hashes(),
        )
        if earlier and not _builds_on(earlier, sha256, settings):
            earlier = None
        with self.worker() as worker:
            try:
                analysis = self._examine(path, sha256, settings, worker, watcher, earlier)
            except SeamlightError:
                worker.call(release)
                raise
            worker.call(release)
        if fingerprint_of(path) != before:
            raise EvidenceError("the file changed while it was being analysed")
        return analysis

    def _examine(
        self, path: Path, sha256: str, settings: Settings, worker: Worker, watcher: Watcher, earlier: Analysis | None
    ) -> Analysis:
        legacy, card = settings.rules is Rules.FIRST, self.model.card
        parts, unread = [], []
        for number, name in enumerate(worker.call(part_names, path.absolute(), legacy), 1):
            try:
                part = Examination(Part(path, number, legacy), sha256, settings, card, worker, self._scorer, watcher)
                parts.append(part.run(earlier and earlier.part(number)))
            except SeamlightError as error:
                if error.stops_batch:
                    raise
                unread.append(UnreadPart(number, name, str(error)))
        if not parts:
            raise MediaError(unread[0].error)
        if len(parts) > 1:
            parts = [replace(part, tracks=tracks) for part, tracks in zip(parts, judge_together(parts), strict=True)]
        analysis = join_parts(parts, tuple(unread))
        if legacy:
            return analysis
        story = (earlier and earlier.story) or worker.call(read_story, path.absolute(), parts[0].facts.container)
        findings = find_all(replace(analysis, story=story), worker)
        return replace(join_parts(parts, analysis.unread, findings), story=story)

    def analyze_all(
        self, paths: Iterable[Path], sampling: Sampling = DEFAULT_SAMPLING, watcher: Watcher = NO_WATCHER
    ) -> Iterator[Analysis | Failure]:
        """A result for each file, in order. A file that fails does not stop the others."""
        paths = list(paths)
        shared = SharedResults(map(Path, paths))
        return self.map(lambda path: self.analyze_once(Path(path), shared, sampling, watcher), paths)

    def analyze_once(self, path: Path, shared: SharedResults, sampling: Sampling, watcher: Watcher) -> Analysis:
        """A file that is identical to an earlier one of the batch takes that one's results."""
        before, sha256 = fingerprint_of(path), hash_evidence(path, watcher.on_progress)
        return shared.get(
            path, sha256, before[1], partial(self.analyze_hashed, path, sha256, before, sampling, watcher)
        )

    def map[T](self, job: Callable[[Path], T], paths: Iterable[Path]) -> Iterator[T | Failure]:
        """Runs `job` on as many files at once as there are workers, and yields in order."""

        def attempt(path: Path) -> T | Failure:
            try:
                return job(path)
            except SeamlightError as error:
                if error.stops_batch:
                    raise
                return Failure(path, str(error))

        pool = ThreadPoolExecutor(WORKERS, "analysis")
        try:
            yield from ahead(pool, attempt, paths, 2 * WORKERS)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    @contextmanager
    def worker(self) -> Iterator[Worker]:
        """Lends an idle worker process."""
        try:
            with self._workers.lend() as worker:
                yield worker
        except CancelledError as error:  # the scorer was closed
            raise Cancelled from error

    def close(self) -> None:
        """Any thread may call this. Analyses under way raise `Cancelled`."""
        self._workers.close()
        self._scorer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


@cache
def library_versions() -> dict[str, str]:
    return {"python": platform.python_version(), "system": platform.platform()} | {n: version(n) for n in _LIBRARIES}


def _builds_on(earlier: Analysis, sha256: str, settings: Settings) -> bool:
    """Whether `earlier` is exactly how a run with these settings would have begun."""
    plan, done = settings.sampling, earlier.settings.sampling
    begun = replace(settings, sampling=replace(plan, ranges=plan.ranges[: len(done.ranges)]))
    return (earlier.sha256, earlier.settings) == (sha256, begun)
