"""Still images, and the animated PNG and WebP files that FFmpeg does not read."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps, ImageSequence
from pillow_heif import register_heif_opener

from seamlight.core.arrays import Picture
from seamlight.errors import MediaError
from seamlight.media.facts import MediaFacts, refuse_if_huge
from seamlight.media.source import GLIMPSE_PIXELS, Frame, Source
from seamlight.runtime.worker import heartbeat

register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # `refuse_if_huge` sets the limit, before any pixel is decoded

_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "HEIF", "AVIF")
_TAGS = (ExifTags.Base.Make, ExifTags.Base.Model, ExifTags.Base.Software, ExifTags.Base.DateTime)
_ORIENTATIONS = {2: (0, True), 3: (180, False), 4: (180, True), 5: (270, True), 6: (90, False), 7: (90, True)}
_ORIENTATIONS[8] = (270, False)
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError, RuntimeError)


class Still(Source):
    def __init__(self, path: Path) -> None:
        """Raises `UnidentifiedImageError` if the file is not a still image at all."""
        self._image = image = Image.open(path, formats=_FORMATS)
        try:
            refuse_if_huge(*image.size)
            exif = image.getexif()
            orientation = image.info.get("original_orientation") or exif.get(ExifTags.Base.Orientation, 1)
            rotation, mirrored = _ORIENTATIONS.get(orientation, (0, False))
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
            tags={tag.name: str(exif[tag]).strip("\0 ") for tag in _TAGS if tag in exif},
        )

    def scan(self, wanted: Sequence[int], watch: bool = False) -> Iterator[Frame]:
        for index in wanted:
            picture = self._convert(index) if index else self._first
            yield Frame(index, picture.view, partial(cv2.resize, picture, (GLIMPSE_PIXELS, GLIMPSE_PIXELS)))

    def close(self) -> None:
        self._image.close()

    def _durations(self) -> list[float]:
        # The further pictures in a JPEG, TIFF or HEIC are previews, pages or depth maps, not motion.
        if self._image.format not in ("PNG", "WEBP") or not getattr(self._image, "is_animated", False):
            return [0.0]
        durations = []
        for page in ImageSequence.Iterator(self._image):
            heartbeat()
            page.load()
            durations.append((page.info.get("duration") or 100) / 1000)
        return durations

    def _convert(self, index: int) -> Picture:
        if self._image.format in ("PNG", "WEBP"):
            self._image.seek(index)
        image = ImageOps.exif_transpose(self._image)
        if image.mode.startswith("I"):  # Pillow would clip 16-bit grey to white
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        if image.has_transparency_data:
            image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
        return np.asarray(image.convert("RGB"))
