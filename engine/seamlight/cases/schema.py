"""The case file's schema. A released step is never edited: a change is a new step, and a new format version."""

from contextlib import closing
from functools import cache
from typing import NamedTuple

from sqlite_utils import Database, Migrations

APPLICATION_ID = 0x5345414D  # "SEAM"

FORMAT_VERSION = 2

# Rows of these tables each have an entry in the audit log.
AUDITED = (
    *("evidence", "locations", "descriptions", "models", "runs", "failures", "annotations", "corrections"),
    *("findings", "scans", "comparisons", "signatures", "tags", "exhibit_references"),
)


class Detail(NamedTuple):
    """A table with too many rows for an entry each. They are covered by the entry of the row that owns them."""

    owner: str
    link: str
    order: str
    columns: str  # as first released. A digest takes these in this order, and any later ones by name


DETAILS = {
    "tracks": Detail("runs", "run", "track", "run, track, outcome, score, reason, stretches"),
    "samples": Detail(
        "runs",
        "run",
        "track, frame",
        "run, track, frame, time, x, y, width, height, crop_x, crop_y, crop_side, crop_angle, "
        "score, declined, covers_from, covers_to",
    ),
    "other_files": Detail("scans", "scan", "path", "scan, path, size, kind"),
}

_FORMAT_1 = """
CREATE TABLE evidence (
    id INTEGER PRIMARY KEY, sha256 TEXT NOT NULL, size INTEGER NOT NULL, taken_in TEXT NOT NULL);
CREATE INDEX evidence_by_hash ON evidence (sha256);
CREATE TABLE locations (
    id INTEGER PRIMARY KEY, evidence INTEGER NOT NULL REFERENCES evidence, path TEXT NOT NULL);
CREATE INDEX locations_by_evidence ON locations (evidence);
CREATE INDEX locations_by_path ON locations (path);
CREATE TABLE descriptions (
    id INTEGER PRIMARY KEY, evidence INTEGER NOT NULL UNIQUE REFERENCES evidence,
    facts TEXT NOT NULL, credentials TEXT NOT NULL, thumbnail BLOB);
CREATE TABLE models (
    id INTEGER PRIMARY KEY, sha256 TEXT NOT NULL UNIQUE, path TEXT NOT NULL, card TEXT NOT NULL, file BLOB);
CREATE TABLE runs (
    id INTEGER PRIMARY KEY, evidence INTEGER NOT NULL REFERENCES evidence,
    model TEXT NOT NULL REFERENCES models (sha256), extends INTEGER REFERENCES runs, finished TEXT NOT NULL,
    outcome TEXT NOT NULL, score REAL, reason TEXT,
    settings TEXT NOT NULL, facts TEXT NOT NULL, coverage TEXT NOT NULL);
CREATE INDEX runs_by_evidence ON runs (evidence);
CREATE TABLE tracks (
    run INTEGER NOT NULL REFERENCES runs, track INTEGER NOT NULL,
    outcome TEXT NOT NULL, score REAL, reason TEXT, stretches TEXT NOT NULL,
    PRIMARY KEY (run, track)) WITHOUT ROWID;
CREATE TABLE samples (
    run INTEGER NOT NULL REFERENCES runs, track INTEGER NOT NULL, frame INTEGER NOT NULL, time REAL NOT NULL,
    x INTEGER NOT NULL, y INTEGER NOT NULL, width INTEGER NOT NULL, height INTEGER NOT NULL,
    crop_x REAL NOT NULL, crop_y REAL NOT NULL, crop_side REAL NOT NULL, crop_angle REAL NOT NULL,
    score REAL, declined TEXT, covers_from REAL NOT NULL, covers_to REAL NOT NULL,
    PRIMARY KEY (run, track, frame)) WITHOUT ROWID;
CREATE TABLE failures (
    id INTEGER PRIMARY KEY, path TEXT NOT NULL, message TEXT NOT NULL, after_run INTEGER NOT NULL);
CREATE INDEX failures_by_path ON failures (path);
CREATE TABLE annotations (
    id INTEGER PRIMARY KEY, evidence INTEGER NOT NULL REFERENCES evidence, made TEXT NOT NULL,
    frame INTEGER, time REAL, text TEXT, replaces INTEGER REFERENCES annotations);
CREATE INDEX annotations_by_evidence ON annotations (evidence);
CREATE TABLE corrections (
    id INTEGER PRIMARY KEY, run INTEGER NOT NULL REFERENCES runs, made TEXT NOT NULL,
    kind TEXT NOT NULL, track INTEGER NOT NULL, target INTEGER, text TEXT NOT NULL);
CREATE INDEX corrections_by_run ON corrections (run);
CREATE TABLE audit (
    id INTEGER PRIMARY KEY AUTOINCREMENT, time TEXT NOT NULL, account TEXT NOT NULL, action TEXT NOT NULL,
    subject TEXT, subject_id INTEGER, digest TEXT, details TEXT, hash TEXT NOT NULL);
CREATE TABLE waiting (id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE)
"""


