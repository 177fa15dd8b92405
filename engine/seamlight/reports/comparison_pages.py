"""What the report says and shows of comparisons and copies."""

from pathlib import Path
from typing import Any

from seamlight.cases.comparisons import KeptComparison
from seamlight.cases.evidence import check_unchanged
from seamlight.comparison.groups import Group
from seamlight.errors import MediaError
from seamlight.reports import comparison_wording, data, figures
from seamlight.runtime.worker import Worker

_MOST_CHANGES_PRINTED, _MOST_FRAMES_SHOWN = 40, 3


def comparison_page(kept: KeptComparison, folder: Path, worker: Worker) -> dict[str, Any]:
    """Also writes its figures under `folder`."""
    result, frames = kept.result, []
    check_unchanged(kept.reference)  # it may not be among the exhibits that were chosen for the report
    lines = comparison_wording.explanation(result)
    if aligned := result.alignment:
        shown: list[int | None] = [*dict.fromkeys(change.frame for change in result.ranked)]
        for number, frame in enumerate(shown[:_MOST_FRAMES_SHOWN] or [None], 1):
            stem = f"{figures.FOLDER}/comparison-{kept.id}-{number}"
            try:
                caption = worker.call(figures.write_pair, folder, stem, *kept.sources, aligned, frame)
                frames.append({"stem": stem, "caption": caption})
            except MediaError as error:
                lines.append(f"A frame cannot be shown: {error}.")
        lines.append(comparison_wording.METHOD)
    rows = [comparison_wording.change_row(change) for change in result.changes[:_MOST_CHANGES_PRINTED]]
    more = f" These are the first {len(rows)}; {data.RESULTS} has them all." if len(rows) < len(result.changes) else ""
    return {
        "title": f"Compared with exhibit {kept.reference.id}: {kept.reference.path.name}",
        "sha256": kept.reference.sha256,
        "headline": comparison_wording.headline(result),
        "lines": lines,
        "columns": comparison_wording.CHANGE_COLUMNS,
        "rows": rows,
        "note": comparison_wording.STRENGTH + more,
        "frames": frames,
    }


def group_page(group: Group) -> dict[str, Any]:
    notes = comparison_wording.member_notes(group)
    rows = [[str(member.exhibit), member.path.name, f"{member.size:,}", notes[member]] for member in group.members]
    return {"title": comparison_wording.group_title(group), "rows": rows, "numbers": [row[0] for row in rows]}
