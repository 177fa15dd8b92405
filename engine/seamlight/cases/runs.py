"""Storing runs and the models that made them, and reading them back exactly."""

import hashlib
import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
from sqlite_utils import Database

from seamlight.analysis.results import (
    Analysis,
    Cap,
    Coverage,
    Finding,
    Outcome,
    Sample,
    Settings,
    Stretch,
    Track,
    UnreadPart,
    Verdict,
    verdict_json,
)
from seamlight.analysis.whole_file import join_parts
from seamlight.cases import audit
from seamlight.cases.evidence import to_json
from seamlight.cases.records import Exhibit, Run, RunSummary
from seamlight.cases.schema import DETAILS
from seamlight.cases.store import Store, stored_path
from seamlight.core.storage import cache, staged
from seamlight.errors import ModelError
from seamlight.faces.records import Box, Decline, Region
from seamlight.media.facts import MediaFacts
from seamlight.media.story import Story
from seamlight.models.card import ModelCard
from seamlight.models.file import SUFFIX, Model, read_model
from seamlight.models.library import find_by_hash

# A small model is kept whole, so that the case can still be explained and rerun after the starter is replaced.
LARGEST_KEPT_MODEL = 32 << 20

# A finding that names no run is about the exhibit itself.
_FINDINGS = "SELECT * FROM findings WHERE evidence = ? AND (run = ? OR run IS NULL) ORDER BY id"
_SAMPLE_COLUMNS = f"{DETAILS['samples'].columns}, heads, texture"


class Runs:
    """A run is one row, with the file's outcome and its first part. Each further part is a row that points to it."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def add(
        self,
        exhibit: Exhibit,
        analysis: Analysis,
        model: Model,
        extends: int | None = None,
        action: str = "analysed an exhibit",
    ) -> Run:
        with self._store.transaction() as db:
            if not db.execute("SELECT 1 FROM models WHERE sha256 = ?", [model.sha256]).fetchone():
                kept = model.path.read_bytes() if model.path.stat().st_size <= LARGEST_KEPT_MODEL else None
                about = {"sha256": model.sha256, "path": stored_path(model.path), "card": to_json(model.card)}
                audit.record(db, "first used a model", "models", about | {"file": kept})
            row = {"evidence": exhibit.id, "model": model.sha256, "extends": extends, "finished": audit.now()}
            first, *others = analysis.each_part
            whole = {name: to_json(value) for name in ("unread", "story") if (value := getattr(analysis, name))}
            run = _add_part(db, action, first, row | verdict_json(analysis.verdict) | whole)
            for part in others:
                _add_part(
                    db,
                    "analysed a further part",
                    part,
                    row | verdict_json(part.verdict) | {"extends": None, "part_of": run},
                )
            for finding in analysis.findings:
                record_finding(db, finding, exhibit, run)
            return Run(self._summaries("id = ?", run)[0], analysis)

    def of(self, exhibit: Exhibit) -> list[RunSummary]:
        """Oldest first."""
        return self._summaries("evidence = ?", exhibit.id)

    def by_exhibit(self) -> dict[int, list[RunSummary]]:
        """The whole case's, by exhibit number and oldest first."""
        found = defaultdict(list)
        for summary in self._summaries("TRUE"):
            found[summary.exhibit].append(summary)
        return found

    def latest(self, exhibit: Exhibit) -> RunSummary | None:
        return next(
            iter(self._summaries("id = (SELECT max(id) FROM runs WHERE evidence = ? AND part_of IS NULL)", exhibit.id)),
            None,
        )

    def load(self, exhibit: Exhibit, summary: RunSummary) -> Run:
        with self._store.transaction() as db:
            rows = list(db.query("SELECT * FROM runs WHERE id = :id OR part_of = :id ORDER BY id", {"id": summary.id}))
            parts = [_load_part(db, exhibit, summary.settings, row) for row in rows]
            unread = msgspec.json.decode(rows[0]["unread"] or "[]", type=tuple[UnreadPart, ...])
            findings = self.findings(exhibit, summary)
            story = msgspec.json.decode(rows[0]["story"], type=Story) if rows[0]["story"] else None
            return Run(summary, replace(join_parts(parts, unread, findings), verdict=summary.verdict, story=story))

    def findings(self, exhibit: Exhibit, summary: RunSummary | None) -> tuple[Finding, ...]:
        """Those that go with a run, without loading it. With no run, those about the exhibit itself."""
        return tuple(map(_finding, self._store.rows(_FINDINGS, [exhibit.id, summary.id if summary else None])))

    def card(self, sha256: str) -> ModelCard:
        with self._store.transaction() as db:
            (card,) = db.execute("SELECT card FROM models WHERE sha256 = ?", [sha256]).fetchone()
            return msgspec.json.decode(card, type=ModelCard)

    def model(self, sha256: str) -> Model:
        """The very model that a run used: where it was, in the library, or the case's own copy."""
        for row in self._store.rows("SELECT path, file FROM models WHERE sha256 = ?", [sha256]):
            with suppress(ModelError):
                if (model := read_model(Path(os.fsdecode(row["path"])))).sha256 == sha256:
                    return model
            if isinstance(row["file"], bytes) and hashlib.sha256(row["file"]).hexdigest() == sha256:
                copy = cache("models") / f"{sha256}{SUFFIX}"
                with staged(copy) as draft:
                    draft.write_bytes(row["file"])
                return read_model(copy)
        if found := find_by_hash(sha256):
            return found
        raise ModelError(f"the model with SHA-256 {sha256} is not on this machine; import its file")

    def _summaries(self, condition: str, *values: object) -> list[RunSummary]:
        columns = "id, evidence, finished, settings, extends, outcome, score, reason, most_like"
        query, found = f"SELECT {columns} FROM runs WHERE {condition} AND part_of IS NULL ORDER BY id", []
        with self._store.transaction() as db:
            for row in db.query(query, values):
                settings = msgspec.json.decode(row["settings"], type=Settings)
                verdict = stored_verdict(row, settings)
                found.append(RunSummary(row["id"], row["evidence"], row["finished"], settings, verdict, row["extends"]))
        return found


