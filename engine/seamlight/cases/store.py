"""The SQLite file beneath a case: opening it, one writer at a time, and all-or-nothing changes."""

import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Literal
from uuid import uuid4

from filelock import FileLock, Timeout
from sqlite_utils import Database

from seamlight.cases import audit, schema
from seamlight.cases.heads import KeptHead
from seamlight.core.storage import require_new_file, staged
from seamlight.errors import CaseError

SUFFIX = ".seamlight"

Mode = Literal["read", "write", "create"]

READ_ONLY = (
    "it is read-only, and every change or export must be entered in its audit log. "
    "Make a copy that you can write to (in the window: File → Save case as) and work on that"
)
_CAUSES = {
    "SQLITE_FULL": "the disk is full. Everything saved so far is safe: free some space and carry on",
    "SQLITE_IOERR": "the disk failed or is full. Everything saved so far is safe",
    "SQLITE_BUSY": "another program is writing to it",
    "SQLITE_READONLY": READ_ONLY,
    "SQLITE_CANTOPEN": "it cannot be opened, or its folder cannot be written to",
    "SQLITE_NOTADB": "not a Seamlight case file",
}


def is_case_file(path: Path) -> bool:
    if not path.is_file() or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


def stored_path(path: Path) -> str | bytes:
    """Text, unless the name is not valid Unicode. `os.fsdecode` reads either back."""
    text = os.path.abspath(path)  # noqa: PTH100  (resolving links would rename the analyst's files)
    return text if text == text.encode(errors="replace").decode() else os.fsencode(text)


def _may_write(path: Path) -> bool:
    """SQLite keeps its journal beside the file. An administrator could ignore the permissions, but must not."""
    return all(os.access(each, os.W_OK) and each.stat().st_mode & 0o222 for each in (path, path.resolve().parent))


@contextmanager
def _sole_writer(path: Path) -> Iterator[None]:
    lock = Path(f"{path.resolve()}.lock")
    with FileLock(lock, 0, mode=0o600, thread_local=False):
        try:
            yield
        finally:
            # Nobody ever waits on it, and SQLite would still keep two writers' changes apart.
            with suppress(OSError):
                lock.unlink()


class Store:
    """Safe to share between threads."""

    def __init__(self, path: Path, mode: Mode) -> None:
        self.path = path.absolute()
        self.kept_head = KeptHead(self.path)
        self._lock = threading.RLock()
        self._db_in_use = False
        with ExitStack() as opened, self._explained():
            if mode == "create" and not self.path.exists():
                self.path.parent.mkdir(parents=True, exist_ok=True)
                self.path.touch(mode=0o600)
            self.path.stat()
            self.read_only = mode == "read" or not _may_write(self.path)
            if not self.read_only:
                opened.enter_context(_sole_writer(self.path))
            # Even a reader opens for writing where it may: it must be able to roll back what a killed writer left.
            connection = sqlite3.connect(f"{self.path.as_uri()}?mode=rw", timeout=30, check_same_thread=False, uri=True)
            opened.callback(connection.close)
            self._db = Database(connection, execute_plugins=False)
            self._check_format(mode)
            if (version := schema.version_of(self._db)) < schema.FORMAT_VERSION:
                self._upgrade(version, opened)
            self._db.execute(f"PRAGMA {'query_only' if self.read_only else 'foreign_keys'} = ON")
            if mode != "read":
                self.kept_head.advance(self._db)
            self._opened = opened.pop_all()

    @contextmanager
    def transaction(self) -> Iterator[Database]:
        """Reads see one state of the file, and writes land whole or not at all."""
        with self._lock:
            if self._db_in_use:  # part of a larger transaction, which commits or rolls back for both
                yield self._db
                return
            self._db_in_use = True
            try:
                with self._explained():
                    changes = self._db.conn.total_changes
                    with self._db.atomic():
                        yield self._db
                    if self._db.conn.total_changes != changes:
                        self.kept_head.advance(self._db)
            finally:
                self._db_in_use = False

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[dict[str, Any]]:
        with self.transaction() as db:
            return list(db.query(sql, parameters))

    def copy_to(self, destination: Path) -> None:
        require_new_file(destination)
        with self._lock, self._explained(), staged(destination) as draft:
            draft.touch(mode=0o600)
            with closing(sqlite3.connect(draft)) as copy:
                self._db.conn.backup(copy)
            KeptHead(destination).forget(self._db)

    def close(self) -> None:
        with self._lock:
            self._opened.close()

    def _upgrade(self, version: int, opened: ExitStack) -> None:
        """A reader upgrades a copy in memory, and leaves the file as it is."""
        if self.read_only:
            copy = opened.enter_context(closing(sqlite3.connect(":memory:", check_same_thread=False)))
            self._db.conn.backup(copy)
            self._db = Database(copy, execute_plugins=False)
            schema.migrate(self._db)
            return
        with self._db.atomic():
            schema.migrate(self._db)
            if version:
                audit.log(self._db, "upgraded the case", details={"from": version, "to": schema.FORMAT_VERSION})
            else:
                # This sets the first entry apart from that of any other case, even one made in the same second.
                audit.log(self._db, "made the case", details={"id": uuid4().hex})

    def _is_damaged(self) -> bool:
        try:
            return any(audit.problems(self._db))
        except sqlite3.Error, UnicodeDecodeError:
            return True

    def _check_format(self, mode: Mode) -> None:
        ours = self._db.execute("PRAGMA application_id").fetchone()[0] == schema.APPLICATION_ID
        if not ours and (self._db.table_names() or mode != "create"):
            raise CaseError(f"{self.path}: {_CAUSES['SQLITE_NOTADB']}")
        if schema.version_of(self._db) > schema.FORMAT_VERSION:
            raise CaseError(f"{self.path}: this case was saved by a newer Seamlight; update Seamlight to open it")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Timeout as error:
            raise CaseError(f"{self.path} is open in another Seamlight window or command; close that first") from error
        except OSError as error:
            raise CaseError(f"{self.path}: {error.strerror}") from error
        except sqlite3.Error as error:
            code = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
            raise CaseError(f"{self.path}: {_CAUSES.get(code, f'the case file is damaged ({error})')}") from error
        except (ValueError, LookupError, TypeError) as error:
            # A stored value that is not what was stored raises these, but so does a defect in this program.
            if hasattr(self, "_db") and self._is_damaged():
                raise CaseError(f"{self.path}: the case file is damaged ({error})") from error
            raise
