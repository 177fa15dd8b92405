"""The audit log. Each entry holds a digest of the record that it made, and the hash of the entry before it."""

import getpass
import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from operator import itemgetter
from typing import Any

from sqlite_utils import Database

from seamlight.cases.schema import AUDITED, DETAILS, missing_columns


@dataclass(frozen=True)
class Head:
    """The newest entry. Kept anywhere outside the case, it pins everything up to that point."""

    entries: int
    hash: str


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


def insert(db: Database, table: str, row: Mapping[str, Any]) -> int:
    """`table` and the keys come from code. Values are always bound."""
    cursor = db.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", [*row.values()])
    return int(cursor.lastrowid or 0)


def record(db: Database, action: str, table: str, row: Mapping[str, Any]) -> int:
    """Inserts a row and logs it."""
    row_id = insert(db, table, row)
    log(db, action, table, row_id)
    return row_id


def log(db: Database, action: str, table: str | None = None, row_id: int | None = None, details: object = None) -> None:
    previous = head(db)
    entry = {
        "id": previous.entries + 1,
        "time": now(),
        "account": getpass.getuser(),
        "action": action,
        "subject": table,
        "subject_id": row_id,
        "digest": _digest(db, table, row_id) if table else None,
        "details": None if details is None else json.dumps(details),
    }
    insert(db, "audit", entry | {"hash": _chain(previous.hash, entry)})


def head(db: Database) -> Head:
    last = db.execute("SELECT id, hash FROM audit ORDER BY id DESC LIMIT 1").fetchone()
    return Head(*last) if last else Head(0, "")


def hash_at(db: Database, entry: int) -> str:
    (found,) = db.execute("SELECT hash FROM audit WHERE id = ?", [entry]).fetchone() or ("",)
    return str(found)


def problems(db: Database) -> Iterator[str]:
    if (health := db.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
        yield f"the database is damaged: {' '.join(health.split())}"
        return
    if missing := missing_columns(db):
        yield f"the database is damaged: it lacks the column {missing[0]}"
        return
    previous, covered = Head(0, ""), set()
    for entry in db.query("SELECT * FROM audit ORDER BY id"):
        stated, subject = entry.pop("hash"), (entry["subject"], entry["subject_id"])
        if entry["id"] != previous.entries + 1:
            yield f"audit entry {previous.entries + 1} is missing"
        elif stated != _chain(previous.hash, entry):
            yield f"audit entry {entry['id']} was altered"
        elif entry["subject"] in AUDITED and entry["digest"] != _digest(db, *subject):
            yield f"record {subject[1]} of {subject[0]} was altered or removed after audit entry {entry['id']}"
        previous = Head(entry["id"], str(stated))
        covered.add(subject)
    if db.execute("SELECT 1 FROM sqlite_sequence WHERE name = 'audit' AND seq > ?", [previous.entries]).fetchone():
        yield f"audit entries after {previous.entries} were removed"
    for table in (*AUDITED, *DETAILS):
        owner, column = DETAILS[table][:2] if table in DETAILS else (table, "id")
        for (row_id,) in db.execute(f"SELECT DISTINCT {column} FROM {table}").fetchall():
            if (owner, row_id) not in covered:
                yield f"record {row_id} of {table} is in no audit entry"


def _digest(db: Database, table: str, row_id: int | None) -> str:
    digest = hashlib.sha256()
    for row in db.query(f"SELECT * FROM {table} WHERE id = ?", [row_id]):
        digest.update(_canonical(row))
    for name, detail in DETAILS.items():
        if detail.owner == table:
            for piece in _details(db, name, row_id):
                digest.update(piece)
    return digest.hexdigest()


def _details(db: Database, table: str, owner: int | None) -> Iterator[bytes]:
    """Neither the order of the columns in the file nor a new, empty one changes this."""
    _, link, order, columns = DETAILS[table]
    released = columns.split(", ")
    cursor = db.execute(f"SELECT * FROM {table} WHERE {link} = ? ORDER BY {order}", [owner])
    places = {column[0]: place for place, column in enumerate(cursor.description)}
    as_released = itemgetter(*(places.pop(name) for name in released))
    while rows := cursor.fetchmany(4096):
        yield json.dumps([as_released(row) for row in rows], default=bytes.hex).encode()
        later = {name: [row[place] for row in rows] for name, place in places.items()}
        if filled := {name: values for name, values in later.items() if values.count(None) < len(values)}:
            yield _canonical(filled)


def _chain(previous: str, entry: Mapping[str, Any]) -> str:
    return hashlib.sha256(previous.encode() + _canonical(entry)).hexdigest()


def _canonical(row: Mapping[str, Any]) -> bytes:
    """Nulls are left out, so that a later format can add a column without breaking old digests."""
    return json.dumps({k: v for k, v in row.items() if v is not None}, sort_keys=True, default=bytes.hex).encode()
