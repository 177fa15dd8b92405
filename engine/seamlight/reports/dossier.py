"""Everything that a case knows about one exhibit, gathered once for the PDF and the data files."""

from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path

from seamlight.analysis.results import Finding, Outcome
from seamlight.cases.case import Case
from seamlight.cases.comparisons import KeptComparison
from seamlight.cases.items import Item
from seamlight.cases.records import Annotation, Description, Exhibit, Run
from seamlight.cases.review import Review
from seamlight.cases.tags import KNOWN_ALTERED, OF_INTEREST, Entry, Labels
from seamlight.reports import story_wording


@dataclass(frozen=True)
class Dossier:
    exhibit: Exhibit
    description: Description | None
    annotations: list[Annotation]
    runs: list[tuple[Run, Review]]  # oldest first
    reported: tuple[Run, Review] | None  # the one shown face by face
    error: str
    locations: list[Path]  # the first is where it was taken in from
    comparisons: list[KeptComparison]
    findings: tuple[Finding, ...]  # those of the reported run, and of the exhibit itself
    labels: Labels
    label_history: list[Entry]

    @property
    def likeness(self) -> Hashable:
        """Equal for identical files, unless they were analysed otherwise, corrected or compared."""
        if self.comparisons or any(review.standing for _, review in self.runs):
            return self.exhibit.id
        runs = tuple(
            (run.summary.settings.model_sha256, run.summary.settings.sampling, run.summary.verdict)
            for run, _ in self.runs
        )
        return self.exhibit.sha256, self.error, runs


def gather(case: Case, item: Item, reported_run: int | None) -> Dossier:
    assert item.exhibit
    runs = [case.runs.load(item.exhibit, summary) for summary in case.runs.of(item.exhibit)]
    reviewed = [(run, case.review(run)) for run in runs]
    reported = next((each for each in reviewed if each[0].summary.id == reported_run), None)
    description, annotations = case.evidence.description(item.exhibit), case.annotations(item.exhibit)
    locations = case.evidence.locations(item.exhibit)
    beside = (
        case.comparisons.of(item.exhibit),
        case.runs.findings(item.exhibit, reported[0].summary if reported else None),
        case.tags.of(item.exhibit),
        case.tags.history(item.exhibit),
    )
    return Dossier(item.exhibit, description, annotations, reviewed, reported, item.error, locations, *beside)


def is_of_interest(case: Case, item: Item) -> bool:
    """Whether a run flagged it, runs disagree, it has a finding of note, or the examiner has worked on it."""
    assert item.exhibit
    runs = case.runs.of(item.exhibit)
    outcomes = {run.verdict.outcome for run in runs}
    return bool(
        Outcome.FLAGGED in outcomes
        or len(outcomes) > 1
        or story_wording.headline(item.findings)
        or {OF_INTEREST, KNOWN_ALTERED}.intersection(item.tags)
        or case.annotations(item.exhibit)
        or case.comparisons.of(item.exhibit)
        or any(map(case.corrections, runs))
    )
