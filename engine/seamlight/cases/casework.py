"""Analysing files into a case. The command line and the window both come through here."""

from contextlib import closing, nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from seamlight.analysis.analyzer import DEFAULT_SAMPLING, NO_WATCHER, Analyzer
from seamlight.analysis.examination import Watcher
from seamlight.analysis.identical import turn_of
from seamlight.analysis.results import Failure, Rules, Sampling
from seamlight.cases.case import Case
from seamlight.cases.comparisons import KeptComparison
from seamlight.cases.records import Description, Exhibit, Run, RunSummary
from seamlight.comparison.compare import compare
from seamlight.comparison.findings import findings_of
from seamlight.core.progress import OnProgress, ignore
from seamlight.errors import EvidenceError, MediaError, SeamlightError
from seamlight.media.credentials import read_credentials
from seamlight.media.facts import Part
from seamlight.media.files import fingerprint_of, named
from seamlight.media.held import first_readable, hold_file, release
from seamlight.runtime.concurrency import InOrder
from seamlight.runtime.worker import Worker
lazy from seamlight.explain.views import thumbnails


def analyze_into(
    case: Case,
    analyzer: Analyzer,
    path: Path,
    sampling: Sampling = DEFAULT_SAMPLING,
    watcher: Watcher = NO_WATCHER,
    batch: InOrder[Path] | None = None,
) -> Run:
    """A run that the case already holds is read back, not repeated. That is how a killed batch resumes.

    Files that are analysed side by side get their exhibit numbers in the order of `batch`.
    """
    try:
        with batch.turn(path) if batch else nullcontext():
            before = fingerprint_of(path)
            exhibit = case.evidence.take_in(path, watcher.on_progress)
        if done := _matching_run(case, exhibit, analyzer, sampling):
            return case.runs.load(replace(exhibit, path=path), done)
        case.require_writable()
        with turn_of(exhibit.sha256):
            for twin in case.evidence.identical_to(exhibit):
                if done := _matching_run(case, twin, analyzer, sampling):
                    return _take_over(case, replace(exhibit, path=path), twin, done, analyzer)
            with analyzer.worker() as worker:
                _describe_once(case, exhibit, worker)
            analysis = analyzer.analyze_hashed(path, exhibit.sha256, before, sampling, watcher)
            with analyzer.worker() as worker:  # afterwards, as it seeks through a video and would delay the first score
                _sign(case, exhibit, worker)
            return case.runs.add(exhibit, analysis, analyzer.model)
    except SeamlightError as error:
        if not error.stops_batch:
            case.add_failure(Failure(path, str(error)))
        raise


def score_range(
    case: Case, analyzer: Analyzer, exhibit: Exhibit, run: Run, first: int, last: int, watcher: Watcher = NO_WATCHER
) -> Run:
    """A new run: everything in `run`, and every frame from `first` to `last`."""
    plan = run.summary.settings.sampling
    plan = replace(plan, ranges=(*plan.ranges, (first, last)))
    analysis = analyzer.analyze(exhibit.path, plan, watcher, run.analysis, exhibit.sha256)
    # Another model or library version starts afresh, and its tracks may then be other faces.
    now, then = (
        {(part.facts.part, track.id): track.samples for part in each.each_part for track in part.tracks}
        for each in (analysis, run.analysis)
    )
    same_tracks = all(samples[0][:4] in [each[:4] for each in now.get(key, ())] for key, samples in then.items())
    return case.runs.add(exhibit, analysis, analyzer.model, run.summary.id if same_tracks else None)


def compare_into(
    case: Case,
    questioned: Path | Part,
    reference: Path | Part,
    on_progress: OnProgress = ignore,
    worker: Worker | None = None,
) -> KeptComparison:
    """Takes both files into the case. A comparison that it already holds is read back, not repeated."""
    parts = [each if isinstance(each, Part) else Part(each) for each in (questioned, reference)]
    exhibits, before = [], []
    for part in parts:
        with named(part.path):
            before.append(fingerprint_of(part.path))
            exhibits.append(case.evidence.take_in(part.path, on_progress))
    ours, theirs = exhibits
    for kept in case.comparisons.of(ours):
        if (kept.reference.id, *kept.result.parts) == (theirs.id, parts[0].number, parts[1].number):
            return kept
    case.require_writable()
    with closing(Worker()) as own:
        result = compare(parts[0], parts[1], on_progress, worker or own)
        for exhibit in exhibits:
            _describe_once(case, exhibit, worker or own)
            _sign(case, exhibit, worker or own)
    if before != [fingerprint_of(part.path) for part in parts]:
        raise EvidenceError("a file changed while it was being compared")
    return case.comparisons.add(ours, theirs, result, findings_of(result, f"exhibit {theirs.id}"))


def _matching_run(case: Case, exhibit: Exhibit, analyzer: Analyzer, sampling: Sampling) -> RunSummary | None:
    for done in reversed(case.runs.of(exhibit)):
        made = done.settings
        if (made.model_sha256, made.sampling, made.rules) == (analyzer.model.sha256, sampling, Rules.CURRENT):
            return done
    return None


def _take_over(case: Case, exhibit: Exhibit, twin: Exhibit, done: RunSummary, analyzer: Analyzer) -> Run:
    """The same bytes give the same results. The examiner's corrections and comparisons stay with the twin."""
    if description := case.evidence.description(twin):
        case.evidence.describe(exhibit, description)
    analysis = case.runs.load(replace(twin, path=exhibit.path), done).analysis
    theirs = case.runs.findings(twin, None)
    analysis = replace(analysis, findings=tuple(each for each in analysis.findings if each not in theirs))
    return case.runs.add(exhibit, analysis, analyzer.model, action=f"took over run {done.id}, of an identical exhibit")


def _describe_once(case: Case, exhibit: Exhibit, worker: Worker) -> None:
    if not case.evidence.description(exhibit):
        case.evidence.describe(exhibit, worker.call(_describe, exhibit.path))


def _sign(case: Case, exhibit: Exhibit, worker: Worker) -> None:
    with suppress(MediaError):  # grouping names the cause
        case.copies.sign(exhibit, worker)


def _describe(path: Path) -> Description:
    """By the first part that can be read."""
    try:
        part, facts = first_readable(path)
        thumbnail = next((jpeg for _, jpeg in thumbnails(part, [(0, None)])), None)
        return Description(facts, read_credentials(hold_file(path).content, facts.container), thumbnail)
    finally:
        release()
