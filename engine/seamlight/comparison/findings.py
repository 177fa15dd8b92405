"""The finding that a comparison raises on the questioned exhibit."""

from collections.abc import Iterator

from seamlight.analysis.results import Finding, Kind
from seamlight.comparison.records import Comparison

OTHER_MOMENT = "The two do not move alike, so they may be different moments of one scene rather than copies."


def findings_of(result: Comparison, reference: str) -> Iterator[Finding]:
    """At most one, at the strongest change, and in a face if any is. `reference` names the other file."""
    if not result.changes:
        return
    change = result.ranked[0]
    in_faces = [each.in_face for each in result.changes]
    where = "in a face" if all(in_faces) else "in a face and elsewhere" if any(in_faces) else "outside any face found"
    text = f"It differs from {reference} {where}." + (f" {OTHER_MOMENT}" if result.same_movement is False else "")
    part, stretch = result.parts[0] if result.other_parts else None, (change.start, change.end)
    yield Finding(Kind.DIFFERS_FROM_REFERENCE, text, part, stretch if change.end else None, change.box)
