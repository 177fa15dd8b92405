"""Every picture in a file: its video streams, pages, further pictures and the video of a motion photo.

Thumbnails, depth maps and gain maps are not parts. This runs in the worker process.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple, NoReturn

from PIL import Image, ImageChops, ImageStat, UnidentifiedImageError

from seamlight.errors import MediaError
from seamlight.media import appended, tiff
from seamlight.media.archives import members_of
from seamlight.media.container import stream_positions
from seamlight.media.content import Content, Excerpt, mapped
from seamlight.media.facts import refuse_if_huge
from seamlight.media.files import content_of, explained
from seamlight.media.kinds import HEAD_BYTES, Family, kind_of
from seamlight.media.source import Source
from seamlight.media.still import Still, open_image
from seamlight.media.video import Video

MOST_PARTS = 500
_MOST_JPEGS_IN_A_PHOTOGRAPH = 8  # more than that, with no index of them, are a recording

_SAME_PICTURE = 4  # the mean difference in grey levels between tiny copies

_PICTURE_INDEX = b"MPF\0"
_MAP = re.compile(rb"hdrgm:|HDRGainMap|iso:ts:21496|AuxiliaryImageType|depthData:|portraitEffectsMatte")


class _Listed(NamedTuple):
    name: str
    open: Callable[[], Source]


class MediaFile:
    def __init__(self, path: Path, legacy: bool = False) -> None:
        self.path, self.legacy = path, legacy
        self.content = content_of(path)
        with explained():
            found = _first_only(self.content) if legacy else _parts(path, self.content)
            self._parts = list(islice(found, MOST_PARTS + 1))
        if len(self._parts) > MOST_PARTS:
            self._parts[-1] = _unread("all further parts", f"past the limit of {MOST_PARTS} parts in one file")

    @property
    def names(self) -> list[str]:
        return [part.name for part in self._parts]

    def open(self, number: int) -> Source:
        if not 1 <= number <= len(self._parts):
            raise MediaError(f"the file has no part {number}")
        with explained():
            source = self._parts[number - 1].open()
        if len(self._parts) > 1:
            name = self._parts[number - 1].name
            source.facts = replace(source.facts, part=number, parts=len(self._parts), part_name=name)
        return source


def _first_only(content: Content) -> Iterator[_Listed]:
    def first() -> Source:
        try:
            return Still(content, legacy=True)
        except UnidentifiedImageError:
            return Video(content, None, legacy=True)

    yield _Listed("", first)


def _parts(path: Path, content: Content) -> Iterator[_Listed]:
    with content.open("rb") as file:
        head = file.read(HEAD_BYTES)
    kind = kind_of(head, path.name)
    if kind.family is Family.ZIP:
        held = "each of its members is a file of its own" if members_of(path) else "it holds no files"
        raise MediaError(f"a ZIP archive: {held}")
    if kind.family is Family.UNSUPPORTED:
        raise MediaError(f"{kind.name}, a kind of file that Seamlight does not read: unpack or convert it first")
    if kind.start:
        content, head = Excerpt(mapped(content)[kind.start :]), head[kind.start :]
    if head.startswith(b"\xff\xd8\xff"):
        yield from _of_jpeg(content)
        return
    if head.startswith((b"II", b"MM")) and kind.name == "still":
        yield from _of_tiff(content)
    else:
        try:
            with open_image(content) as image:
                pictures = _picture_order(image)
        except UnidentifiedImageError:
            yield from _of_video(content, "video stream")
            return
        yield from (_Listed(f"picture {n}", partial(Still, content, page)) for n, page in enumerate(pictures, 1))
        if head[4:8] == b"ftyp" and b"msf1" in head[: int.from_bytes(head[:4])] and b"avis" not in head[:64]:
            yield from _of_inner_video(content, "image sequence", moving_only=True)
    for piece in appended.videos_in(data := mapped(content)):
        yield from _of_inner_video(Excerpt(data[piece.start : piece.end]), "embedded video")


def _picture_order(image: Image.Image) -> list[int | None]:
    """The primary picture first. libheif lists neither thumbnails nor auxiliary pictures among these."""
    others = range(getattr(image, "n_frames", 1)) if image.format == "HEIF" else ()
    return [None, *(page for page in others if page != image.tell())]


def _of_tiff(content: Content) -> Iterator[_Listed]:
    for number, page in enumerate(tiff.pages_of(content), 1):
        if isinstance(page, str):
            yield _unread(f"page {number}", page)
        else:
            yield _Listed(f"page {number}", partial(tiff.open_page, content, page))


def _of_video(content: Content, name: str, moving_only: bool = False) -> list[_Listed]:
    positions = stream_positions(content, moving_only)
    return [
        _Listed(f"{name} {number}" if len(positions) > 1 else name, partial(Video, content, position))
        for number, position in enumerate(positions, 1)
    ]


def _of_inner_video(content: Content, name: str, moving_only: bool = False) -> list[_Listed]:
    try:
        return _of_video(content, name, moving_only)
    except MediaError as error:
        return [_unread(name, str(error))]


def _of_jpeg(content: Content) -> Iterator[_Listed]:
    data = mapped(content)
    first, *rest = list(islice(appended.pieces_of_jpeg(data), 2 * MOST_PARTS)) or [appended.Piece(0, len(data))]
    if _is_recording(first, rest):
        yield from _of_video(Excerpt(data, "mjpeg"), "video stream")
        return
    yield _Listed("picture 1", partial(_picture, content))
    previews, pictures = _previews(content), 1
    for piece in rest:
        excerpt = Excerpt(data[piece.start : piece.end])
        if piece.is_video:
            yield from _of_inner_video(excerpt, "embedded video")
        elif not _is_auxiliary(piece, excerpt, content, previews):
            pictures += 1
            yield _Listed(f"picture {pictures}", partial(_picture, excerpt))


def _picture(content: Content) -> Source:
    try:
        return Still(content)
    except UnidentifiedImageError as error:
        raise MediaError("the image is damaged: its header cannot be read") from error


def _is_recording(first: appended.Piece, rest: list[appended.Piece]) -> bool:
    if not rest or _PICTURE_INDEX in first.metadata or any(piece.is_video for piece in rest):
        return False
    back_to_back = rest[0].start - first.end < 8 and all(piece.size == first.size for piece in rest)
    return len(rest) >= _MOST_JPEGS_IN_A_PHOTOGRAPH or (back_to_back and not _MAP.search(rest[0].metadata))


def _previews(content: Content) -> set[int]:
    """The lengths of the pictures that an MPO's index calls thumbnails."""
    with suppress(MediaError, UnidentifiedImageError), open_image(content) as image:
        entries = getattr(image, "mpinfo", {}).get(0xB002, ())
        return {entry["Size"] for entry in entries if "Thumbnail" in entry["Attribute"]["MPType"]}
    return set()


def _is_auxiliary(piece: appended.Piece, excerpt: Excerpt, content: Content, previews: set[int]) -> bool:
    """A map says that it is one, or is grey and smaller. A thumbnail is indexed as one, or is a much smaller copy."""
    if _MAP.search(piece.metadata):
        return True
    with suppress(MediaError, OSError), open_image(excerpt) as image, open_image(content) as photograph:
        indexed = any(0 <= length - len(excerpt.data) < 512 for length in previews)  # it may be padded
        if image.width < photograph.width and (indexed or (image.mode == "L" != photograph.mode)):
            return True
        return 2 * image.width <= photograph.width and _look_alike(image, photograph)
    return False


def _look_alike(*images: Image.Image) -> bool:
    for image in images:
        refuse_if_huge(*image.size)
        image.draft("L", (32, 32))
    difference = ImageChops.difference(*(image.convert("L").resize((32, 32)) for image in images))
    return ImageStat.Stat(difference).mean[0] < _SAME_PICTURE


def _unread(name: str, cause: str) -> _Listed:
    def refuse() -> NoReturn:
        raise MediaError(cause)

    return _Listed(name, refuse)
