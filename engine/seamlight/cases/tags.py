"""The examiner's own labels for exhibits: tags, and the reference that the laboratory knows an exhibit by."""

import getpass
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from seamlight.cases import audit
from seamlight.cases.records import Exhibit
from seamlight.cases.store import Store
from seamlight.errors import SeamlightError

REVIEWED, OF_INTEREST, KNOWN_GENUINE, KNOWN_ALTERED = "reviewed", "of interest", "known genuine", "known altered"
STANDARD = REVIEWED, OF_INTEREST, KNOWN_GENUINE, KNOWN_ALTERED
LONGEST = 200

_OPPOSITES = {KNOWN_GENUINE: KNOWN_ALTERED, KNOWN_ALTERED: KNOWN_GENUINE}


class Labels(NamedTuple):
    tags: tuple[str, ...] = ()
    reference: str = ""


NO_LABELS = Labels()


class Entry(NamedTuple):
    made: str
    author: str
    action: str


class Tags:
    """Nothing is erased: removing a tag, or changing a reference, is a new row."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def of(self, exhibit: Exhibit) -> Labels:
        return self.between(exhibit.id, exhibit.id).get(exhibit.id, NO_LABELS)

    def between(self, first: int, last: int) -> dict[int, Labels]:
        """By exhibit number, for those that have ever had one."""
        span, tags = "WHERE evidence BETWEEN ? AND ? ORDER BY id", defaultdict[int, dict[str, bool]](dict)
        with self._store.transaction() as db:
            references = dict(db.execute(f"SELECT evidence, text FROM exhibit_references {span}", [first, last]))
            for number, name, removed in db.execute(f"SELECT evidence, name, removed FROM tags {span}", [first, last]):
                tags[number][name] = not removed
        return {
            number: Labels(tuple(name for name, held in tags[number].items() if held), references.get(number, ""))
            for number in {*tags, *references}
        }

    def add(self, exhibits: Iterable[Exhibit], name: str) -> None:
        """A file cannot be known both genuine and altered, so either tag takes the other off."""
        name = _tidied(name)
        if not name:
            raise SeamlightError("give the tag a name")
        name = name.lower() if name.lower() in STANDARD else name
        with self._store.transaction():
            for exhibit in exhibits:
                held = self.of(exhibit).tags
                if _OPPOSITES.get(name) in held:
                    self._record(exhibit, "removed a tag", "tags", name=_OPPOSITES[name], removed=True)
                if name not in held:
                    self._record(exhibit, "added a tag", "tags", name=name, removed=False)

    def remove(self, exhibits: Iterable[Exhibit], name: str) -> None:
        with self._store.transaction():
            for exhibit in exhibits:
                if name in self.of(exhibit).tags:
                    self._record(exhibit, "removed a tag", "tags", name=name, removed=True)

    def set_reference(self, exhibit: Exhibit, text: str) -> None:
        """An empty one withdraws it."""
        with self._store.transaction():
            if (text := _tidied(text)) != self.of(exhibit).reference:
                self._record(exhibit, "gave an exhibit reference", "exhibit_references", text=text)

    def history(self, exhibit: Exhibit) -> list[Entry]:
        tags, references = (
            self._store.rows(f"SELECT * FROM {table} WHERE evidence = ? ORDER BY id", [exhibit.id])
            for table in ("tags", "exhibit_references")
        )
        actions = [f"{'Removed the tag' if row['removed'] else 'Tagged'} “{row['name']}”" for row in tags]
        actions += [f"Reference “{row['text']}”" if row["text"] else "Withdrew the reference" for row in references]
        rows = zip([*tags, *references], actions, strict=True)
        return sorted((Entry(row["made"], row["author"], action) for row, action in rows), key=lambda each: each.made)

    def _record(self, exhibit: Exhibit, action: str, table: str, **columns: object) -> None:
        with self._store.transaction() as db:
            row = {"evidence": exhibit.id, "made": audit.now(), "author": getpass.getuser(), **columns}
            audit.record(db, action, table, row)


def _tidied(text: str) -> str:
    if len(text := " ".join(text.split())) > LONGEST:
        raise SeamlightError(f"a tag or reference can have {LONGEST} characters at most: put the rest in a note")
    return text
