"""Analysing files into a case. The command line and the window both come through here."""

from dataclasses import replace
from pathlib import Path

from seamlight.analysis.analyzer import DEFAULT_SAMPLING, NO_WATCHER, Analyzer
from seamlight.analysis.examination import Watcher
from seamlight.analysis.results import Failure, Rules, Sampling
from seamlight.cases.case import Case
from seamlight.cases.records import Description, Exhibit, Run
from seamlight.errors import SeamlightError
from seamlight.media.credentials import read_credentials
from seamlight.media.files import fingerprint_of
from seamlight.media.held import first_readable, hold_file, release


def analyze_into(
    case: Case, analyzer: Analyzer, path: Path, sampling: Sampling = DEFAULT_SAMPLING, watcher: Watcher = NO_WATCHER
) -> Run:
    """A run that the case already holds is read back, not repeated. That is how a killed batch resumes."""
    try:
        before = fingerprint_of(path)
        exhibit = case.evidence.take_in(path, watcher.on_progress)
        for done in reversed(case.runs.of(exhibit)):
            made = done.settings
            if (made.model_sha256, made.sampling, made.rules) == (analyzer.model.sha256, sampling, Rules.CURRENT):
                return case.runs.load(replace(exhibit, path=path), done)
        case.require_writable()
        if not case.evidence.description(exhibit):
            with analyzer.worker() as worker:
                case.evidence.describe(exhibit, worker.call(_describe, exhibit.path))
        analysis = analyzer.analyze_hashed(path, exhibit.sha256, before, sampling, watcher)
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


def _describe(path: Path) -> Description:
    """By the first part that can be read."""
    from seamlight.explain.views import thumbnails

    try:
        part, facts = first_readable(path)
        thumbnail = next((jpeg for _, jpeg in thumbnails(part, [(0, None)])), None)
        return Description(facts, read_credentials(hold_file(path).content, facts.container), thumbnail)
    finally:
        release()
