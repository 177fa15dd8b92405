"""What the views show of one file. It is built off the GUI thread, so that drawing has nothing left to work out."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from seamlight.analysis.positions import Position, position_at
from seamlight.analysis.results import Analysis
from seamlight.cases.case import Case
from seamlight.cases.comparisons import KeptComparison
from seamlight.cases.records import Annotation, Description, Exhibit, Run, RunSummary
from seamlight.cases.review import Review, ReviewedFace, review
from seamlight.cases.tags import NO_LABELS, Entry, Labels
from seamlight.media.facts import Part
from seamlight.models.card import ModelCard
from seamlight.reports import wording

_SHEET_FRAMES = 6


class ShownFace:
    def __init__(self, face: ReviewedFace, compared: Analysis | None) -> None:
        self.face, self.track, self.id = face, face.track, face.track.id
        self.quality = wording.quality(face.track)
        self.key_sample, self.texture = face.track.key_sample, face.track.texture
        ranked = face.track.ranked
        self.highest, self.lowest = ranked[:_SHEET_FRAMES], ranked[::-1][:_SHEET_FRAMES]
        self.line = np.array(face.track.line())
        self.declined = np.array([sample.time for sample in face.track.samples if sample.score is None])
        self.compared = compared.same_face(face.track) if compared else None
        self.compared_line = np.array(self.compared.line()) if self.compared else None

    def at(self, frame: int, time: float) -> Position | None:
        return position_at(self.track, frame, time)


@dataclass(frozen=True)
class Shown:
    path: Path
    exhibit: Exhibit | None = None
    description: Description | None = None
    annotations: tuple[Annotation, ...] = ()
    runs: tuple[RunSummary, ...] = ()
    run: Run | None = None  # None while the results are still coming in
    card: ModelCard | None = None
    review: Review | None = None
    faces: tuple[ShownFace, ...] = ()
    compared: RunSummary | None = None
    examined: str = ""
    part: Review | None = None  # the part on screen, whose faces these are; `review` is the whole file's
    taken_in_from: Path | None = None
    comparisons: tuple[KeptComparison, ...] = ()
    labels: Labels = NO_LABELS
    label_history: tuple[Entry, ...] = ()

    @property
    def source(self) -> Part:
        return self.part.analysis.source._replace(path=self.path) if self.part else Part(self.path)

    def with_results_of(self, live: Shown) -> Shown:
        return replace(
            self, path=live.path, run=None, review=live.review, part=live.part, faces=live.faces, compared=None
        )

    @property
    def bookmarks(self) -> list[Annotation]:
        """Those of the part on screen."""
        return [each for each in self.annotations if each.time is not None and each.is_in(self.source.number)]


def load_shown(case: Case, path: Path, run_id: int | None, compared_id: int | None, number: int | None) -> Shown:
    """Without a `run_id`, the latest run. Without a part's `number`, the highest part."""
    exhibit = case.evidence.at(path)
    if not exhibit:
        return Shown(path)
    runs = {run.id: run for run in case.runs.of(exhibit)}
    about = path, exhibit, case.evidence.description(exhibit), tuple(case.annotations(exhibit)), tuple(runs.values())
    origin, comparisons = case.evidence.locations(exhibit)[0], tuple(case.comparisons.of(exhibit))
    labels, history = case.tags.of(exhibit), tuple(case.tags.history(exhibit))
    bare = Shown(*about, taken_in_from=origin, comparisons=comparisons, labels=labels, label_history=history)
    if not runs:
        return bare
    run = case.runs.load(exhibit, runs.get(run_id or 0) or runs[max(runs)])
    compared = runs.get(compared_id or 0) if compared_id != run.summary.id else None
    other = case.runs.load(exhibit, compared).analysis if compared else None
    reviewed, card = case.review(run), case.runs.card(run.summary.settings.model_sha256)
    part = reviewed.part(number or 0) or reviewed.part(reviewed.analysis.facts.part) or reviewed
    faces = tuple(ShownFace(face, other and other.part(part.analysis.facts.part)) for face in part.faces)
    examined = wording.examined(part.analysis)
    return replace(
        bare, run=run, card=card, review=reviewed, faces=faces, compared=compared, examined=examined, part=part
    )


def live_shown(analysis: Analysis) -> Shown:
    reviewed = review(analysis)
    faces = tuple(ShownFace(face, None) for face in reviewed.faces)
    return Shown(analysis.path, review=reviewed, faces=faces, part=reviewed)