_FORMAT_2 = """
ALTER TABLE runs ADD COLUMN part_of INTEGER REFERENCES runs;
ALTER TABLE runs ADD COLUMN unread TEXT;
ALTER TABLE runs ADD COLUMN story TEXT;
ALTER TABLE evidence ADD COLUMN times TEXT;
CREATE INDEX runs_by_whole ON runs (part_of) WHERE part_of IS NOT NULL;
ALTER TABLE runs ADD COLUMN most_like TEXT;
ALTER TABLE tracks ADD COLUMN most_like TEXT;
ALTER TABLE samples ADD COLUMN heads TEXT;
ALTER TABLE samples ADD COLUMN texture REAL;
ALTER TABLE annotations ADD COLUMN part INTEGER;
ALTER TABLE annotations ADD COLUMN drawings TEXT;
ALTER TABLE corrections ADD COLUMN part INTEGER;
CREATE TABLE findings (
    id INTEGER PRIMARY KEY, evidence INTEGER NOT NULL REFERENCES evidence, run INTEGER REFERENCES runs,
    kind TEXT NOT NULL, text TEXT NOT NULL, part INTEGER, stretch TEXT, box TEXT);
CREATE INDEX findings_by_evidence ON findings (evidence);
CREATE TABLE comparisons (
    id INTEGER PRIMARY KEY, questioned INTEGER NOT NULL REFERENCES evidence,
    reference INTEGER NOT NULL REFERENCES evidence, made TEXT NOT NULL, result TEXT NOT NULL);
CREATE INDEX comparisons_by_questioned ON comparisons (questioned);
CREATE TABLE signatures (id INTEGER PRIMARY KEY, sha256 TEXT NOT NULL UNIQUE, signature TEXT NOT NULL);
CREATE TABLE tags (
    id INTEGER PRIMARY KEY, evidence INTEGER NOT NULL REFERENCES evidence, made TEXT NOT NULL, author TEXT NOT NULL,
    name TEXT NOT NULL, removed INTEGER NOT NULL);
CREATE INDEX tags_by_evidence ON tags (evidence);
CREATE TABLE exhibit_references (
    id INTEGER PRIMARY KEY, evidence INTEGER NOT NULL REFERENCES evidence, made TEXT NOT NULL, author TEXT NOT NULL,
    text TEXT NOT NULL);
CREATE INDEX exhibit_references_by_evidence ON exhibit_references (evidence);
CREATE TABLE scans (id INTEGER PRIMARY KEY, made TEXT NOT NULL);
CREATE TABLE other_files (
    scan INTEGER NOT NULL REFERENCES scans, path TEXT NOT NULL, size INTEGER NOT NULL, kind TEXT NOT NULL,
    PRIMARY KEY (scan, path)) WITHOUT ROWID
"""

_migrations = Migrations("seamlight")


@_migrations()
def format_1(db: Database) -> None:
    _step(db, 1, _FORMAT_1)


@_migrations()
def format_2(db: Database) -> None:
    _step(db, 2, _FORMAT_2)


def version_of(db: Database) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def migrate(db: Database) -> None:
    with db.atomic():
        _migrations.apply(db)


def missing_columns(db: Database) -> list[str]:
    return sorted(_expected()[0] - _columns(db))


def missing_triggers(db: Database) -> list[str]:
    """Those that were dropped or rewritten."""
    return sorted(name for name, _ in _expected()[1] - _triggers(db))


def _step(db: Database, version: int, statements: str) -> None:
    if version_of(db) >= version:  # a case of format 1 has no record of its migrations
        return
    before = set(db.table_names())
    for statement in statements.split(";"):
        db.execute(statement)
    # Only on the new tables: putting back a trigger that someone had dropped would hide that they did.
    for table in sorted(set(db.table_names()) - before - {"waiting", "sqlite_sequence"}):
        for change in ("UPDATE", "DELETE"):
            db.execute(
                f"CREATE TRIGGER {table}_no_{change.lower()} BEFORE {change} ON {table} "
                "BEGIN SELECT RAISE(ABORT, 'a case file is append-only'); END"
            )
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {version}")


@cache
def _expected() -> tuple[set[str], set[tuple[str, str]]]:
    with closing(Database(memory=True, execute_plugins=False)) as db:
        migrate(db)
        return _columns(db), _triggers(db)


def _columns(db: Database) -> set[str]:
    tables = (table for table in db.tables if table.name != Migrations.migrations_table)
    return {f"{table.name}.{column.name}" for table in tables for column in table.columns}


def _triggers(db: Database) -> set[tuple[str, str]]:
    return set(db.triggers_dict.items())
