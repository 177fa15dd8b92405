"""What the file states of itself. Tags can be stripped or forged, so each finding only quotes them."""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from seamlight.analysis.results import Analysis, Finding, Kind
from seamlight.media.credentials import Standing
from seamlight.media.facts import Tag
from seamlight.media.story import Story
from seamlight.runtime.worker import Worker
from seamlight_resources import FOLDER

KINDS = (Kind.CREDENTIALS_ALTERED, Kind.DECLARED_GENERATED, Kind.GENERATOR_NAMED, Kind.TRAILING_DATA, Kind.EDITOR_NAMED)
_QUOTED = 70  # characters


def find(analysis: Analysis, worker: Worker) -> Iterator[Finding]:
    if analysis.story:
        yield from findings_in(analysis.story)


def findings_in(story: Story) -> Iterator[Finding]:
    if story.credentials.standing is Standing.ALTERED:
        codes = ", ".join(story.credentials.problems) or "no cause is given"
        yield Finding(Kind.CREDENTIALS_ALTERED, f"Its Content Credentials no longer match the file ({codes}).")
    if declared := next(_declarations(story.tags), None):
        yield Finding(
            Kind.DECLARED_GENERATED, f"The file states that a generative model made or changed it, {declared}."
        )
    if named := _named(story.tags, _signatures()["generators"]):
        yield Finding(Kind.GENERATOR_NAMED, f"Its tags name a generator or face-swap tool: {named}.")
    if tail := story.trailing:
        kind = "" if tail.kind == "unknown" else f" ({tail.kind})"
        text = f"{tail.size:,} bytes{kind} follow the end of the file's own data, from offset {tail.offset:,}."
        yield Finding(Kind.TRAILING_DATA, text)
    if named := _named(story.tags, _signatures()["editors"]):
        yield Finding(Kind.EDITOR_NAMED, f"Its tags name an editor or re-encoder, as many ordinary files' do: {named}.")


@cache
def _signatures() -> dict[str, Any]:
    return tomllib.loads((FOLDER / "signatures.toml").read_text("utf-8"))


def _declarations(tags: Sequence[Tag]) -> Iterator[str]:
    for rule in _signatures()["declarations"]:
        for tag in tags:
            if _is(tag, rule["tag"]) and (found := re.search(rule["value"], tag.value, re.IGNORECASE)):
                yield f"by {rule['name']} ({_quoted(tag, found)})"


def _named(tags: Sequence[Tag], programs: Mapping[str, Mapping[str, str]]) -> str:
    """Each program once. Only the first is quoted, so that the finding stays a sentence."""
    signatures = _signatures()
    named: dict[str, str] = {}
    searched = [
        (tag, "" if _is(tag, signatures["program_tags"]) else signatures["made_with"])
        for tag in tags
        if not _is(tag, signatures["other_tags"])
    ]
    for tag, lead in searched:
        for name, patterns in programs.items():
            if name not in named and (found := _pattern(lead, **patterns).search(tag.value)):
                named[name] = name if named else f"{name} ({_quoted(tag, found)})"
    return ", ".join(named.values())


@cache
def _pattern(lead: str, anywhere: str = "(?!)", as_program: str = "(?!)") -> re.Pattern[str]:
    return re.compile(rf"(?<![^\W_])(?:{anywhere}|{lead}(?:{as_program}))(?![^\W\d_])", re.IGNORECASE)


def _is(tag: Tag, pattern: str) -> bool:
    return re.search(pattern, tag.name.rpartition("/")[2], re.IGNORECASE) is not None


def _quoted(tag: Tag, found: re.Match[str]) -> str:
    start = 0 if found.end() <= _QUOTED else found.start()
    text = " ".join(tag.value[start : start + _QUOTED].split())
    return f"{tag.group} {tag.name}: “{'…' * bool(start)}{text}{'…' * (start + _QUOTED < len(tag.value))}”"
