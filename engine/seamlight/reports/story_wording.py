"""The phrases for what a file states of itself."""

from seamlight.analysis.results import Cap, Kind
from seamlight.media.facts import FileTimes
from seamlight.media.origin import camera_in, earliest_date, place_in
from seamlight.media.story import Story

TAGS_CAVEAT = "Anyone can write, change or strip tags. They show what the file states, and their absence shows nothing."

# For a list with no room for the finding itself, the weightiest first.
_HEADLINES: dict[str, str] = {
    Kind.DIFFERS_FROM_REFERENCE: "differs from a reference",
    Kind.CREDENTIALS_ALTERED: "credentials altered",
    Kind.DECLARED_GENERATED: "states that it is generated",
    Kind.GENERATOR_NAMED: "names a generator",
    Kind.TRAILING_DATA: "data after its end",
}
# The outcome already tells of the first, and most videos have the second.
_ROUTINE = (Cap.PARTLY_ASSESSED, Kind.EDITOR_NAMED)


def headline(kinds: tuple[str, ...]) -> str:
    """A kind with no phrase of its own is spelled out."""
    known = [text for kind, text in _HEADLINES.items() if kind in kinds]
    return ", ".join([*known, *(kind.replace("_", " ") for kind in kinds if kind not in (*_HEADLINES, *_ROUTINE))])


def is_strong(kinds: tuple[str, ...]) -> bool:
    """Whether a finding points to a forgery by itself. Many cameras write data after a picture's end."""
    return any(kind in _HEADLINES and kind != Kind.TRAILING_DATA for kind in kinds)


def stated(story: Story | None) -> list[tuple[str, str]]:
    """When, where and with what the file says that it was made."""
    tags = story.tags if story else ()
    rows = ("Stated date", earliest_date(tags)), ("Stated place", place_in(tags)), ("Stated camera", camera_in(tags))
    return [(name, shortened(value, 120)) for name, value in rows if value]


def story_facts(story: Story | None, times: FileTimes | None) -> list[tuple[str, str]]:
    rows = [("MD5", story.md5), ("SHA-1", story.sha1)] if story else []
    if times:
        kept = {"modified": times.modified, "created": times.created, "entry changed": times.changed}
        rows.append(("File-system times", "; ".join(f"{name} {time}" for name, time in kept.items() if time)))
    rows += stated(story)
    if story and story.unread:
        rows.append(("Not read", "; ".join(story.unread)))
    return rows


def shortened(value: str, most: int) -> str:
    return value if len(value) <= most else f"{value[:most]}… ({len(value):,} characters)"
