"""The phrases for comparisons and copies."""

from seamlight.comparison.findings import OTHER_MOMENT
from seamlight.comparison.groups import Group, Member
from seamlight.comparison.records import Change, Comparison
from seamlight.reports.wording import count, place, timecode

DIFFERENCE = "Difference beyond compression and colour grading"
CAVEAT = "A difference does not show which file is the original, or what caused it."
CHANGE_COLUMNS = ("From", "To", "Region", "In a face", "Strength")
STRENGTH = "Strength is in multiples of the least difference that is listed."
METHOD = (
    "The two files were aligned in time and space, and sampled frames were compared by brightness. A region is listed "
    "where it differs at least four times as much as compression and colour grading make the rest of that frame differ."
)
COPIES = (
    "Versions of one scene look alike at a glance; only a comparison shows whether one was altered. The best quality "
    "is the most pixels, and then the most data. A stated date can be wrong or forged."
)
NO_COPIES = "No copies were found. A cropped or much shortened copy can be missed."
_MOST_STRETCHES = 6


def headline(result: Comparison) -> str:
    if not result.same_scene:
        return "Unrelated: no picture that the two share was found"
    if not result.changes:
        return "Same scene; no difference found" + (" in what could be compared" if result.not_compared else "")
    in_faces = sum(change.in_face for change in result.changes)
    return f"Same scene; {count(len(result.changes), 'difference')}, {in_faces or 'none'} in a face"


def explanation(result: Comparison) -> list[str]:
    """How the two line up, and what was left out."""
    parts = "Only part {} of this file and part {} of the reference were compared.".format(*result.parts)
    lines = [parts] if result.other_parts else []
    if not (aligned := result.alignment):
        return [*lines, "A very small or heavily changed excerpt can be missed."]
    lines += [OTHER_MOMENT] if result.same_movement is False else []
    if aligned.speed:
        first, *later = aligned.segments
        side = "into" if first.offset >= -0.0005 else "before"
        lines.append(f"It begins {timecode(abs(first.offset))} {side} the reference.")
        cuts = [now.start for then, now in zip(aligned.segments, later, strict=False) if now.offset != then.offset]
        lines += (
            [f"It jumps to another place in the reference near {_some(list(map(timecode, cuts)))}."] if cuts else []
        )
        lines += [f"It plays the same frames at {aligned.speed:.3f} times the speed."] if aligned.speed != 1 else []
    lines.append(f"It is {'mirrored, and ' * aligned.mirrored}at {aligned.scale:.0%} of the reference's scale.")
    lines.append(f"{count(result.frames_compared, 'frame')} compared, over {result.share_compared:.0%} of the picture.")
    if gaps := [f"{timecode(start)} to {timecode(end)}" for start, end in result.not_compared]:
        lines.append(f"Not compared, being damaged or unlike anything in the reference: {_some(gaps)}.")
    return [*lines, CAVEAT if result.changes else "A slight or brief change, or one of hue alone, can be missed."]


def change_row(change: Change) -> list[str]:
    times = [timecode(change.start), timecode(change.end)] if change.end else ["–", "–"]
    return [*times, place(change.box), "yes" if change.in_face else "no", f"{change.strength:.1f}"]


def group_title(group: Group) -> str:
    return f"{len(group.members):,} {'identical files' if group.identical else 'versions of one scene'}"


def member_notes(group: Group) -> dict[Member, str]:
    best, earliest, notes = group.best, group.earliest, {}
    firsts: dict[str, Member] = {}
    for member in group.members:
        first = firsts.setdefault(member.sha256, member)
        applies = {
            "best quality": member is best,
            f"earliest stated date, {member.signature and member.signature.date}": member is earliest,
            f"identical to {first.path.name}": member is not first,
        }
        notes[member] = "" if group.identical else "; ".join(text for text, so in applies.items() if so)
    return notes


def _some(items: list[str]) -> str:
    more = f" and {len(items) - _MOST_STRETCHES} more" if len(items) > _MOST_STRETCHES else ""
    return ", ".join(items[:_MOST_STRETCHES]) + more
