"""Still images, and the animated PNG, WebP and AVIF files that are better read by Pillow than by FFmpeg."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps, ImageSequence, UnidentifiedImageError
from pillow_heif import register_heif_opener

from seamlight.core.arrays import Picture
from seamlight.errors import MediaError
from seamlight.media.content import Content
from seamlight.media.display import small_grey
from seamlight.media.facts import MediaFacts, refuse_if_huge
from seamlight.media.source import GLIMPSE_PIXELS, Frame, Source
from seamlight.runtime.worker import heartbeat

register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # `refuse_if_huge` sets the limit, before any pixel is decoded

TAGS = (ExifTags.Base.Make, ExifTags.Base.Model, ExifTags.Base.Software, ExifTags.Base.DateTime)
ORIENTATIONS = {2: (0, True), 3: (180, False), 4: (180, True), 5: (270, True), 6: (90, False), 7: (90, True)}
ORIENTATIONS[8] = (270, False)

_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "HEIF", "AVIF", "JPEG2000", "PSD", "PPM")
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, KeyError, TypeError)


def open_image(content: Content) -> Image.Image:
    """Reads only its header. Raises `UnidentifiedImageError` if the file is not a still image at all."""
    try:
        return Image.open(content if isinstance(content, Path) else content.open("rb"), formats=_FORMATS)
    except UnidentifiedImageError:
        raise
    except _DAMAGE as error:
        raise MediaError(f"the image is damaged: {error}") from error


def on_black(image: Image.Image) -> Picture:
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
    return np.asarray(image.convert("RGB"))


class Still(Source):
    def __init__(self, content: Content, page: int | None = None, legacy: bool = False) -> None:
        """With no `page`, the file's primary picture."""
        self._image = image = open_image(content)
        # The further pictures in a JPEG, TIFF or HEIC are parts of their own, not motion.
        self._moves = image.format in ("PNG", "WEBP") or (image.format == "AVIF" and not legacy)
        try:
            if page is not None:
                image.seek(page)
            refuse_if_huge(*image.size)
            exif = image.getexif()
            orientation = image.info.get("original_orientation") or exif.get(ExifTags.Base.Orientation, 1)
            rotation, mirrored = ORIENTATIONS.get(orientation, (0, False))
            durations = self._durations()
            self._first = self._convert(0)
        except _DAMAGE as error:
            image.close()
            raise MediaError(f"the image is damaged: {error}") from error
        self.times = np.cumsum([0.0, *durations[:-1]])
        self.facts = MediaFacts(
            container=str(image.format),
            codec=str(image.format).lower(),
            width=self._first.shape[1],
            height=self._first.shape[0],
            frames=len(durations),
            duration=sum(durations),
            pixel_format=image.mode,
            rotation=rotation,
            mirrored=mirrored,
            tags={tag.name: str(exif[tag]).strip("\0 ") for tag in TAGS if tag in exif},
        )

    def scan(self, wanted: Sequence[int], watch: bool = False) -> Iterator[Frame]:
        for index in wanted:
            yield _frame(index, self._convert(index) if index else self._first)

    def close(self) -> None:
        self._image.close()

    def _durations(self) -> list[float]:
        if not self._moves or not getattr(self._image, "is_animated", False):
            return [0.0]
        durations = []
        for page in ImageSequence.Iterator(self._image):
            heartbeat()
            page.load()
            durations.append((page.info.get("duration") or 100) / 1000)
        return durations

    def _convert(self, index: int) -> Picture:
        if self._moves:
            self._image.seek(index)
        image = ImageOps.exif_transpose(self._image)
        if image.mode.startswith("I"):  # Pillow would clip 16-bit grey to white
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        return on_black(image)


class Decoded(Source):
    """A single picture that another library has already decoded."""

    def __init__(self, picture: Picture, facts: MediaFacts) -> None:
        self._picture, self.facts, self.times = picture, facts, np.zeros(1)

    def scan(self, wanted: Sequence[int], watch: bool = False) -> Iterator[Frame]:
        return (_frame(index, self._picture) for index in wanted)

    def close(self) -> None:
        """It holds no file."""


def _frame(index: int, picture: Picture) -> Frame:
    glimpse = partial(cv2.resize, picture, (GLIMPSE_PIXELS, GLIMPSE_PIXELS))
    return Frame(index, picture.view, glimpse, partial(small_grey, picture))
