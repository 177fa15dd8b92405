"""The signatures that a case holds, and the groups of copies that follow from them."""

from collections.abc import Collection
from contextlib import closing

import msgspec

from seamlight.analysis.results import Failure
from seamlight.cases import audit
from seamlight.cases.evidence import Evidence, check_unchanged, to_json
from seamlight.cases.records import Exhibit
from seamlight.cases.store import Store
from seamlight.comparison.grouping import take_signature
from seamlight.comparison.groups import Group, Member, Signature, find_groups
from seamlight.core.progress import OnProgress, Progress, ignore, reported_as
from seamlight.errors import SeamlightError
from seamlight.runtime.worker import Worker


class Copies:
    def __init__(self, store: Store, evidence: Evidence) -> None:
        self._store, self._evidence = store, evidence
        self._unsaved: dict[str, Signature] = {}  # of a case that cannot be written to

    def sign(self, exhibit: Exhibit, worker: Worker) -> None:
        """Once for each content. The caller has just checked the file against its hash."""
        known = "SELECT 1 FROM signatures WHERE sha256 = ?"
        if self._store.rows(known, [exhibit.sha256]):
            return
        signature = worker.call(take_signature, exhibit.path)
        with self._store.transaction() as db:
            if self._store.read_only:
                self._unsaved[exhibit.sha256] = signature
            elif not db.execute(known, [exhibit.sha256]).fetchone():
                row = {"sha256": exhibit.sha256, "signature": to_json(signature)}
                audit.record(db, "took a perceptual signature", "signatures", row)

    def sign_the_rest(self, exhibits: Collection[int] | None = None, on_progress: OnProgress = ignore) -> list[Failure]:
        """For exhibits that an earlier release took in. Gives those that cannot be signed."""
        unsigned, failures = [each for each in self._members(exhibits) if not each.signature], []
        with closing(Worker()) as worker:
            for done, member in enumerate(unsigned):
                exhibit = self._evidence.get(member.exhibit or 0)
                try:
                    check_unchanged(
                        exhibit, reported_as(Progress("Taking signatures", done, len(unsigned)), on_progress)
                    )
                    self.sign(exhibit, worker)
                except SeamlightError as error:
                    if error.stops_batch:
                        raise
                    failures.append(Failure(exhibit.path, str(error).removeprefix(f"{exhibit.path}: ")))
        return failures

    def groups(self, exhibits: Collection[int] | None = None) -> list[Group]:
        """Among these exhibits, or all. No file is opened."""
        return find_groups(self._members(exhibits))

    def _members(self, exhibits: Collection[int] | None) -> list[Member]:
        with self._store.transaction() as db:
            rows = db.execute("SELECT sha256, signature FROM signatures")
            signatures = {sha256: msgspec.json.decode(text, type=Signature) for sha256, text in rows} | self._unsaved
            chosen = (each for each in self._evidence.all() if exhibits is None or each.id in exhibits)
            return [Member(each.path, each.sha256, each.size, signatures.get(each.sha256), each.id) for each in chosen]
