"""Rows for a spreadsheet, in which no one's text can run as a formula."""

import csv
from collections.abc import Iterable, Iterator
from io import StringIO
from pathlib import Path

lazy from seamlight.reports.text import printable

Rows = Iterable[Iterable[object]]


def append_rows(path: Path, rows: Rows) -> None:
    # The byte-order mark is what makes Excel read the names as UTF-8.
    with path.open("a", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(_literal(rows))


def as_text(rows: Rows, delimiter: str = ",") -> str:
    csv.writer(text := StringIO(), delimiter=delimiter).writerows(_literal(rows))
    return text.getvalue()


def _literal(rows: Rows) -> Iterator[list[object]]:
    for row in rows:
        yield [_quoted(printable(cell)) if isinstance(cell, str) else cell for cell in row]


def _quoted(text: str) -> str:
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
