"""Scoring a report's evidence again from its recorded settings, for anyone who doubts it."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from seamlight.analysis.analyzer import Analyzer
from seamlight.analysis.examination import Watcher
from seamlight.analysis.findings.stated import KINDS, findings_in
from seamlight.analysis.results import Analysis, Finding, Outcome, Settings
from seamlight.comparison.compare import compare
from seamlight.comparison.grouping import group_files
from seamlight.comparison.records import Comparison
from seamlight.core.progress import OnProgress, ignore
from seamlight.errors import EvidenceError, ModelError, SeamlightError
from seamlight.faces.records import Box, Region
from seamlight.media.facts import Part
from seamlight.media.files import files_by_content, hash_evidence, is_present
from seamlight.media.story import Story
from seamlight.models.file import SUFFIX, Model, read_model
from seamlight.models.library import find_by_hash
from seamlight.models.scorer import TOLERANCE
from seamlight.reports import comparison_wording, data, wording
from seamlight.runtime.worker import Worker

_TEXTURE_TOLERANCE = 1.0  # decibels: another processor places a face a little differently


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
    texture: float | None = None


@dataclass(frozen=True)
class _Track:
    samples: list[_Sample]


@dataclass(frozen=True, kw_only=True)
class _Part:
    outcome: Outcome
    score: float | None
    examined: list[int]
    tracks: list[_Track]
    part: int = 1


@dataclass(frozen=True, kw_only=True)
class _Run(_Part):
    id: int
    settings: Settings
    parts: list[_Part] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    story: Story | None = None


@dataclass(frozen=True)
class _File:
    id: int
    path: str
    sha256: str
    size: int


@dataclass(frozen=True)
class _Comparison:
    reference: _File
    result: Comparison


@dataclass(frozen=True)
class _Exhibit(_File):
    runs: list[_Run]
    comparisons: list[_Comparison] = field(default_factory=list)


@dataclass(frozen=True)
class _Group:
    exhibits: list[int]


@dataclass(frozen=True)
class _Results:
    format_version: int
    exhibits: Any = None  # read only once the version is known
    groups: Any = None


def rerun(
    folder: Path, evidence: Path | None = None, device: str = "auto", on_progress: OnProgress = ignore
) -> Iterator[Reproduction]:
    """One answer for each run and comparison. Exhibits are found under `evidence` by their hash, or where they were."""
    exhibits, groups = _read(folder / data.RESULTS)
    compared = [(exhibit, kept) for exhibit in exhibits for kept in exhibit.comparisons]
    wanted = {each.sha256: each.size for each in (*exhibits, *(kept.reference for _, kept in compared))}
    moved = {sha256: path for path, sha256 in files_by_content(evidence, wanted, on_progress)} if evidence else {}

    def locate(file: _File) -> Path:
        return moved.get(file.sha256) or _in_place(file, on_progress)

    yield from _runs_again(folder, exhibits, locate, device, on_progress)
    with closing(Worker()) as worker:
        for exhibit, kept in compared:
            subject = f"exhibit {exhibit.id} ({Path(exhibit.path).name}), compared with exhibit {kept.reference.id}"
            try:
                ours, theirs = map(Part, map(locate, (exhibit, kept.reference)), kept.result.parts, strict=False)
                again = compare(ours, theirs, on_progress, worker)
                yield Reproduction(subject, kept.result.agrees_with(again), comparison_wording.headline(again).lower())
            except SeamlightError as error:
                yield Reproduction(subject, False, str(error))
    if groups:
        yield _groups_again(exhibits, groups, locate, on_progress)


def _groups_again(
    exhibits: list[_Exhibit], groups: list[_Group], locate: Callable[[_File], Path], on_progress: OnProgress
) -> Reproduction:
    subject = "the grouping of copies"
    try:
        paths = {exhibit.id: locate(exhibit) for exhibit in exhibits}
    except SeamlightError as error:
        return Reproduction(subject, False, str(error))
    now = [[member.path for member in group.members] for group in group_files(list(paths.values()), on_progress)[0]]
    then = [[paths.get(number) for number in group.exhibits] for group in groups]
    return Reproduction(subject, now == then, f"{wording.count(len(now), 'group')} found, {len(then)} recorded")


def _runs_again(
    folder: Path, exhibits: list[_Exhibit], locate: Callable[[_File], Path], device: str, on_progress: OnProgress
) -> Iterator[Reproduction]:
    by_model = defaultdict(list)
    for exhibit in exhibits:
        for run in exhibit.runs:
            by_model[run.settings.model_sha256].append((exhibit, run))
    for sha256, runs in by_model.items():
        with Analyzer(_model(folder, sha256), device, on_progress) as analyzer:
            for exhibit, run in runs:
                subject = f"exhibit {exhibit.id} ({Path(exhibit.path).name}), run {run.id}"
                try:
                    path = locate(exhibit)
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


def _read(path: Path) -> tuple[list[_Exhibit], list[_Group]]:
    try:
        record = msgspec.convert(json.loads(path.read_bytes()), _Results)
        if record.format_version > data.FORMAT_VERSION:
            raise SeamlightError(f"{path} was written by a newer Seamlight; update Seamlight to rerun it")
        return msgspec.convert(record.exhibits, list[_Exhibit]), msgspec.convert(record.groups or [], list[_Group])
    except ValueError as error:
        raise SeamlightError(f"{path} is not a Seamlight report's results: {error}") from error


def _in_place(exhibit: _File, on_progress: OnProgress) -> Path:
    path = Path(exhibit.path)
    if not is_present(path):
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
    parts = run.parts or [run]
    if [part.part for part in parts] != [part.facts.part for part in again.each_part]:
        return False, "other parts of the file could be read than the report records"
    differences = []
    for then, now in zip(parts, again.each_part, strict=True):
        compared = _differences(then, now)
        if isinstance(compared, str):
            return False, f"in part {then.part}, {compared}" if run.parts else compared
        differences += compared
    if run.story and again.story and (changed := _story_changes(run, run.story, again.story)):
        return False, f"the file's {changed} are not as the report records"
    if run.outcome != again.verdict.outcome:
        return False, f"the outcome was {run.outcome} and is now {again.verdict.outcome}"
    largest = max([abs((run.score or 0) - (again.verdict.score or 0)), *differences])
    detail = f"{wording.count(len(differences), 'score')} compared; largest difference {largest:.4f}"
    return largest <= TOLERANCE, f"{detail}, tolerance {TOLERANCE}"


def _story_changes(run: _Run, then: Story, now: Story) -> str:
    """Who signed the credentials is left out: whether a signer is trusted depends on the machine."""
    same = {
        "MD5 and SHA-1": (then.md5, then.sha1) == (now.md5, now.sha1),
        "tags": then.tags == now.tags,
        "findings": [each for each in run.findings if each.kind in KINDS] == list(findings_in(now)),
    }
    return ", ".join(name for name, agrees in same.items() if not agrees)


def _differences(then: _Part, now: Analysis) -> list[float] | str:
    """Between each recorded score and the new one, or why they cannot be paired."""
    fresh = defaultdict(list)
    for sample in (sample for track in now.tracks for sample in track.scored):
        fresh[sample.frame].append(sample)
    # A score within the tolerance can still tip which extra frames get a closer look.
    common = set(then.examined) & set(now.coverage.examined)
    differences = []
    for old in (s for track in then.tracks for s in track.samples if s.score is not None and s.frame in common):
        twins = [new for new in fresh[old.frame] if _middle(new.box).distance(_middle(old.box)) < 0.2]
        if not twins:
            return f"a face recorded in frame {old.frame} was not scored again"
        if old.texture is not None and abs((twins[0].texture or 0) - old.texture) > _TEXTURE_TOLERANCE:
            return f"the fine texture of a face in frame {old.frame} is not as the report records"
        differences.append(abs((twins[0].score or 0) - (old.score or 0)))
    if len(differences) != sum(len(fresh[frame]) for frame in common) or (then.examined and not common):
        return "faces were scored that the report does not record"
    return differences


def _middle(box: Box) -> Region:
    return Region(box.x + box.width / 2, box.y + box.height / 2, max(box.height, 1))
