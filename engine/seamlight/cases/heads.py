"""Each case's latest audit entry, kept in the user's own folder. A case alone cannot show that its end was cut off.

A case and its copies are known by the hash of their first entry. There is a file for each place that one was seen in.
"""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec
from sqlite_utils import Database

from seamlight.cases import audit
from seamlight.cases.audit import Head
from seamlight.core.storage import home, staged


@dataclass(frozen=True)
class _Seen:
    arrived: Head  # when it was first seen in this place
    latest: Head


class KeptHead:
    """For the case at one path."""

    def __init__(self, case: Path) -> None:
        self._folder, self._place = home() / "heads", _short(os.fsencode(case.resolve()))

    def forget(self, db: Database) -> None:
        """For a new copy in the place of one that was deleted."""
        self._file(db).unlink(missing_ok=True)

    def advance(self, db: Database) -> None:
        """Never from a case that has gone back, or working on it would hide that."""
        head, seen = audit.head(db), _read(self._file(db))
        if (seen and seen.latest == head) or self.problem(db):
            return
        # The change itself is already saved, and the next one tries again.
        with suppress(OSError), staged(self._file(db)) as draft:
            draft.write_bytes(msgspec.json.encode(_Seen(seen.arrived if seen else head, head)))

    def problem(self, db: Database) -> str | None:
        """A case in a new place is held against its copies in other places, and must follow from one of them."""
        own, head = self._file(db), audit.head(db)
        # With its first entry gone, a case is known only by its place.
        pattern = own.name.replace(self._place, "*") if audit.hash_at(db, 1) else f"*-{self._place}.json"
        files = [own] if _read(own) else sorted(self._folder.glob(pattern))
        known = {file: seen for file in files if (seen := _read(file))}
        if not known or any(
            audit.hash_at(db, seen.latest.entries) == seen.latest.hash or (file != own and head == seen.arrived)
            for file, seen in known.items()
        ):
            return None
        entries = min(seen.latest.entries for seen in known.values())
        return (
            f"the audit log has gone back: this account saw it reach entry {entries}, which this file lacks or holds "
            "in another form. It was cut short, rewritten or replaced by an older copy. "
            f"To accept it, delete {' and '.join(map(str, known))}"
        )

    def _file(self, db: Database) -> Path:
        return self._folder / f"{_short(audit.hash_at(db, 1).encode())}-{self._place}.json"


def _short(name: bytes) -> str:
    return hashlib.sha256(name).hexdigest()[:24]


def _read(file: Path) -> _Seen | None:
    with suppress(FileNotFoundError, msgspec.DecodeError):  # a power cut can leave it empty
        return msgspec.json.decode(file.read_bytes(), type=_Seen)
    return None
