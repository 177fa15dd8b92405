"""Which of the things that actions need are there. The keys are the `needs` of the table of actions."""

from collections.abc import Sequence

from seamlight.cases.items import Item
from seamlight_app.gui.state.inspection import Inspection
from seamlight_app.gui.state.playback import Playback
from seamlight_app.gui.state.workspace import Workspace

Span = tuple[int, int] | None


def needs_of_case(workspace: Workspace, chosen: Sequence[Item], in_triage: bool) -> dict[str, object]:
    return {
        "": True,
        "case": workspace.case,
        "real case": workspace.real_case,
        "queue": workspace.engine.busy,
        "triage": in_triage,
        "rows": in_triage and chosen,
        "exhibits": any(item.exhibit for item in chosen),
        "one exhibit": len(chosen) == 1 and chosen[0].exhibit,
    }


def needs_of_viewer(
    workspace: Workspace, playback: Playback, inspection: Inspection, selected: Span, to_export: Span
) -> dict[str, object]:
    shown, face, facts = workspace.shown, workspace.face, playback.facts
    playing: dict[str, object] = {"video": facts and facts.frames > 1, "sound": facts and facts.audio_streams}
    if not shown:
        return playing
    return playing | {
        "file": True,
        "picture": shown.exhibit and facts,
        "range": shown.run and selected,
        "clip": shown.run and facts and facts.frames > 1 and to_export,
        "face": face,
        "scored face": face and face.highest,
        "stored face": shown.run and face,
        "stored faces": shown.run and len(shown.faces) > 1,
        "inspected": shown.exhibit and inspection.current,
        "stretch": any(each.track.stretches for each in shown.faces),
        "correction": shown.run and shown.review and shown.review.standing,
    }
