"""The comparisons that a case holds."""

from collections.abc import Iterable
from dataclasses import dataclass

import msgspec

from seamlight.analysis.results import Finding
from seamlight.cases import audit
from seamlight.cases.evidence import Evidence, to_json
from seamlight.cases.records import Exhibit
from seamlight.cases.runs import record_finding
from seamlight.cases.store import Store
from seamlight.comparison.records import Comparison
from seamlight.media.facts import Part


@dataclass(frozen=True)
class KeptComparison:
    id: int
    questioned: Exhibit
    reference: Exhibit
    made: str
    result: Comparison

    @property
    def sources(self) -> tuple[Part, Part]:
        return Part(self.questioned.path, self.result.parts[0]), Part(self.reference.path, self.result.parts[1])


class Comparisons:
    def __init__(self, store: Store, evidence: Evidence) -> None:
        self._store, self._evidence = store, evidence

    def add(
        self, questioned: Exhibit, reference: Exhibit, result: Comparison, findings: Iterable[Finding]
    ) -> KeptComparison:
        row = {"questioned": questioned.id, "reference": reference.id, "made": audit.now(), "result": to_json(result)}
        with self._store.transaction() as db:
            audit.record(db, "compared two exhibits", "comparisons", row)
            for finding in findings:
                record_finding(db, finding, questioned)
            return self.of(questioned)[-1]

    def of(self, questioned: Exhibit) -> list[KeptComparison]:
        """Oldest first."""
        with self._store.transaction() as db:
            return [
                KeptComparison(
                    row["id"],
                    questioned,
                    self._evidence.get(row["reference"]),
                    row["made"],
                    msgspec.json.decode(row["result"], type=Comparison),
                )
                for row in db.query("SELECT * FROM comparisons WHERE questioned = ? ORDER BY id", [questioned.id])
            ]
