"""Writing a report folder, whole or not at all."""

import json
import shutil
from collections import defaultdict
from collections.abc import Collection, Generator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec

from seamlight.analysis.analyzer import Analyzer
from seamlight.analysis.examination import Watcher
from seamlight.analysis.results import Outcome, Settings
from seamlight.cases.case import Case
from seamlight.cases.casework import analyze_into
from seamlight.cases.evidence import check_unchanged
from seamlight.cases.items import Item
from seamlight.cases.records import Exhibit, RunSummary
from seamlight.cases.runs import LARGEST_KEPT_MODEL
from seamlight.core.progress import OnProgress, Progress, ignore, reported_as
from seamlight.core.storage import require_empty_folder, sha256_of, staged
from seamlight.errors import CaseError, ModelError, SeamlightError
from seamlight.models.backbones import backbone_files
from seamlight.models.file import SUFFIX, Model
from seamlight.models.scorer import TOLERANCE
from seamlight.reports import checksums, comparison_wording, data, figures, pages, prose, typeset, wording
from seamlight.reports.comparison_pages import group_page
from seamlight.reports.details import EXPORTED, Details
from seamlight.reports.dossier import Dossier, gather, is_of_interest
from seamlight.reports.exhibit_pages import Data, ExhibitPages
from seamlight.reports.heat_maps import PATIENCE, HeatMaps
from seamlight.reports.spreadsheet import append_rows
from seamlight.runtime.worker import Worker
from seamlight.runtime.worker_pool import side_by_side

_MOST_ALWAYS_IN_FULL = 5


def export_report(
    case: Case,
    folder: Path,
    details: Details,
    exhibits: Collection[int] | None = None,
    on_progress: OnProgress = ignore,
    *,
    full: bool = False,
    clips: bool = False,
) -> str:
    """Gives the SHA-256 of SHA256SUMS, which pins the whole folder and is entered in the audit log.

    `full` prints every exhibit in full, of interest or not. `clips` adds an MP4 of each face's strongest stretches.
    """
    case.require_writable()
    folder = folder.resolve()
    require_empty_folder(folder)
    everything = case.items()
    items = [item for item in everything if item.exhibit and (exhibits is None or item.exhibit.id in exhibits)]
    for number in exhibits or ():
        case.evidence.get(number)
    if not items:
        raise SeamlightError("there is nothing to report: no exhibit is chosen, or the case has none")
    with staged(folder) as draft:
        (draft / figures.FOLDER).mkdir(parents=True)
        draft.chmod(0o700)
        if details.logo:
            typeset.copy_logo(Path(details.logo), draft)
        if problems := case.record_problems():
            raise CaseError(f"{case.path} fails verification: {problems[0]}")
        _check_evidence(items, on_progress)
        content = _Writer(case, draft, clips, on_progress).write(items, details, full)
        left_out = sum(item.exhibit is not None for item in everything) - len(items)
        content["left_out"] = f"The case holds {wording.count(left_out, 'other exhibit')}." if left_out else None
        content["unread"] = [[str(item.path), item.error] for item in _not_taken_in(case)]
        content["others"] = pages.other_files_page(case.other_files.all())
        on_progress(Progress("Typesetting"))
        typeset.write_pdf(draft, content)
        checksums.write(draft)
        seal = sha256_of(draft / checksums.NAME)
        on_progress(Progress("Finishing"))
        numbers = [item.exhibit.id for item in items if item.exhibit]
        case.log(EXPORTED, vars(details) | {"folder": str(folder), "exhibits": numbers, "sha256sums": seal})
    return seal


def _not_taken_in(case: Case) -> list[Item]:
    return [
        replace(item, error=item.error or "it is still waiting in the queue")
        for item in case.items()
        if not item.exhibit
    ]


def _check_evidence(items: Sequence[Item], on_progress: OnProgress) -> None:
    for done, item in enumerate(items):
        assert item.exhibit
        check_unchanged(item.exhibit, reported_as(Progress("Checking the evidence", done, len(items)), on_progress))


