"""A case's files as the lists show them. They are read with a few queries, however many there are."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec
from sqlite_utils import Database

from seamlight.analysis.results import Settings, Verdict
from seamlight.cases.records import Exhibit
from seamlight.cases.runs import stored_verdict
from seamlight.cases.tags import KNOWN_ALTERED, KNOWN_GENUINE, NO_LABELS, Labels

_SPAN = "evidence BETWEEN :first AND :last"
_LATEST = f"SELECT max(id) FROM runs WHERE {_SPAN} AND part_of IS NULL GROUP BY evidence"
_RUNS = f"SELECT evidence, id, settings, outcome, score, reason, most_like FROM runs WHERE id IN ({_LATEST})"
_TRACKS = f"""
SELECT evidence, coalesce(json_extract(facts, '$.part'), 1), track, settings,
    tracks.outcome, tracks.score, tracks.reason, tracks.most_like
FROM runs JOIN tracks ON run = runs.id WHERE {_SPAN} AND coalesce(part_of, runs.id) IN ({_LATEST})
"""
_FINDINGS = f"SELECT evidence, kind FROM findings WHERE {_SPAN} AND (run IS NULL OR run IN ({_LATEST})) ORDER BY id"
_DURATIONS = f"""
SELECT evidence, json_extract(facts, '$.duration') FROM descriptions
WHERE {_SPAN} AND json_extract(facts, '$.frames') > 1
"""
_FAILURES = f"""
SELECT evidence, path, message, after_run FROM locations JOIN failures USING (path) WHERE {_SPAN} ORDER BY failures.id
"""
_WAITING = f"SELECT path FROM locations JOIN waiting USING (path) WHERE {_SPAN}"


class ListedFace(NamedTuple):
    part: int
    track: int
    name: str
    verdict: Verdict


@dataclass(frozen=True, slots=True)
class Item:
    """One line of the triage list: a file that is waiting, done, or could not be analysed."""

    path: Path
    exhibit: Exhibit | None = None
    verdict: Verdict | None = None
    error: str = ""
    waiting: bool = False
    findings: tuple[str, ...] = ()  # their kinds
    faces: tuple[ListedFace, ...] = ()
    duration: float | None = None  # of a video
    tags: tuple[str, ...] = ()
    reference: str = ""


def known_origins(items: Iterable[Item]) -> dict[str, bool]:
    """By SHA-256, whether a file is tagged known altered or known genuine. Copies that disagree count as neither."""
    genuine, altered = set[str](), set[str]()
    for item in items:
        for tag, hashes in ((KNOWN_GENUINE, genuine), (KNOWN_ALTERED, altered)):
            if item.exhibit and tag in item.tags:
                hashes.add(item.exhibit.sha256)
    return {sha256: sha256 in altered for sha256 in genuine ^ altered}


def exhibit_items(db: Database, exhibits: Sequence[Exhibit], labels: dict[int, Labels]) -> list[Item]:
    """For exhibits in order of number, from the latest run of each and before any correction."""
    span = {"first": exhibits[0].id, "last": exhibits[-1].id}
    runs = {number: (run, _verdict(*rest)) for number, run, *rest in db.execute(_RUNS, span)}
    faces, findings, failures = defaultdict(list), defaultdict(list), defaultdict(list)
    for number, part, track, *rest in db.execute(_TRACKS, span):
        faces[number].append(ListedFace(part, track, f"Face {track}", _verdict(*rest)))
    for number, kind in db.execute(_FINDINGS, span):
        findings[number].append(kind)
    for number, path, message, after_run in db.execute(_FAILURES, span):
        failures[number].append((_path(path), message, after_run))
    durations, waiting = dict(db.execute(_DURATIONS, span)), {_path(path) for (path,) in db.execute(_WAITING, span)}
    items = []
    for exhibit in exhibits:
        number, path = exhibit.id, exhibit.path
        run, verdict = runs.get(number, (0, None))
        # With no run, a failure at an earlier place stands: moving a file that could not be read does not mend it.
        errors = [message for place, message, after in failures[number] if not run or (place == path and after >= run)]
        error, waits = errors[-1] if errors else "", bool(waiting) and path in waiting
        kinds, (tags, reference) = tuple(dict.fromkeys(findings[number])), labels.get(number, NO_LABELS)
        own_faces, duration = tuple(faces[number]), durations.get(number)
        items.append(Item(path, exhibit, verdict, error, waits, kinds, own_faces, duration, tags, reference))
    return items


def stray_items(db: Database, only: str | bytes | None = None) -> list[Item]:
    """The files that are not exhibits: they could not be read at all, or are still to be. `only` is a stored path."""
    where = "WHERE path NOT IN (SELECT path FROM locations)" if only is None else "WHERE path = :only"
    errors = dict(db.execute(f"SELECT path, message FROM failures {where} ORDER BY id", {"only": only}))
    waiting = dict(db.execute(f"SELECT path, id FROM waiting {where} ORDER BY id", {"only": only}))
    return [Item(_path(path), error=errors.get(path, ""), waiting=path in waiting) for path in errors | waiting]


def _path(stored: str | bytes) -> Path:
    return Path(os.fsdecode(stored))


def _verdict(settings: str, outcome: str, score: float | None, reason: str | None, most_like: str | None) -> Verdict:
    row = {"outcome": outcome, "score": score, "reason": reason, "most_like": most_like}
    return stored_verdict(row, _settings(settings))


@lru_cache(64)
def _settings(text: str) -> Settings:
    return msgspec.json.decode(text, type=Settings)
