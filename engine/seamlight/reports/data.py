"""The report's machine-readable half: results.json and faces.csv."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from seamlight.analysis.results import track_json, verdict_json
from seamlight.reports.dossier import Dossier
from seamlight.reports.text import printable

FORMAT_VERSION = 1
RESULTS, FACES, MODELS = "results.json", "faces.csv", "models"

_COLUMNS = (
    *("exhibit", "file", "sha256", "run", "model", "track", "name", "track_outcome", "excluded_because"),
    *("frame", "time", "x", "y", "width", "height", "score"),
)


def exhibit_json(dossier: Dossier) -> dict[str, Any]:
    exhibit, description = dossier.exhibit, dossier.description
    return {
        **vars(exhibit),
        "path": str(exhibit.path),
        "error": dossier.error or None,
        "facts": msgspec.to_builtins(description and description.facts),
        "credentials": msgspec.to_builtins(description and description.credentials),
        "annotations": msgspec.to_builtins(dossier.annotations),
        "reported_run": dossier.reported[0].summary.id if dossier.reported else None,
        **(verdict_json(dossier.reported[1].verdict) if dossier.reported else {}),
        "runs": [
            {
                "id": run.summary.id,
                "finished": run.summary.finished,
                "settings": msgspec.to_builtins(run.summary.settings),
                **verdict_json(run.analysis.verdict),
                "counts": run.analysis.counts,
                "examined": run.analysis.coverage.examined,
                "tracks": [track_json(track) for track in run.analysis.tracks],
                "corrections": [vars(correction) | {"in_words": words} for correction, words in review.history],
                "after_corrections": verdict_json(review.verdict)
                | {"faces": [{"id": f.track.id, "name": f.name} | verdict_json(f.track.verdict) for f in review.faces]},
            }
            for run, review in dossier.runs
        ],
    }


def face_rows(dossier: Dossier) -> Iterator[list[object]]:
    exhibit = dossier.exhibit
    for run, review in dossier.runs:
        for face in review.faces:
            about = [exhibit.id, exhibit.path.name, exhibit.sha256, run.summary.id, run.summary.settings.model_name]
            about += [face.track.id, face.name, face.track.verdict.outcome, face.excluded_because or ""]
            cells = [_literal(cell) if isinstance(cell, str) else cell for cell in about]
            yield from ([*cells, each.frame, each.time, *each.box, each.score] for each in face.track.scored)


def append_rows(path: Path, rows: Iterator[list[object]]) -> None:
    # The byte-order mark is what makes Excel read the names as UTF-8.
    with path.open("a", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(rows)


def start_faces(path: Path) -> None:
    append_rows(path, iter([list(_COLUMNS)]))


def _literal(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
