"""Everything that a case knows about one exhibit, gathered once for the PDF and the data files."""

from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path

from seamlight.analysis.results import Finding
from seamlight.cases.case import Case, Item
from seamlight.cases.comparisons import KeptComparison
from seamlight.cases.records import Annotation, Description, Exhibit, Run
from seamlight.cases.review import Review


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
    )
    return Dossier(item.exhibit, description, annotations, reviewed, reported, item.error, locations, *beside)
