"""The triage table: its columns, its order and its filters, for the window and for CSV."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

from seamlight.analysis.results import Outcome
from seamlight.cases.items import Item
from seamlight.reports import story_wording, wording

# What could not be examined needs a look before what the detector saw nothing in.
_URGENCY = Outcome.FLAGGED, Outcome.INCONCLUSIVE, None, Outcome.NOT_ASSESSED, Outcome.NO_INDICATION


@dataclass(frozen=True)
class Row:
    item: Item
    group: int | None = None  # of copies, counting from 1

    @cached_property
    def searched(self) -> str:
        item = self.item
        return folded("\n".join((str(item.path), item.reference, *item.tags, *item.findings, state(item), kind(item))))

    @cached_property
    def priority(self) -> tuple[int, float]:
        """Lowest first. A strong finding counts as much as a flag, whether or not the file holds a face."""
        outcome, strong = outcome_of(self.item), story_wording.is_strong(self.item.findings)
        rank = (outcome is not Outcome.FLAGGED) - 1 if strong else _URGENCY.index(outcome)
        return rank, -(_score(self.item) or (strong and 1))


class Column(NamedTuple):
    title: str
    value: Callable[[Row], Any]  # to sort by and to save; None or empty where there is none
    shown: Callable[[Any], str] = str

    def text(self, row: Row) -> str:
        return "" if (value := self.value(row)) is None else self.shown(value)


def state(item: Item) -> str:
    if item.waiting or item.error:
        return "Waiting" if item.waiting else f"Error: {item.error}"
    return wording.brief(item.verdict) if item.verdict else "Not analysed"


def kind(item: Item) -> str:
    return wording.kinds(item.verdict) if item.verdict else ""


def folded(text: str) -> str:
    """Without case or accents, so that a search finds a name however it was typed."""
    if text.isascii():
        return text.lower()
    return "".join(each for each in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(each))


def outcome_of(item: Item) -> Outcome | None:
    return item.verdict.outcome if item.verdict and not item.error else None


def _score(item: Item) -> float | None:
    return item.verdict.score if item.verdict and not item.error else None


def _modified(item: Item) -> str | None:
    return item.exhibit.times.modified if item.exhibit and item.exhibit.times else None


OUTCOME = Column("Outcome", lambda row: state(row.item))
COLUMNS = (
    Column("Exhibit", lambda row: row.item.exhibit and row.item.exhibit.id),
    Column("File", lambda row: row.item.path.name),
    OUTCOME,
    Column("Score", lambda row: _score(row.item), wording.number),
    Column("Kind of forgery", lambda row: kind(row.item)),
    Column("Findings", lambda row: story_wording.headline(row.item.findings)),
    Column("Tags", lambda row: ", ".join(row.item.tags)),
    Column("Reference", lambda row: row.item.reference),
    Column("Copy group", lambda row: row.group),
    Column("Duration", lambda row: row.item.duration, wording.length),
    Column("Size", lambda row: row.item.exhibit and row.item.exhibit.size, wording.size),
    Column("Modified", lambda row: _modified(row.item), lambda time: time.replace("T", " ").replace("+00:00", " UTC")),
    Column("Path", lambda row: str(row.item.path)),
)
FILTERS: dict[str, Callable[[Item], bool]] = {
    "All files": lambda item: True,
    **{name: partial(lambda wanted, item: outcome_of(item) is wanted, each) for each, name in wording.OUTCOMES.items()},
    "With a finding of note": lambda item: bool(story_wording.headline(item.findings)),
    "Errors": lambda item: bool(item.error),
    "Waiting": lambda item: item.waiting,
}


def matching(rows: Iterable[Row], search: str) -> list[Row]:
    """Those whose path, reference, tags, findings or outcome hold every word."""
    found = list(rows)
    for word in folded(search).split():
        found = [row for row in found if word in row.searched]
    return found


def in_order(rows: Iterable[Row], column: Column | None = None, descending: bool = False) -> list[Row]:
    """By priority, which also settles a column's ties. Empty cells come last in either direction."""
    ranked = sorted(rows, key=lambda row: row.priority)
    if not column:
        return ranked
    keyed = [(value.casefold() if isinstance(value := column.value(row), str) else value, row) for row in ranked]
    filled = sorted((pair for pair in keyed if pair[0] not in (None, "")), key=lambda pair: pair[0], reverse=descending)
    return [row for _, row in filled] + [row for value, row in keyed if value in (None, "")]


def cells(rows: Iterable[Row]) -> Iterator[list[object]]:
    """A header and then the rows, with numbers unrounded, in seconds and bytes."""
    yield [*(column.title for column in COLUMNS), "SHA-256"]
    for row in rows:
        yield [*(column.value(row) for column in COLUMNS), row.item.exhibit and row.item.exhibit.sha256]
