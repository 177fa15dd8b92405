"""The audit log. Each entry holds a digest of the record that it made, and the hash of the entry before it."""

import getpass
import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlite_utils import Database

from seamlight.cases.schema import AUDITED, RUN_PARTS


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


def problems(db: Database) -> Iterator[str]:
    if (health := db.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
        yield f"the database is damaged: {' '.join(health.split())}"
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
        previous = Head(entry["id"], stated)
        covered.add(subject)
    if db.execute("SELECT 1 FROM sqlite_sequence WHERE name = 'audit' AND seq > ?", [previous.entries]).fetchone():
        yield f"audit entries after {previous.entries} were removed"
    for table in (*AUDITED, *RUN_PARTS):
        column, owner = ("run", "runs") if table in RUN_PARTS else ("id", table)
        for (row_id,) in db.execute(f"SELECT DISTINCT {column} FROM {table}").fetchall():
            if (owner, row_id) not in covered:
                yield f"record {row_id} of {table} is in no audit entry"


def _digest(db: Database, table: str, row_id: int | None) -> str:
    digest = hashlib.sha256()
    for row in db.query(f"SELECT * FROM {table} WHERE id = ?", [row_id]):
        digest.update(_canonical(row))
    for part, order in RUN_PARTS.items() if table == "runs" else ():
        cursor = db.execute(f"SELECT * FROM {part} WHERE run = ? ORDER BY {order}", [row_id])
        while rows := cursor.fetchmany(4096):
            digest.update(json.dumps(rows, default=bytes.hex).encode())
    return digest.hexdigest()


def _chain(previous: str, entry: Mapping[str, Any]) -> str:
    return hashlib.sha256(previous.encode() + _canonical(entry)).hexdigest()


def _canonical(row: Mapping[str, Any]) -> bytes:
    """Nulls are left out, so that a later format can add a column without breaking old digests."""
    return json.dumps({k: v for k, v in row.items() if v is not None}, sort_keys=True, default=bytes.hex).encode()
