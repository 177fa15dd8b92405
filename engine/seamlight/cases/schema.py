"""The case file's schema. A released step is never edited: a change is a new step, and a new format version."""

from collections.abc import Callable

from sqlite_utils import Database

APPLICATION_ID = 0x5345414D  # "SEAM"

# Rows of these tables each have an entry in the audit log. A run's entry also covers its tracks and samples.
AUDITED = ("evidence", "locations", "descriptions", "models", "runs", "failures", "annotations", "corrections")
RUN_PARTS = {"tracks": "track", "samples": "track, frame"}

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


def _format_1(db: Database) -> None:
    for statement in _FORMAT_1.split(";"):
        db.execute(statement)
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    for table in set(db.table_names()) - {"waiting", "sqlite_sequence"}:
        for change in ("UPDATE", "DELETE"):
            db.execute(
                f"CREATE TRIGGER {table}_no_{change.lower()} BEFORE {change} ON {table} "
                "BEGIN SELECT RAISE(ABORT, 'a case file is append-only'); END"
            )


_STEPS: list[Callable[[Database], None]] = [_format_1]
FORMAT_VERSION = len(_STEPS)


def version_of(db: Database) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def migrate(db: Database) -> None:
    for version, step in enumerate(_STEPS, 1):
        if version_of(db) < version:
            with db.atomic():
                step(db)
                db.execute(f"PRAGMA user_version = {version}")
