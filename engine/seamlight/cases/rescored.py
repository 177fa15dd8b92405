"""The exhibits that two detectors have scored."""

from typing import NamedTuple

from seamlight.cases.case import Case
from seamlight.cases.records import Exhibit, RunSummary


class Rescored(NamedTuple):
    exhibit: Exhibit
    before: RunSummary  # the latest run by another model than that of `after`
    after: RunSummary  # the latest run

    @property
    def changed(self) -> bool:
        return self.before.verdict.outcome != self.after.verdict.outcome


def rescored(case: Case) -> list[Rescored]:
    """Those whose outcome changed come first, and then the highest scores."""
    found, runs = [], case.runs.by_exhibit()
    for exhibit in case.evidence.all():
        latest_by_model = {run.settings.model_sha256: run for run in runs.get(exhibit.id, ())}
        if len(latest_by_model) > 1:
            found.append(Rescored(exhibit, *sorted(latest_by_model.values(), key=lambda run: run.id)[-2:]))
    return sorted(found, key=lambda each: (not each.changed, -(each.after.verdict.score or 0)))
