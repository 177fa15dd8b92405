"""A file's own story: its tags, credentials and ending, and the digests that hash sets use."""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

lazy from PIL import UnidentifiedImageError

from seamlight.errors import MediaError
from seamlight.media.content import Content, Excerpt, mapped
from seamlight.media.credentials import Credentials, read_manifests
from seamlight.media.facts import Tag, refuse_if_huge
from seamlight.media.held import first_readable, hold_file
from seamlight.media.kinds import HEAD_BYTES, kind_of
from seamlight.media.trailing import Trailing, trailing_data
from seamlight.runtime.worker import heartbeat
lazy from seamlight.media import tags
lazy from seamlight.media.still import open_image

MOST_TAGS, LONGEST_VALUE = 5000, 100_000


@dataclass(frozen=True)
class Story:
    md5: str
    sha1: str
    tags: tuple[Tag, ...]
    credentials: Credentials
    trailing: Trailing | None
    unread: tuple[str, ...] = ()  # the tags that could not be read, and why


def story_of(path: Path) -> Story:
    """Runs in a worker, for a file that is not being analysed."""
    return read_story(path, first_readable(path)[1].container)


def read_story(path: Path, container: str) -> Story:
    """Runs in a worker. `container` is as in the file's facts."""
    whole, content = hold_file(path).content, _past_any_header(path)
    credentials, claims = read_manifests(content, container)
    tags, unread = _all_tags(content)
    tags = list(dict.fromkeys([*claims, *tags]))
    if len(tags) > MOST_TAGS:
        unread.append(f"{len(tags) - MOST_TAGS:,} tags past the limit of {MOST_TAGS:,}")
    if long := [tag.name for tag in tags if len(tag.value) > LONGEST_VALUE]:
        unread.append(f"{long[0]}, past its first {LONGEST_VALUE:,} characters")
    kept = tuple(Tag(tag.group, tag.name[:200], tag.value[:LONGEST_VALUE]) for tag in tags[:MOST_TAGS])
    return Story(*_digests(whole), kept, credentials, trailing_data(mapped(content)), tuple(unread))


def tags_of(path: Path) -> list[Tag]:
    """Runs in a worker."""
    return _all_tags(_past_any_header(path))[0]


def _past_any_header(path: Path) -> Content:
    """Some recorders put their own before the video."""
    data = mapped(whole := hold_file(path).content)
    return Excerpt(data[start:]) if (start := kind_of(bytes(data[:HEAD_BYTES]), path.name).start) else whole


def _all_tags(content: Content) -> tuple[list[Tag], list[str]]:
    """One damaged block must not hide the others."""
    found: list[Tag] = []
    unread: list[str] = []
    with ExitStack() as stack:
        readers: dict[str, Callable[[], Iterable[Tag]]]
        try:
            image = stack.enter_context(open_image(content))
            refuse_if_huge(*image.size)
            blocks = {"text": tags.text_tags, "EXIF": tags.exif_tags, "XMP": tags.xmp_tags, "IPTC": tags.iptc_tags}
            readers = {name: partial(read, image) for name, read in blocks.items()}
        except UnidentifiedImageError, MediaError:
            readers = {"container": partial(tags.container_tags, content)}
        for name, read in readers.items():
            try:
                found.extend(read())
            except Exception as error:  # the parsers meet damage with whatever error it happens to cause
                unread.append(f"some or all of the {name} tags ({str(error)[:100] or type(error).__name__})")
    return [tag for tag in found if tag.value], unread


def _digests(content: Content) -> tuple[str, str]:
    md5, sha1 = hashlib.md5(usedforsecurity=False), hashlib.sha1(usedforsecurity=False)
    with content.open("rb") as file:
        while block := file.read(1 << 22):
            heartbeat()
            md5.update(block)
            sha1.update(block)
    return md5.hexdigest(), sha1.hexdigest()
