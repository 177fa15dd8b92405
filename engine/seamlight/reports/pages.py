"""The report's pages on the models and on other files, as plain data for the template."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from seamlight.analysis.results import Settings
from seamlight.media.inventory import OtherFile
from seamlight.models.card import ModelCard
from seamlight.reports import data, prose, wording

Data = dict[str, Any]

_MOST_OTHER_FILES_PRINTED = 300


def model_page(card: ModelCard, sha256: str, used: Sequence[Settings]) -> Data:
    """`used` holds the settings of every run that this model made."""
    distinct = {(replace(each.sampling, ranges=()), each.rules): each for each in used}
    software = (f"{each.runtime}; " + ", ".join(map(" ".join, each.versions.items())) for each in used)
    facts = [
        ("Description", card.description),
        ("Starts from", " and ".join(f"{each.hub_id or each.network} ({each.sha256[:12]})" for each in card.backbones)),
    ]
    facts.append(("Learned from", "; ".join(f"{s.name} ({s.faces:,}; {s.terms})" for s in card.training_sets)))
    facts += [("Terms", card.terms), *(("Run on", text) for text in dict.fromkeys(software))]
    if card.lineage:
        facts.append(("Adapted from", f"{card.lineage.parent_name}, SHA-256 {card.lineage.parent_sha256}"))
        facts += [("Safety check", "{}: {}. {}".format(*wording.check_row(each))) for each in card.lineage.checks]
    return {
        "name": card.name,
        "sha256": sha256,
        "method": list(dict.fromkeys(text for each in distinct.values() for text in prose.method(each, card))),
        "facts": [row for row in facts if row[1]],
        "validation": [wording.validation_row(result) for result in card.validation],
        "blind_spots": card.blind_spots,
        "adapted_on": sorted([name, digest] for digest, name in card.lineage.adapted_on.items())
        if card.lineage
        else [],
    }


def other_files_page(files: Sequence[OtherFile]) -> Data | None:
    rows = [[str(each.path), f"{each.size:,}", each.kind] for each in files[:_MOST_OTHER_FILES_PRINTED]]
    these = "them all" if len(rows) == len(files) else f"them all, and the first {len(rows)} follow"
    return (
        {"count": wording.other_files(files), "note": f"{data.OTHER_FILES} lists {these}.", "rows": rows}
        if files
        else None
    )
