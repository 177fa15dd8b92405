"""The SQLite file beneath a case: opening it, one writer at a time, and all-or-nothing changes."""

import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout
from sqlite_utils import Database

from seamlight.cases import schema
from seamlight.core.storage import staged
from seamlight.errors import CaseError

SUFFIX = ".seamlight"

Mode = Literal["read", "write", "create"]

_CAUSES = {
    "SQLITE_FULL": "the disk is full. Everything saved so far is safe: free some space and carry on",
    "SQLITE_IOERR": "the disk failed or is full. Everything saved so far is safe",
    "SQLITE_BUSY": "another program is writing to it",
    "SQLITE_READONLY": "it is read-only",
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
        writable = mode != "read"
        self.path = path.absolute()
        self._lock = threading.RLock()
        self._db_in_use = False
        with self._explained(), ExitStack() as opened:
            if mode == "create" and not self.path.exists():
                self.path.parent.mkdir(parents=True, exist_ok=True)
                self.path.touch(mode=0o600)
            self.path.stat()
            if writable:
                opened.enter_context(_sole_writer(self.path))
            # Even a reader opens for writing where it may: it must be able to roll back what a killed writer left.
            connection = sqlite3.connect(f"{self.path.as_uri()}?mode=rw", 30, check_same_thread=False, uri=True)
            opened.callback(connection.close)
            self._db = Database(connection, execute_plugins=False)
            self._check_format(mode)
            if writable:
                self._db.execute("PRAGMA foreign_keys = ON")
                schema.migrate(self._db)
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
                with self._explained(), self._db.atomic():
                    yield self._db
            finally:
                self._db_in_use = False

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[dict[str, Any]]:
        with self.transaction() as db:
            return list(db.query(sql, parameters))

    def copy_to(self, destination: Path) -> None:
        if destination.exists():
            raise CaseError(f"{destination} already exists; choose another name")
        with self._lock, self._explained(), staged(destination) as draft:
            draft.touch(mode=0o600)
            self._db.execute("VACUUM INTO ?", [str(draft)])

    def close(self) -> None:
        with self._lock:
            self._opened.close()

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
        except (ValueError, LookupError, TypeError) as error:  # a stored value that is not what was stored
            raise CaseError(f"{self.path}: the case file is damaged ({error})") from error
