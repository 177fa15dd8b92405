"""The report's machine-readable half: results.json and faces.csv."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from seamlight.analysis.results import track_json, verdict_json
from seamlight.cases.comparisons import KeptComparison
from seamlight.cases.records import Run
from seamlight.cases.review import Review, ReviewedFace
from seamlight.media.inventory import OtherFile
from seamlight.reports.dossier import Dossier
from seamlight.reports.spreadsheet import append_rows

FORMAT_VERSION = 2
RESULTS, FACES, OTHER_FILES, MODELS = "results.json", "faces.csv", "other-files.csv", "models"

_COLUMNS = (
    *("exhibit", "file", "sha256", "run", "model", "track", "name", "track_outcome", "excluded_because"),
    *("frame", "time", "x", "y", "width", "height", "score"),
    *("part", "covers_from", "covers_to", "face_height", "heads"),
)


def exhibit_json(dossier: Dossier) -> dict[str, Any]:
    exhibit, description = dossier.exhibit, dossier.description
    return {
        **vars(exhibit),
        "path": str(exhibit.path),
        "times": msgspec.to_builtins(exhibit.times),
        "original_path": str(dossier.locations[0]),
        "locations": [str(path) for path in dossier.locations],
        "error": dossier.error or None,
        "facts": msgspec.to_builtins(description and description.facts),
        "credentials": msgspec.to_builtins(description and description.credentials),
        "annotations": msgspec.to_builtins(dossier.annotations),
        **dossier.labels._asdict(),
        "tag_history": [entry._asdict() for entry in dossier.label_history],
        "reported_run": dossier.reported[0].summary.id if dossier.reported else None,
        **(verdict_json(dossier.reported[1].verdict) if dossier.reported else {}),
        "comparisons": [_comparison_json(kept) for kept in dossier.comparisons],
        "runs": [_run_json(run, review) for run, review in dossier.runs],
    }


def _comparison_json(kept: KeptComparison) -> dict[str, Any]:
    other = kept.reference
    reference = {"id": other.id, "path": str(other.path), "sha256": other.sha256, "size": other.size}
    return {"id": kept.id, "made": kept.made, "reference": reference, "result": kept.result.as_json()}


def _run_json(run: Run, review: Review) -> dict[str, Any]:
    analysis = run.analysis
    return {
        "id": run.summary.id,
        "finished": run.summary.finished,
        "settings": msgspec.to_builtins(run.summary.settings),
        **_part_json(review.part(analysis.facts.part) or review),
        **verdict_json(analysis.verdict),
        "findings": msgspec.to_builtins(analysis.findings),
        "story": msgspec.to_builtins(analysis.story),
        "parts": [_part_json(part) for part in review.parts],
        "unread_parts": msgspec.to_builtins(analysis.unread),
        "corrections": [vars(correction) | {"in_words": words} for correction, words in review.history],
        "after_corrections": _corrected_json(review),
    }


def _part_json(review: Review) -> dict[str, Any]:
    part = review.analysis
    return {
        "part": part.facts.part,
        "facts": msgspec.to_builtins(part.facts),
        **verdict_json(part.verdict),
        "counts": part.counts,
        "examined": part.coverage.examined,
        "unreadable": part.coverage.unreadable,
        "tracks": [track_json(track) for track in part.tracks],
        "after_corrections": _corrected_json(review),
    }


def _corrected_json(review: Review) -> dict[str, Any]:
    faces = [_face_json(face) for face in review.faces]
    return verdict_json(review.verdict) | {"part": review.analysis.facts.part, "faces": faces}


def _face_json(face: ReviewedFace) -> dict[str, Any]:
    track = face.track
    extent = {"stretches": [each._asdict() for each in track.stretches], "frames": [s.frame for s in track.samples]}
    named = {"id": track.id, "name": face.name, "joined": [each.id for each in face.joined]}
    return named | verdict_json(track.verdict) | extent


def face_rows(dossier: Dossier) -> Iterator[list[object]]:
    exhibit = dossier.exhibit
    for run, review in dossier.runs:
        for part, face in ((one.analysis.facts.part, face) for one in review.each_part for face in one.faces):
            about = [exhibit.id, exhibit.path.name, exhibit.sha256, run.summary.id, run.summary.settings.model_name]
            for track in face.joined or [face.track]:
                cells = [*about, track.id, face.name, track.verdict.outcome, face.excluded_because or ""]
                for each in track.scored:
                    measured = each.frame, each.time, *each.box, each.score, part, each.start, each.end
                    yield [*cells, *measured, each.region.side, json.dumps(each.heads) if each.heads else ""]


def write_other_files(path: Path, files: Iterable[OtherFile]) -> None:
    append_rows(path, [["path", "size", "kind"], *([str(f.path), f.size, f.kind] for f in files)])


def start_faces(path: Path) -> None:
    append_rows(path, [list(_COLUMNS)])
