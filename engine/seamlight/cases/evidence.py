"""A case's exhibits: taking them in, finding them again, and proving that they have not changed."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from seamlight.cases import audit
from seamlight.cases.records import Description, Exhibit
from seamlight.cases.store import Store, stored_path
from seamlight.core.progress import OnProgress, Progress, ignore, reported_as
from seamlight.errors import EvidenceError, MediaError
from seamlight.media.credentials import Credentials, as_now_understood
from seamlight.media.facts import FileTimes, MediaFacts
from seamlight.media.files import file_times, files_by_content, fingerprint_of, hash_evidence, is_present

CHANGED = "the file has changed since it was taken into the case: its SHA-256 differs"

_EXHIBITS = """
SELECT evidence.*, path FROM evidence JOIN locations ON locations.evidence = evidence.id
WHERE locations.id = (SELECT max(id) FROM locations AS later WHERE later.evidence = evidence.id)
"""


class Evidence:
    def __init__(self, store: Store) -> None:
        self._store = store

    def all(self) -> list[Exhibit]:
        return self._where("1")

    def get(self, exhibit_id: int) -> Exhibit:
        for exhibit in self._where("evidence.id = ?", exhibit_id):
            return exhibit
        raise EvidenceError(f"the case has no exhibit {exhibit_id}")

    def astray(self, on_progress: OnProgress = ignore) -> dict[Exhibit, str]:
        """The exhibits that are missing or have changed, each with what is wrong."""
        exhibits, found = self.all(), {}
        for done, exhibit in enumerate(exhibits):
            try:
                check_unchanged(
                    exhibit, reported_as(Progress("Checking the evidence", done, len(exhibits)), on_progress)
                )
            except EvidenceError as error:
                found[exhibit] = str(error)
        return found

    def at(self, path: Path) -> Exhibit | None:
        return next(iter(self._where("path = ?", stored_path(path))), None)

    def identical_to(self, exhibit: Exhibit) -> list[Exhibit]:
        return self._where("sha256 = ? AND evidence.id != ?", exhibit.sha256, exhibit.id)

    def locations(self, exhibit: Exhibit) -> list[Path]:
        """Where it was taken in from, and then each place that it was relinked to."""
        with self._store.transaction() as db:
            rows = db.execute("SELECT path FROM locations WHERE evidence = ? ORDER BY id", [exhibit.id])
            return [Path(os.fsdecode(path)) for (path,) in rows]

    def take_in(self, path: Path, on_progress: OnProgress = ignore) -> Exhibit:
        """The exhibit for this file: the one already there, one that has moved here, or a new one."""
        sha256, size = hash_evidence(path, on_progress), fingerprint_of(path)[1]
        with self._store.transaction() as db:
            if known := self.at(path):
                if known.sha256 != sha256:
                    raise EvidenceError(CHANGED)
                return known
            if moved := next((each for each in self._where("sha256 = ?", sha256) if not is_present(each.path)), None):
                return self._locate(moved, path, "relinked an exhibit")
            row = {"sha256": sha256, "size": size, "taken_in": audit.now(), "times": to_json(file_times(path))}
            exhibit = Exhibit(audit.record(db, "took in an exhibit", "evidence", row), path, sha256, size, "")
            return self.get(self._locate(exhibit, path, "located an exhibit").id)

    def relink(self, exhibits: Iterable[Exhibit], place: Path, on_progress: OnProgress = ignore) -> list[Exhibit]:
        """Looks at or below `place` for these exhibits' content, under any name. Gives those that were found."""
        wanted, found = list(exhibits), []
        for path, sha256 in files_by_content(place, {each.sha256: each.size for each in wanted}, on_progress):
            if not self.at(path) and (match := next((each for each in wanted if each.sha256 == sha256), None)):
                wanted.remove(match)
                found.append(self._locate(match, path, "relinked an exhibit"))
        return found

    def describe(self, exhibit: Exhibit, description: Description) -> None:
        row = {
            "evidence": exhibit.id,
            "facts": to_json(description.facts),
            "credentials": to_json(description.credentials),
            "thumbnail": description.thumbnail,
        }
        with self._store.transaction() as db:
            if not self.description(exhibit):
                audit.record(db, "described an exhibit", "descriptions", row)

    def description(self, exhibit: Exhibit) -> Description | None:
        with self._store.transaction() as db:
            for row in db.query("SELECT * FROM descriptions WHERE evidence = ?", [exhibit.id]):
                facts = msgspec.json.decode(row["facts"], type=MediaFacts)
                credentials = as_now_understood(msgspec.json.decode(row["credentials"], type=Credentials))
                return Description(facts, credentials, row["thumbnail"])
        return None

    def _locate(self, exhibit: Exhibit, path: Path, action: str) -> Exhibit:
        with self._store.transaction() as db:
            audit.record(db, action, "locations", {"evidence": exhibit.id, "path": stored_path(path)})
        return replace(exhibit, path=Path(os.fsdecode(stored_path(path))))

    def _where(self, condition: str, *values: object) -> list[Exhibit]:
        with self._store.transaction() as db:
            rows = db.query(f"{_EXHIBITS} AND {condition} ORDER BY evidence.id", values)
            return list(map(_exhibit, rows))


def _exhibit(row: dict[str, Any]) -> Exhibit:
    times = msgspec.json.decode(row["times"], type=FileTimes) if row["times"] else None
    return Exhibit(row["id"], Path(os.fsdecode(row["path"])), row["sha256"], row["size"], row["taken_in"], times)


def check_unchanged(exhibit: Exhibit, on_progress: OnProgress = ignore) -> None:
    """Unlike most errors about a file, this one names it: it is raised where many are checked at once."""
    if not is_present(exhibit.path):
        raise EvidenceError(f"{exhibit.path}: the file is missing; relink it to where it is now")
    try:
        unchanged = hash_evidence(exhibit.path, on_progress) == exhibit.sha256
    except MediaError as error:
        raise EvidenceError(f"{exhibit.path}: {error}") from error
    if not unchanged:
        raise EvidenceError(f"{exhibit.path}: {CHANGED}")


def to_json(value: Any) -> str:
    return msgspec.json.encode(value).decode()