def record_finding(db: Database, finding: Finding, exhibit: Exhibit, run: int | None = None) -> None:
    places = {name: value and to_json(value) for name in ("stretch", "box") for value in [getattr(finding, name)]}
    audit.record(db, "made a finding", "findings", vars(finding) | places | {"evidence": exhibit.id, "run": run})


def _add_part(db: Database, action: str, part: Analysis, row: dict[str, Any]) -> int:
    run = audit.insert(
        db, "runs", row | {name: to_json(getattr(part, name)) for name in ("settings", "facts", "coverage")}
    )
    for track in part.tracks:
        columns = {"run": run, "track": track.id, "stretches": to_json(track.stretches)}
        audit.insert(db, "tracks", columns | verdict_json(track.verdict))
        db.conn.executemany(
            f"INSERT INTO samples ({_SAMPLE_COLUMNS}) VALUES ({', '.join('?' * 18)})",
            (
                (
                    run,
                    track.id,
                    s.frame,
                    s.time,
                    *s.box,
                    *s.region,
                    *s[4:8],
                    to_json(s.heads) if s.heads else None,
                    s.texture,
                )
                for s in track.samples
            ),
        )
    audit.log(db, action, "runs", run)
    return run


def _load_part(db: Database, exhibit: Exhibit, settings: Settings, run: dict[str, Any]) -> Analysis:
    samples: dict[int, list[Sample]] = defaultdict(list)
    for row in db.execute(f"SELECT {_SAMPLE_COLUMNS} FROM samples WHERE run = ? ORDER BY track, frame", [run["id"]]):
        declined = Decline(row[13]) if row[13] else None
        heads = msgspec.json.decode(row[16], type=dict[str, float]) if row[16] else {}
        place = Box(*row[4:8]), Region(*row[8:12])
        samples[row[1]].append(Sample(row[2], row[3], *place, row[12], declined, row[14], row[15], heads, row[17]))
    tracks = tuple(
        Track(
            each["track"], tuple(samples[each["track"]]), stored_verdict(each, settings), _stretches(each["stretches"])
        )
        for each in db.query("SELECT * FROM tracks WHERE run = ? ORDER BY track", [run["id"]])
    )
    facts = msgspec.json.decode(run["facts"], type=MediaFacts)
    coverage = msgspec.json.decode(run["coverage"], type=Coverage)
    return Analysis(exhibit.path, exhibit.sha256, facts, settings, coverage, tracks, stored_verdict(run, settings))


def _finding(row: dict[str, Any]) -> Finding:
    return msgspec.convert(
        row | {name: msgspec.json.decode(row[name] or "null") for name in ("stretch", "box")}, Finding
    )


def stored_verdict(row: dict[str, Any], settings: Settings) -> Verdict:
    outcome, reason = Outcome(row["outcome"]), row["reason"]
    if outcome is Outcome.INCONCLUSIVE and reason:
        return Verdict(outcome, row["score"], cap=Cap(reason))
    if outcome is Outcome.NO_INDICATION:
        return Verdict(outcome, row["score"], often_missed=settings.thresholds.often_cleared)
    return Verdict(outcome, row["score"], Decline(reason) if reason else None, most_like=row["most_like"])


def _stretches(text: str) -> tuple[Stretch, ...]:
    return msgspec.json.decode(text, type=tuple[Stretch, ...])
