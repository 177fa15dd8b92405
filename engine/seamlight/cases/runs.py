"""Storing runs and the models that made them, and reading them back exactly."""

import hashlib
import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from seamlight.analysis.results import Analysis, Coverage, Outcome, Sample, Settings, Stretch, Track, Verdict
from seamlight.cases import audit
from seamlight.cases.evidence import to_json
from seamlight.cases.records import Exhibit, Run, RunSummary
from seamlight.cases.store import Store, stored_path
from seamlight.core.storage import cache, staged
from seamlight.errors import ModelError
from seamlight.faces.records import Box, Decline, Region
from seamlight.media.facts import MediaFacts
from seamlight.models.card import ModelCard
from seamlight.models.file import SUFFIX, Model, read_model
from seamlight.models.library import find_by_hash

# A small model is kept whole, so that the case can still be explained and rerun after the starter is replaced.
LARGEST_KEPT_MODEL = 32 << 20


class Runs:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, exhibit: Exhibit, analysis: Analysis, model: Model, extends: int | None = None) -> Run:
        with self._store.transaction() as db:
            if not db.execute("SELECT 1 FROM models WHERE sha256 = ?", [model.sha256]).fetchone():
                kept = model.path.read_bytes() if model.path.stat().st_size <= LARGEST_KEPT_MODEL else None
                about = {"sha256": model.sha256, "path": stored_path(model.path), "card": to_json(model.card)}
                audit.record(db, "first used a model", "models", about | {"file": kept})
            row = {"evidence": exhibit.id, "model": model.sha256, "extends": extends, "finished": audit.now()}
            row |= {name: to_json(getattr(analysis, name)) for name in ("settings", "facts", "coverage")}
            run = audit.insert(db, "runs", row | vars(analysis.verdict))
            for track in analysis.tracks:
                columns = {"run": run, "track": track.id, "stretches": to_json(track.stretches)}
                audit.insert(db, "tracks", columns | vars(track.verdict))
                db.conn.executemany(
                    f"INSERT INTO samples VALUES ({', '.join('?' * 16)})",
                    ((run, track.id, s.frame, s.time, *s.box, *s.region, *s[4:8]) for s in track.samples),
                )
            audit.log(db, "analysed an exhibit", "runs", run)
            return Run(self._summaries("id = ?", run)[0], analysis)

    def of(self, exhibit: Exhibit) -> list[RunSummary]:
        """Oldest first."""
        return self._summaries("evidence = ?", exhibit.id)

    def latest(self, exhibit: Exhibit) -> RunSummary | None:
        return next(iter(self._summaries("id = (SELECT max(id) FROM runs WHERE evidence = ?)", exhibit.id)), None)

    def load(self, exhibit: Exhibit, summary: RunSummary) -> Run:
        with self._store.transaction() as db:
            samples: dict[int, list[Sample]] = defaultdict(list)
            for row in db.execute("SELECT * FROM samples WHERE run = ? ORDER BY track, frame", [summary.id]):
                declined = Decline(row[13]) if row[13] else None
                sample = Sample(row[2], row[3], Box(*row[4:8]), Region(*row[8:12]), row[12], declined, *row[14:16])
                samples[row[1]].append(sample)
            tracks = tuple(
                Track(each["track"], tuple(samples[each["track"]]), _verdict(each), _stretches(each["stretches"]))
                for each in db.query("SELECT * FROM tracks WHERE run = ? ORDER BY track", [summary.id])
            )
            facts, coverage = db.execute("SELECT facts, coverage FROM runs WHERE id = ?", [summary.id]).fetchone()
            facts, coverage = msgspec.json.decode(facts, type=MediaFacts), msgspec.json.decode(coverage, type=Coverage)
        analysis = Analysis(exhibit.path, exhibit.sha256, facts, summary.settings, coverage, tracks, summary.verdict)
        return Run(summary, analysis)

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
        columns = "id, evidence, finished, settings, extends, outcome, score, reason"
        with self._store.transaction() as db:
            return [
                RunSummary(
                    row["id"],
                    row["evidence"],
                    row["finished"],
                    msgspec.json.decode(row["settings"], type=Settings),
                    _verdict(row),
                    row["extends"],
                )
                for row in db.query(f"SELECT {columns} FROM runs WHERE {condition} ORDER BY id", values)
            ]


def _verdict(row: dict[str, Any]) -> Verdict:
    return Verdict(Outcome(row["outcome"]), row["score"], Decline(row["reason"]) if row["reason"] else None)


def _stretches(text: str) -> tuple[Stretch, ...]:
    return msgspec.json.decode(text, type=tuple[Stretch, ...])
