"""A case: one SQLite file that remembers everything. Each change is saved and logged as it is made."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

import msgspec

from seamlight.analysis.results import Failure
from seamlight.cases import audit, schema
from seamlight.cases.comparisons import Comparisons
from seamlight.cases.copies import Copies
from seamlight.cases.described_log import described_log
from seamlight.cases.evidence import Evidence, to_json
from seamlight.cases.items import Item, ListedFace, exhibit_items, stray_items
from seamlight.cases.other_files import OtherFiles
from seamlight.cases.records import Annotation, Change, Correction, Drawing, Exhibit, Run, RunSummary
from seamlight.cases.review import Review, check_new, review
from seamlight.cases.runs import Runs
from seamlight.cases.store import READ_ONLY, SUFFIX, Mode, Store, stored_path
from seamlight.cases.tags import Tags
from seamlight.core.progress import OnProgress, ignore
from seamlight.core.storage import home
from seamlight.errors import CaseError

_CORRECTIONS = """
WITH RECURSIVE lineage(run) AS (SELECT ? UNION SELECT extends FROM runs JOIN lineage ON runs.id = lineage.run)
SELECT kind, track, target, text, id, made, coalesce(part, 1) FROM corrections WHERE run IN lineage ORDER BY id
"""
_DEMONSTRATIONS = "demonstrations"
_CORRECTED = "SELECT DISTINCT evidence FROM corrections JOIN runs ON run = runs.id WHERE evidence BETWEEN ? AND ?"


def unnamed_case_path(demonstration: bool = False) -> Path:
    """Where work is saved until the analyst chooses a name."""
    folder, name = (_DEMONSTRATIONS, "Demonstration") if demonstration else ("cases", "Case")
    return home() / folder / f"{name} {datetime.now():%Y-%m-%d %H.%M} {uuid4().hex[:4]}{SUFFIX}"


class Case:
    """Unless it is opened to "read", other writers are shut out until `close`. Only "create" makes a new file.

    A file that cannot be written to is opened to read, whatever the mode.
    """

    def __init__(self, path: Path | str, mode: Mode = "create") -> None:
        self._store = Store(Path(path), mode)
        self.path, self.read_only = self._store.path, self._store.read_only
        self.evidence = Evidence(self._store)
        self.runs = Runs(self._store)
        self.comparisons = Comparisons(self._store, self.evidence)
        self.copies = Copies(self._store, self.evidence)
        self.other_files = OtherFiles(self._store)
        self.tags = Tags(self._store)

    @property
    def is_demonstration(self) -> bool:
        return self.path.parent == (home() / _DEMONSTRATIONS).absolute()

    def require_writable(self) -> None:
        """For a long job that would otherwise fail only at its end."""
        if self.read_only:
            raise CaseError(f"{self.path}: {READ_ONLY}")

    def items(self) -> list[Item]:
        """In the order that the files were taken in, then the rest."""
        with self._store.transaction() as db:
            return [*self._items(self.evidence.all()), *stray_items(db)]

    def item(self, path: Path) -> Item:
        with self._store.transaction() as db:
            exhibit = self.evidence.at(path)
            found = self._items([exhibit]) if exhibit else stray_items(db, stored_path(path))
        return replace(found[0], path=path) if found else Item(path)

    def set_waiting(self, paths: Iterable[Path], waiting: bool) -> None:
        """The window's queue. It is a to-do list, not a finding, so it is not in the audit log."""
        sql = "INSERT OR IGNORE INTO waiting (path) VALUES (?)" if waiting else "DELETE FROM waiting WHERE path = ?"
        with self._store.transaction() as db:
            db.conn.executemany(sql, ((stored_path(path),) for path in paths))

    def add_failure(self, failure: Failure) -> None:
        with self._store.transaction() as db:
            (last_run,) = db.execute("SELECT coalesce(max(id), 0) FROM runs").fetchone()
            row = {"path": stored_path(failure.path), "message": failure.message, "after_run": last_run}
            audit.record(db, "could not analyse a file", "failures", row)

    def annotate(
        self,
        exhibit: Exhibit,
        text: str | None,
        frame: int | None = None,
        time: float | None = None,
        replaces: int | None = None,
        part: int | None = None,
        drawings: Sequence[Drawing] | None = None,
    ) -> None:
        """With `replaces`, supersedes an earlier bookmark or note; with no text as well, withdraws it.

        An edit that gives no `drawings` keeps those that the bookmark had.
        """
        if drawings is None and replaces is not None and text is not None:
            drawings = next((each.drawings for each in self.annotations(exhibit) if each.id == replaces), ())
        row = {"evidence": exhibit.id, "made": audit.now(), "frame": frame, "time": time, "text": text}
        verb = "added" if replaces is None else "withdrew" if text is None else "edited"
        row |= {"replaces": replaces, "part": part, "drawings": to_json(drawings) if drawings else None}
        with self._store.transaction() as db:
            audit.record(db, f"{verb} a {'note' if frame is None else 'bookmark'}", "annotations", row)

    def bookmark(self, exhibit: Exhibit, frame: int, time: float, text: str, part: int | None = None) -> None:
        """A frame has one bookmark, so this edits any that is there."""
        with self._store.transaction():
            old = self._bookmark_at(exhibit, frame, part)
            if not old or old.text != text:
                self.annotate(exhibit, text, frame, time, old.id if old else None, part)

    def draw(self, exhibit: Exhibit, frame: int, time: float, drawing: Drawing | None, part: int | None = None) -> None:
        """Adds to the frame's bookmark, which is made if need be. None takes its drawings off."""
        with self._store.transaction():
            old = self._bookmark_at(exhibit, frame, part)
            drawings = (*(old.drawings if old else ()), drawing) if drawing else ()
            if drawing or (old and old.drawings):
                self.annotate(exhibit, old.text if old else "", frame, time, old.id if old else None, part, drawings)

    def annotations(self, exhibit: Exhibit) -> list[Annotation]:
        rows = self._store.rows("SELECT * FROM annotations WHERE evidence = ? ORDER BY frame, id", [exhibit.id])
        replaced = {row["replaces"] for row in rows}
        current = (row for row in rows if row["id"] not in replaced and row["text"] is not None)
        return [msgspec.convert(row | {"drawings": json.loads(row["drawings"] or "[]")}, Annotation) for row in current]

    def correct(self, run: Run, correction: Correction) -> Review:
        earlier = self.corrections(run.summary)
        check_new(review(run.analysis, earlier), correction)
        review(run.analysis, [*earlier, correction])
        row = vars(correction) | {"id": None, "run": run.summary.id, "made": audit.now()}
        with self._store.transaction() as db:
            audit.record(db, f"corrected a track: {correction.kind}", "corrections", row)
        return self.review(run)

    def corrections(self, run: RunSummary) -> list[Correction]:
        """A run that extends another keeps its track ids, and so inherits its corrections."""
        with self._store.transaction() as db:
            return [Correction(Change(kind), *rest) for kind, *rest in db.execute(_CORRECTIONS, [run.id])]

    def review(self, run: Run) -> Review:
        return review(run.analysis, self.corrections(run.summary))

    def log(self, action: str, details: object) -> None:
        with self._store.transaction() as db:
            audit.log(db, action, details=details)

    def audit_log(self) -> list[dict[str, Any]]:
        return self._store.rows("SELECT * FROM audit ORDER BY id")

    def described_log(self) -> list[dict[str, Any]]:
        """Each entry also has `about`, in words."""
        with self._store.transaction() as db:
            return described_log(db)

    def head(self) -> audit.Head:
        with self._store.transaction() as db:
            return audit.head(db)

    def record_problems(self) -> list[str]:
        with self._store.transaction() as db:
            found = list(audit.problems(db))
            if dropped := schema.missing_triggers(db):
                found.append(
                    f"the triggers that keep the case append-only were dropped or changed: {', '.join(dropped)}"
                )
            if gone_back := self._store.kept_head.problem(db):
                found.append(gone_back)
            if not found:
                self._store.kept_head.advance(db)
            return found

    def verify(self, on_progress: OnProgress = ignore) -> list[str]:
        """Whatever is wrong with the audit log, the records that it covers, or the evidence."""
        return [*self.record_problems(), *self.evidence.astray(on_progress).values()]

    def copy_to(self, destination: Path) -> None:
        self._store.copy_to(destination)

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _bookmark_at(self, exhibit: Exhibit, frame: int, part: int | None) -> Annotation | None:
        return next((each for each in self.annotations(exhibit) if each.frame == frame and each.is_in(part or 1)), None)

    def _items(self, exhibits: Sequence[Exhibit]) -> list[Item]:
        if not exhibits:
            return []
        span = exhibits[0].id, exhibits[-1].id
        with self._store.transaction() as db:
            corrected = {number for (number,) in db.execute(_CORRECTED, span)}
            items = exhibit_items(db, exhibits, self.tags.between(*span))
            return [self._corrected(item) if item.exhibit and item.exhibit.id in corrected else item for item in items]

    def _corrected(self, item: Item) -> Item:
        assert item.exhibit
        reviewed = self.review(self.runs.load(item.exhibit, self.runs.of(item.exhibit)[-1]))
        faces = (
            ListedFace(part.analysis.facts.part, face.track.id, face.name, face.track.verdict)
            for part in reviewed.each_part
            for face in part.faces
        )
        return replace(item, verdict=reviewed.verdict, faces=tuple(faces))
