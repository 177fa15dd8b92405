"""The audit log with, beside each entry, what it was about."""

import os
from pathlib import Path
from typing import Any

from sqlite_utils import Database

# For each audited table: a row's id, its exhibit, and what else tells it from the next.
_SUBJECTS = {
    "evidence": "SELECT id, id, sha256 FROM evidence",
    "locations": "SELECT id, evidence, path FROM locations",
    "descriptions": "SELECT id, evidence, NULL FROM descriptions",
    "models": "SELECT id, NULL, json_extract(card, '$.name') FROM models",
    "runs": "SELECT id, evidence, 'run ' || coalesce(part_of, id) FROM runs",
    "failures": "SELECT id, NULL, path FROM failures",
    "annotations": "SELECT id, evidence, text FROM annotations",
    "corrections": "SELECT corrections.id, evidence, 'face ' || track FROM corrections JOIN runs ON run = runs.id",
    "findings": "SELECT id, evidence, text FROM findings",
    "comparisons": "SELECT id, questioned, 'with exhibit ' || reference FROM comparisons",
    "signatures": "SELECT id, NULL, sha256 FROM signatures",
    "tags": "SELECT id, evidence, name FROM tags",
    "exhibit_references": "SELECT id, evidence, text FROM exhibit_references",
}


def described_log(db: Database) -> list[dict[str, Any]]:
    places = db.execute("SELECT evidence, path FROM locations ORDER BY id")
    names = {number: f"Exhibit {number}, {Path(os.fsdecode(path)).name}" for number, path in places}
    about = {
        (table, row): ": ".join(filter(None, (names.get(exhibit), text and os.fsdecode(text))))
        for table, query in _SUBJECTS.items()
        for row, exhibit, text in db.execute(query)
    }
    return [
        entry | {"about": about.get((entry["subject"], entry["subject_id"])) or entry["details"] or ""}
        for entry in db.query("SELECT * FROM audit ORDER BY id")
    ]