class _Writer:
    """Writes everything but the PDF, and gathers what the PDF will say."""

    def __init__(self, case: Case, folder: Path, clips: bool, on_progress: OnProgress) -> None:
        self._case, self._folder, self._clips, self._on_progress = case, folder, clips, on_progress
        self._models: dict[str, Model] = {}
        self._used: dict[str, list[Settings]] = defaultdict(list)

    def write(self, items: Sequence[Item], details: Details, full: bool) -> dict[str, Any]:
        reported = {item.exhibit: self._reported_run(item.exhibit) for item in items if item.exhibit}
        self._score_with_parents({exhibit: run for exhibit, run in reported.items() if run})
        figures.write_legends(self._folder / figures.FOLDER)
        data.start_faces(self._folder / data.FACES)
        numbers = {exhibit.id for exhibit in reported}
        self._case.copies.sign_the_rest(numbers, self._on_progress)  # one that cannot be decoded says so on its page
        groups, exhibit_pages, results, outcomes = self._case.copies.groups(numbers), {}, [], []
        with closing(self._drawn(items, reported, full or len(items) <= _MOST_ALWAYS_IN_FULL)) as drawn:
            for dossier, page in drawn:
                exhibit_pages[page["number"]] = page
                if page["same_as"]:
                    exhibit_pages[page["same_as"]]["repeated_as"].append(page["number"])
                else:
                    outcomes.append(dossier.reported[1].verdict.outcome if dossier.reported else None)
                results.append(data.exhibit_json(dossier))
                append_rows(self._folder / data.FACES, data.face_rows(dossier))
                for run, _ in dossier.runs:
                    self._used[run.summary.settings.model_sha256].append(run.summary.settings)
        self._copy_models()
        made, head = datetime.now().astimezone(), self._case.head()
        cards = {sha256: self._case.runs.card(sha256) for sha256 in self._used}
        if others := self._case.other_files.all():
            data.write_other_files(self._folder / data.OTHER_FILES, others)
        record = {
            "format_version": data.FORMAT_VERSION,
            "seamlight": version("seamlight"),
            "made": made.isoformat(timespec="seconds"),
            "details": {name: value for name, value in vars(details).items() if name not in ("logo", "paper")},
            "audit_head": vars(head),
            "tolerance": TOLERANCE,
            "models": msgspec.to_builtins(cards),
            "exhibits": results,
            "groups": [group.as_json() for group in groups],
            "not_taken_in": [{"path": str(item.path), "error": item.error} for item in _not_taken_in(self._case)],
            "other_files": [each._asdict() | {"path": str(each.path)} for each in others],
        }
        (self._folder / data.RESULTS).write_text(json.dumps(record), "ascii")
        return {
            **vars(details),
            "logo": typeset.LOGO if details.logo else None,
            "date": f"{made.day} {made:%B %Y, %H:%M} (UTC{made.isoformat()[-6:]})",
            "version": version("seamlight"),
            "summary": prose.summary(outcomes, len(items) - len(outcomes)),
            "groups": list(map(group_page, groups)),
            "meanings": [[each, wording.OUTCOMES[each], prose.meaning(each)] for each in Outcome],
            "exhibits": list(exhibit_pages.values()),
            "models": [pages.model_page(card, sha256, self._used[sha256]) for sha256, card in cards.items()],
            "audit": vars(head),
            "results_sha256": sha256_of(self._folder / data.RESULTS),
            "words": _WORDS,
        }

    def _drawn(
        self, items: Sequence[Item], reported: Mapping[Exhibit, RunSummary | None], full: bool
    ) -> Generator[tuple[Dossier, Data]]:
        """Each exhibit's page, in order. Several are drawn at once."""
        in_full = {item.exhibit.sha256 for item in items if item.exhibit and (full or is_of_interest(self._case, item))}
        firsts: dict[object, int] = {}
        progress = Progress("Drawing exhibits", 0, len(items))

        def prepare(item: Item) -> tuple[Dossier, Model | None, int | None]:
            assert item.exhibit
            latest = reported[item.exhibit]
            dossier = gather(self._case, item, latest.id if latest else None)
            first = firsts.setdefault(dossier.likeness, item.exhibit.id)
            model = self._model(latest.settings.model_sha256) if latest else None
            return dossier, model, None if first == item.exhibit.id else first

        def draw(prepared: tuple[Dossier, Model | None, int | None], worker: Worker) -> tuple[Dossier, Data]:
            dossier, pages = prepared[0], ExhibitPages(self._folder, worker, heat, self._clips)
            if dossier.exhibit.sha256 in in_full:
                return dossier, pages.in_full(*prepared, lambda _: self._on_progress(progress))
            return dossier, pages.in_brief(*prepared)

        heat = HeatMaps()
        # Grad-CAM is closed first, or a cancelled report would wait for the job that is waiting for it.
        with closing(side_by_side(draw, map(prepare, items), PATIENCE)) as drawn, closing(heat):
            if in_full:
                heat.warm_up()
            self._on_progress(progress)
            for done, result in enumerate(drawn, 1):
                self._on_progress(progress := replace(progress, done=done))
                yield result

    def _reported_run(self, exhibit: Exhibit) -> RunSummary | None:
        """The latest, passing over a parent model's where its adapted child has one: the two are shown together."""
        runs = self._case.runs.of(exhibit)
        lineages = (self._case.runs.card(sha256).lineage for sha256 in {run.settings.model_sha256 for run in runs})
        parents = {lineage.parent_sha256 for lineage in lineages if lineage}
        return next((run for run in reversed(runs) if run.settings.model_sha256 not in parents), None)

    def _model(self, sha256: str) -> Model:
        if sha256 not in self._models:
            model = self._models[sha256] = self._case.runs.model(sha256)
            backbone_files(model.card, self._on_progress)  # here, where a download can be announced
        return self._models[sha256]

    def _copy_models(self) -> None:
        """Small models travel with the report, so that anyone can rerun it."""
        for sha256 in self._used:
            with suppress(ModelError):  # only the reported runs need their model to be here
                path = self._case.runs.model(sha256).path
                if path.stat().st_size <= LARGEST_KEPT_MODEL:
                    (self._folder / data.MODELS).mkdir(exist_ok=True)
                    shutil.copyfile(path, self._folder / data.MODELS / f"{sha256}{SUFFIX}")

    def _score_with_parents(self, reported: Mapping[Exhibit, RunSummary]) -> None:
        """An adapted model's score is never reported without its parent's, if the parent can be had."""
        with ExitStack() as stack:
            analyzers: dict[str, Analyzer] = {}
            for exhibit, summary in reported.items():
                settings = summary.settings
                lineage = self._case.runs.card(settings.model_sha256).lineage
                used = {run.settings.model_sha256 for run in self._case.runs.of(exhibit)}
                if not lineage or lineage.parent_sha256 in used:
                    continue
                if lineage.parent_sha256 not in analyzers:
                    try:
                        parent = self._case.runs.model(lineage.parent_sha256)
                    except ModelError:
                        continue
                    analyzers[parent.sha256] = stack.enter_context(Analyzer(parent, on_progress=self._on_progress))
                analyzer = analyzers[lineage.parent_sha256]
                analyze_into(self._case, analyzer, exhibit.path, settings.sampling, Watcher(self._on_progress))


_WORDS = {
    "what_was_done": prose.WHAT_WAS_DONE,
    "in_brief": prose.IN_BRIEF,
    "illustrations": prose.ILLUSTRATIONS,
    "limits": prose.LIMITS,
    "checking": prose.CHECKING,
    "numbers": prose.NUMBERS,
    "stretch_note": prose.STRETCH_NOTE,
    "grad_cam": wording.GRAD_CAM,
    "difference": comparison_wording.DIFFERENCE,
    "copies": comparison_wording.COPIES,
    "wavelet": wording.WAVELET,
    "validation_columns": wording.VALIDATION_COLUMNS,
    "validation_note": wording.VALIDATION_NOTE,
}
