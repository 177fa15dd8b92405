"""Each case's latest audit entry, kept in the user's own folder. A case alone cannot show that its end was cut off."""

import hashlib
import os
from collections.abc import Iterator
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
    first: str  # the hash of entry 1, which a case shares with its copies
    arrived: Head  # when it was first seen in this place
    latest: Head


class KeptHead:
    """For the case at one path."""

    def __init__(self, case: Path) -> None:
        self._file = home() / "heads" / f"{hashlib.sha256(os.fsencode(case.resolve())).hexdigest()}.json"

    def forget(self) -> None:
        """For a new case in the place of one that was deleted."""
        self._file.unlink(missing_ok=True)

    def advance(self, db: Database) -> None:
        """Never from a case that has gone back, or working on it would hide that."""
        head, seen = audit.head(db), _read(self._file)
        if (seen and seen.latest == head) or self.problem(db):
            return
        # The change itself is already saved, and the next one tries again.
        with suppress(OSError), staged(self._file) as draft:
            draft.write_bytes(msgspec.json.encode(_Seen(audit.hash_at(db, 1), seen.arrived if seen else head, head)))

    def problem(self, db: Database) -> str | None:
        """A case in a new place is held against its copies in other places, and must follow from one of them."""
        own, head = _read(self._file), audit.head(db)
        known = [(self._file, own)] if own else list(self._copies(audit.hash_at(db, 1)))
        if not known or any(
            audit.hash_at(db, seen.latest.entries) == seen.latest.hash or (not own and head == seen.arrived)
            for _, seen in known
        ):
            return None
        entries = min(seen.latest.entries for _, seen in known)
        files = " and ".join(str(file) for file, _ in known)
        return (
            f"the audit log has gone back: this account saw it reach entry {entries}, which this file lacks or holds "
            f"in another form. It was cut short, rewritten or replaced by an older copy. To accept it, delete {files}"
        )

    def _copies(self, first: str) -> Iterator[tuple[Path, _Seen]]:
        for file in sorted(self._file.parent.glob("*.json")):
            if (seen := _read(file)) and seen.first == first:
                yield file, seen


def _read(file: Path) -> _Seen | None:
    with suppress(FileNotFoundError, NotADirectoryError, msgspec.DecodeError):  # a power cut can leave it empty
        return msgspec.json.decode(file.read_bytes(), type=_Seen)
    return None
