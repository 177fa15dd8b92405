"""The pages of a TIFF. Pillow reads the usual ones, and OpenCV those with more than eight bits."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, UnidentifiedImageError
from tifffile import PHOTOMETRIC, TiffFile, TiffPage

from seamlight.errors import MediaError
from seamlight.media.content import Content, mapped
from seamlight.media.facts import MediaFacts, refuse_if_huge
from seamlight.media.source import Source
from seamlight.media.still import ORIENTATIONS, TAGS, Decoded, Still, on_black
from seamlight.runtime.worker import heartbeat

_MAPS = (PHOTOMETRIC.MASK, PHOTOMETRIC.DEPTH_MAP, PHOTOMETRIC.SEMANTIC_MASK)
_MOST_PAGES_LISTED = 5000


class Page(NamedTuple):
    position: int
    size: tuple[int, int]
    bits: int
    deep: bool
    orientation: int
    tags: dict[str, str]


def pages_of(content: Content) -> list[Page | str]:
    """Each page that is a picture in its own right, or why it cannot be read."""
    found: list[Page | str] = []
    try:
        with content.open("rb") as file, TiffFile(file, name="exhibit", is_lsm=False, is_ndpi=False) as opened:
            found.extend(_pages(opened))
    except Exception as error:  # tifffile meets damage with whatever error it happens to cause
        found.append(f"the image is damaged: {error}")
    return found or ["the image is damaged: it has no page"]


def open_page(content: Content, page: Page) -> Source:
    refuse_if_huge(*page.size)
    if page.deep:
        return _deep(content, page)
    try:
        return Still(content, page.position)
    except UnidentifiedImageError:  # Pillow gives up on the whole file if it cannot read the first page
        return _deep(content, page)


def _pages(opened: TiffFile) -> Iterator[Page | str]:
    pages = [page.aspage() for page in opened.pages[:_MOST_PAGES_LISTED]]
    widest = max((page.imagewidth for page in pages), default=0)
    for position, page in enumerate(pages):
        heartbeat()
        if page.photometric not in _MAPS and not (page.is_reduced and page.imagewidth < widest):
            yield _describe(position, page)
        if page.is_reduced and page.subifds:
            yield "it is a camera's raw picture, of which only the preview can be read"
    if pages and _next_page_at(opened, pages[-1]):
        yield "the list of pages is damaged, cut short or too long"


def _next_page_at(opened: TiffFile, page: TiffPage) -> int:
    """Zero after the last page. tifffile only logs a list that leads on to nowhere."""
    layout, file = opened.tiff, opened.filehandle
    order = "little" if layout.byteorder == "<" else "big"
    file.seek(page.offset)
    tags = int.from_bytes(file.read(layout.tagnosize), order)  # type: ignore[arg-type]
    file.seek(page.offset + layout.tagnosize + tags * layout.tagsize)
    return any(file.read(layout.offsetsize))


def _describe(position: int, page: TiffPage) -> Page:
    bits = int(np.max(page.bitspersample))
    deep = bits > 8 and page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB)
    tags = {tag.name: str(value) for tag in TAGS if (value := page.tags.valueof(tag.value))}
    return Page(position, (page.imagewidth, page.imagelength), bits, deep, int(page.tags.valueof(274, 1)), tags)


def _deep(content: Content, page: Page) -> Source:
    try:
        span = page.position, page.position + 1
        _, (samples,) = cv2.imdecodemulti(np.frombuffer(mapped(content), np.uint8), cv2.IMREAD_UNCHANGED, range=span)
    except (cv2.error, ValueError) as error:
        raise MediaError("the image is damaged, or stored in a way that cannot be read") from error
    levels = np.nan_to_num(samples.astype(np.float32), copy=False, posinf=0)
    levels *= 255 / _white(levels, samples.dtype, page.bits)
    picture = levels.round().clip(0, 255).astype(np.uint8)
    if picture.ndim == 3:
        picture = picture[..., [2, 1, 0, 3][: picture.shape[2]]]
    picture = on_black(Image.fromarray(picture))
    rotation, mirrored = ORIENTATIONS.get(page.orientation, (0, False))  # OpenCV has applied it
    depth = f"{page.bits}-bit {'float' if samples.dtype.kind == 'f' else 'integer'}"
    height, width = picture.shape[:2]
    facts = MediaFacts("TIFF", "tiff", width, height, 1, 0, depth, rotation, mirrored, tags=page.tags)
    return Decoded(picture, facts)


def _white(levels: np.ndarray, stored: np.dtype, bits: int) -> float:
    """Floats have no fixed white, and cameras put 12 bits in 16, so it is the lowest usual one that fits."""
    if stored.kind == "f":
        highlight = float(np.percentile(levels[::4, ::4], 99))
        return next((white for white in (1, 255, 65535) if highlight <= 4 * white), highlight)
    full = int(np.iinfo(stored).max)
    # OpenCV has already widened 10, 12 and 14 bits to 16.
    usual = (255, 4095, 65535) if bits in (16, 32) else ()
    return next((white for white in usual if levels.max() <= white < full), full)
