"""The files that came with the evidence and are not videos or stills."""

import os
from collections.abc import Iterable
from pathlib import Path

from seamlight.cases import audit
from seamlight.cases.store import Store, stored_path
from seamlight.media.inventory import OtherFile

_LISTED = """
SELECT path, size, kind, max(scan) FROM other_files
WHERE path NOT IN (SELECT path FROM locations UNION SELECT path FROM failures) GROUP BY path ORDER BY path
"""


class OtherFiles:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, files: Iterable[OtherFile]) -> None:
        """One audit entry covers them all, since a disk can hold a million. Those already listed are not repeated."""
        with self._store.transaction() as db:
            rows = {stored_path(path): (size, kind) for path, size, kind in files}
            known = {tuple(row) for row in db.execute("SELECT path, size, kind FROM other_files")}
            if fresh := [row for path, about in rows.items() if (row := (path, *about)) not in known]:
                scan = audit.insert(db, "scans", {"made": audit.now()})
                sql = "INSERT INTO other_files (scan, path, size, kind) VALUES (?, ?, ?, ?)"
                db.conn.executemany(sql, ((scan, *row) for row in fresh))
                audit.log(db, "listed files that are not videos or stills", "scans", scan)

    def all(self) -> list[OtherFile]:
        """As last seen, without those that were later tried by name."""
        with self._store.transaction() as db:
            return [OtherFile(Path(os.fsdecode(path)), size, kind) for path, size, kind, _ in db.execute(_LISTED)]
