"""Passing on part of a case without a report: its triage table, or copies of its files."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from seamlight.cases.case import Case
from seamlight.cases.evidence import CHANGED
from seamlight.cases.records import Exhibit
from seamlight.core.progress import OnProgress, Progress, ignore
from seamlight.core.storage import require_empty_folder, require_new_file, sha256_of, staged
from seamlight.errors import EvidenceError
from seamlight.media.files import content_of, named
from seamlight.reports import checksums, spreadsheet, triage
from seamlight.reports.text import printable

_LONGEST_NAME = 200  # bytes; file systems allow 255
_NOT_IN_A_NAME = str.maketrans(dict.fromkeys('\\/:*?"<>|\n', "_"))


def export_table(case: Case, rows: Sequence[triage.Row], destination: Path) -> None:
    require_new_file(destination)
    case.require_writable()
    with staged(destination) as draft:
        spreadsheet.append_rows(draft, triage.cells(rows))
        case.log("exported the triage table", {"path": str(destination), "rows": len(rows), "sha256": sha256_of(draft)})


def export_files(case: Case, exhibits: Sequence[Exhibit], folder: Path, on_progress: OnProgress = ignore) -> None:
    """Exact copies, each named with its exhibit number and checked against its hash, and their SHA256SUMS."""
    require_empty_folder(folder)
    case.require_writable()
    with staged(folder) as draft:
        draft.mkdir(0o700)
        for done, exhibit in enumerate(exhibits):
            on_progress(Progress("Copying exhibits", done, len(exhibits)))
            copy = draft / f"{exhibit.id} {_portable(exhibit.path.name)}"
            with named(exhibit.path), content_of(exhibit.path).open("rb") as source, copy.open("wb") as target:
                shutil.copyfileobj(source, target)
            if sha256_of(copy) != exhibit.sha256:
                raise EvidenceError(f"{exhibit.path}: {CHANGED}")
        checksums.write(draft)
        about = {"folder": str(folder), "exhibits": [exhibit.id for exhibit in exhibits]}
        case.log("exported copies of exhibits", about | {"sha256sums": sha256_of(draft / checksums.NAME)})


def _portable(name: str) -> str:
    return printable(name).translate(_NOT_IN_A_NAME).encode()[-_LONGEST_NAME:].decode(errors="ignore")
