"""Scoring a report's evidence again from its recorded settings, for anyone who doubts it."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec

from seamlight.analysis.analyzer import Analyzer
from seamlight.analysis.examination import Watcher
from seamlight.analysis.results import Analysis, Outcome, Settings
from seamlight.core.progress import OnProgress, ignore
from seamlight.errors import EvidenceError, ModelError, SeamlightError
from seamlight.faces.records import Box, Region
from seamlight.media.files import files_by_content, hash_evidence
from seamlight.models.file import SUFFIX, Model, read_model
from seamlight.models.library import find_by_hash
from seamlight.models.scorer import TOLERANCE
from seamlight.reports import data, wording


@dataclass(frozen=True)
class Reproduction:
    subject: str
    reproduced: bool
    detail: str


@dataclass(frozen=True)
class _Sample:
    frame: int
    box: Box
    score: float | None


@dataclass(frozen=True)
class _Track:
    samples: list[_Sample]


@dataclass(frozen=True)
class _Run:
    id: int
    settings: Settings
    outcome: Outcome
    score: float | None
    examined: list[int]
    tracks: list[_Track]


@dataclass(frozen=True)
class _Exhibit:
    id: int
    path: str
    sha256: str
    size: int
    runs: list[_Run]


def rerun(
    folder: Path, evidence: Path | None = None, device: str = "auto", on_progress: OnProgress = ignore
) -> Iterator[Reproduction]:
    """One answer for each recorded run. Exhibits are found under `evidence` by their hash, or where they were."""
    exhibits = _read(folder / data.RESULTS)
    wanted = {each.sha256: each.size for each in exhibits}
    moved = {sha256: path for path, sha256 in files_by_content(evidence, wanted, on_progress)} if evidence else {}
    by_model = defaultdict(list)
    for exhibit in exhibits:
        for run in exhibit.runs:
            by_model[run.settings.model_sha256].append((exhibit, run))
    for sha256, runs in by_model.items():
        with Analyzer(_model(folder, sha256), device, on_progress) as analyzer:
            for exhibit, run in runs:
                subject = f"exhibit {exhibit.id} ({Path(exhibit.path).name}), run {run.id}"
                try:
                    path = moved.get(exhibit.sha256) or _in_place(exhibit, on_progress)
                    again = analyzer.analyze(
                        path, run.settings.sampling, Watcher(on_progress), None, exhibit.sha256, run.settings.rules
                    )
                    reproduced, detail = _compare(run, again)
                    then, now = (each.versions.get("seamlight") for each in (run.settings, again.settings))
                    if not reproduced and then != now:
                        detail += f". It was made with Seamlight {then}, and this is {now}: rerun it with {then}"
                    yield Reproduction(subject, reproduced, detail)
                except SeamlightError as error:
                    yield Reproduction(subject, False, str(error))


def _read(path: Path) -> list[_Exhibit]:
    try:
        record = json.loads(path.read_bytes())
        if record["format_version"] > data.FORMAT_VERSION:
            raise SeamlightError(f"{path} was written by a newer Seamlight; update Seamlight to rerun it")
        return msgspec.convert(record["exhibits"], list[_Exhibit])
    except (ValueError, KeyError, TypeError) as error:
        raise SeamlightError(f"{path} is not a Seamlight report's results: {error}") from error


def _in_place(exhibit: _Exhibit, on_progress: OnProgress) -> Path:
    path = Path(exhibit.path)
    if not path.exists():
        raise EvidenceError(f"{path} is not there; say where the evidence is with --evidence FOLDER")
    if hash_evidence(path, on_progress) != exhibit.sha256:
        raise EvidenceError(f"{path} is not the file that was examined: its SHA-256 differs")
    return path


def _model(folder: Path, sha256: str) -> Model:
    enclosed = (read_model(path) for path in (folder / data.MODELS).glob(f"*{SUFFIX}"))
    if model := next((each for each in enclosed if each.sha256 == sha256), None) or find_by_hash(sha256):
        return model
    raise ModelError(f"the model {sha256} is not in the report or the library; import its file")


def _compare(run: _Run, again: Analysis) -> tuple[bool, str]:
    fresh = defaultdict(list)
    for sample in (sample for track in again.tracks for sample in track.scored):
        fresh[sample.frame].append(sample)
    # A score within the tolerance can still tip which extra frames get a closer look.
    common = set(run.examined) & set(again.coverage.examined)
    recorded = [s for track in run.tracks for s in track.samples if s.score is not None and s.frame in common]
    differences = [abs((run.score or 0) - (again.verdict.score or 0))]
    for old in recorded:
        twins = [new for new in fresh[old.frame] if _middle(new.box).distance(_middle(old.box)) < 0.2]
        if not twins:
            return False, f"a face recorded in frame {old.frame} was not scored again"
        differences.append(abs((twins[0].score or 0) - (old.score or 0)))
    if len(recorded) != sum(len(fresh[frame]) for frame in common) or (run.examined and not common):
        return False, "faces were scored that the report does not record"
    if run.outcome != again.verdict.outcome:
        return False, f"the outcome was {run.outcome} and is now {again.verdict.outcome}"
    compared = wording.count(len(recorded), "score")
    detail = f"{compared} compared; largest difference {max(differences):.4f}, tolerance {TOLERANCE}"
    return max(differences) <= TOLERANCE, detail


def _middle(box: Box) -> Region:
    return Region(box.x + box.width / 2, box.y + box.height / 2, max(box.height, 1))
