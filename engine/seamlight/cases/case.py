"""A case: one SQLite file that remembers everything. Each change is saved and logged as it is made."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

from seamlight.analysis.results import Failure, Verdict
from seamlight.cases import audit, schema
from seamlight.cases.comparisons import Comparisons
from seamlight.cases.copies import Copies
from seamlight.cases.evidence import Evidence
from seamlight.cases.other_files import OtherFiles
from seamlight.cases.records import Annotation, Change, Correction, Exhibit, Run, RunSummary
from seamlight.cases.review import Review, check_new, review
from seamlight.cases.runs import Runs
from seamlight.cases.store import READ_ONLY, SUFFIX, Mode, Store, stored_path
from seamlight.core.progress import OnProgress, ignore
from seamlight.core.storage import home
from seamlight.errors import CaseError

_CORRECTIONS = """
WITH RECURSIVE lineage(run) AS (SELECT ? UNION SELECT extends FROM runs JOIN lineage ON runs.id = lineage.run)
SELECT kind, track, target, text, id, made, coalesce(part, 1) FROM corrections WHERE run IN lineage ORDER BY id
"""
_EARLIER_FAILURE = "SELECT message FROM failures JOIN locations USING (path) WHERE evidence = ? ORDER BY failures.id"


@dataclass(frozen=True)
class Item:
    """One line of the triage list: a file that is waiting, done, or could not be analysed."""

    path: Path
    exhibit: Exhibit | None = None
    verdict: Verdict | None = None
    error: str = ""
    waiting: bool = False
    findings: tuple[str, ...] = ()  # their kinds


def unnamed_case_path() -> Path:
    """Where work is saved until the analyst chooses a name."""
    return home() / "cases" / f"Case {datetime.now():%Y-%m-%d %H.%M} {uuid4().hex[:4]}{SUFFIX}"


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

    def require_writable(self) -> None:
        """For a long job that would otherwise fail only at its end."""
        if self.read_only:
            raise CaseError(f"{self.path}: {READ_ONLY}")

    def items(self) -> list[Item]:
        """In the order that the files were taken in, then the rest."""
        with self._store.transaction() as db:
            others = db.execute("SELECT path FROM failures UNION ALL SELECT path FROM waiting").fetchall()
            moved = {row[0] for row in db.execute("SELECT path FROM locations")}
            paths = [each.path for each in self.evidence.all()]
            paths += [Path(os.fsdecode(name)) for (name,) in others if name not in moved]
            return [self.item(path) for path in dict.fromkeys(paths)]

    def item(self, path: Path) -> Item:
        with self._store.transaction() as db:
            exhibit, name = self.evidence.at(path), stored_path(path)
            run = self.runs.latest(exhibit) if exhibit else None
            verdict = run.verdict if run else None
            if exhibit and run and self._corrections(run):
                verdict = self.review(self.runs.load(exhibit, run)).verdict
            since = "SELECT message FROM failures WHERE path = ? AND after_run >= ? ORDER BY id DESC"
            (error,) = db.execute(since, [name, run.id if run else 0]).fetchone() or ("",)
            if exhibit and not run and not error:  # moving a file that could not be read does not mend it
                (error,) = db.execute(_EARLIER_FAILURE, [exhibit.id]).fetchone() or ("",)
            waiting = db.execute("SELECT 1 FROM waiting WHERE path = ?", [name]).fetchone()
            kinds = tuple({each.kind: None for each in self.runs.findings(exhibit, run)}) if exhibit else ()
        return Item(path, exhibit, verdict, error, bool(waiting), kinds)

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
    ) -> None:
        """With `replaces`, supersedes an earlier bookmark or note; with no text as well, withdraws it."""
        row = {"evidence": exhibit.id, "made": audit.now(), "frame": frame, "time": time, "text": text}
        verb = "added" if replaces is None else "withdrew" if text is None else "edited"
        with self._store.transaction() as db:
            action = f"{verb} a {'note' if frame is None else 'bookmark'}"
            audit.record(db, action, "annotations", row | {"replaces": replaces, "part": part})

    def annotations(self, exhibit: Exhibit) -> list[Annotation]:
        rows = self._store.rows("SELECT * FROM annotations WHERE evidence = ? ORDER BY frame, id", [exhibit.id])
        replaced = {row["replaces"] for row in rows}
        current = (row for row in rows if row["id"] not in replaced and row["text"] is not None)
        return [Annotation(*(row[name] for name in ("id", "made", "frame", "time", "text", "part"))) for row in current]

    def correct(self, run: Run, correction: Correction) -> Review:
        earlier = self._corrections(run.summary)
        check_new(review(run.analysis, earlier), correction)
        review(run.analysis, [*earlier, correction])
        row = vars(correction) | {"id": None, "run": run.summary.id, "made": audit.now()}
        with self._store.transaction() as db:
            audit.record(db, f"corrected a track: {correction.kind}", "corrections", row)
        return self.review(run)

    def review(self, run: Run) -> Review:
        return review(run.analysis, self._corrections(run.summary))

    def log(self, action: str, details: object) -> None:
        with self._store.transaction() as db:
            audit.log(db, action, details=details)

    def audit_log(self) -> list[dict[str, Any]]:
        return self._store.rows("SELECT * FROM audit ORDER BY id")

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

    def _corrections(self, run: RunSummary) -> list[Correction]:
        """A run that extends another keeps its track ids, and so inherits its corrections."""
        with self._store.transaction() as db:
            return [Correction(Change(kind), *rest) for kind, *rest in db.execute(_CORRECTIONS, [run.id])]
