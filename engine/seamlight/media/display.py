"""From a decoded frame to the picture that a player shows."""

import math
from collections.abc import Sequence
from functools import partial

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, Interpolation, VideoReformatter

from seamlight.core.arrays import Picture
from seamlight.media import colour, hdr
from seamlight.media.facts import refuse_if_huge
from seamlight.media.source import GLIMPSE_PIXELS

_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}
_LUMA_FIRST = ("yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv444p", "yuvj444p")
# Repeated chroma would draw steps that a detector could take for seams. With 16-bit output these flags garble colour.
_SMOOTH_CHROMA = Interpolation.BILINEAR | Interpolation.FULL_CHR_H_INT | Interpolation.ACCURATE_RND


class Display:
    """Geometry is fixed by the first frame, so that boxes mean the same throughout the file."""

    def __init__(self, first: av.VideoFrame, pixel_aspect: float, legacy: bool = False) -> None:
        self.rotation, self.mirrored = _orientation(first)
        self.hdr = first.color_trc in hdr.TRANSFERS
        self.assumed_bt709 = not legacy and colour.is_untagged_hd(first)
        self._pixel_aspect, self._legacy = pixel_aspect, legacy
        self._size = (max(1, round(first.width * pixel_aspect)), first.height)
        refuse_if_huge(*self._size)
        self.width, self.height = self._size[::-1] if self.rotation % 180 else self._size
        self._to_picture, self._to_glimpse = VideoReformatter(), VideoReformatter()
        self._coded_size = first.width, first.height

    def picture(self, frame: av.VideoFrame) -> Picture:
        picture = self._to_rgb(frame)
        if picture.shape[1::-1] != self._size:
            picture = self._fit(picture)
        return self._upright(picture)

    def grey(self, frame: av.VideoFrame, size: tuple[int, int]) -> Picture:
        if (frame.width, frame.height) != self._coded_size:
            return small_grey(self.picture(frame), size)
        planar = frame if frame.format.name in _LUMA_FIRST else frame.reformat(format="gray")
        return self._upright(reduced(_plane(planar, 0), size[::-1] if self.rotation % 180 else size))

    def glimpse(self, frame: av.VideoFrame) -> Picture:
        size = 2 * GLIMPSE_PIXELS
        small = self._to_glimpse.reformat(
            frame, size, size, "rgb24", self._matrix(frame), interpolation=Interpolation.POINT, threads=1
        )
        return cv2.resize(small.to_ndarray(), (GLIMPSE_PIXELS, GLIMPSE_PIXELS), interpolation=cv2.INTER_AREA)

    def _upright(self, picture: Picture) -> Picture:
        if self.mirrored:
            picture = cv2.flip(picture, 1)
        return cv2.rotate(picture, _TURNS[self.rotation]) if self.rotation else np.ascontiguousarray(picture)

    def _matrix(self, frame: av.VideoFrame) -> Colorspace | None:
        return None if self._legacy else colour.matrix_for(frame)

    def _to_rgb(self, frame: av.VideoFrame) -> Picture:
        convert = partial(
            self._to_picture.reformat, frame, src_colorspace=self._matrix(frame), dst_color_range=ColorRange.JPEG
        )
        deep = colour.beyond_ffmpeg(frame, self._to_picture)
        if frame.color_trc in hdr.TRANSFERS:
            if deep is None:
                deep = convert(format="rgb48le", interpolation=Interpolation.BICUBIC).to_ndarray()
            return hdr.to_standard_range(deep, frame.color_trc)
        if deep is not None:
            return cv2.convertScaleAbs(deep, alpha=1 / 257)
        return _interleaved(convert(format="gbrp", interpolation=_SMOOTH_CHROMA))

    def _fit(self, picture: Picture) -> Picture:
        """Squares the pixels. If the size changed mid-stream, also fits the picture in without stretching it."""
        width, height = self._size
        natural = max(1, round(picture.shape[1] * self._pixel_aspect)), picture.shape[0]
        scale = min(width / natural[0], height / natural[1])
        across, down = (max(1, round(length * scale)) for length in natural)
        fitted = cv2.resize(picture, (across, down), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
        left, top = (width - across) // 2, (height - down) // 2
        return cv2.copyMakeBorder(fitted, top, height - down - top, left, width - across - left, cv2.BORDER_CONSTANT)


def small_grey(picture: Picture, size: tuple[int, int]) -> Picture:
    return reduced(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), size)


def reduced(picture: Picture, size: Sequence[int]) -> Picture:
    """By averaging. OpenCV halves a picture several times as fast as it takes any other step."""
    while all(side % 2 == 0 and side >= 2 * wanted for side, wanted in zip(picture.shape[1::-1], size, strict=True)):
        picture = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def _plane(frame: av.VideoFrame, number: int) -> Picture:
    plane = frame.planes[number]
    return np.ndarray((frame.height, frame.width), np.uint8, memoryview(plane), strides=(plane.line_size, 1))


def _interleaved(planar: av.VideoFrame) -> Picture:
    """FFmpeg makes planar RGB over twice as fast as it does packed, and to the same values for usual video."""
    green, blue, red = (_plane(planar, number) for number in range(3))
    return cv2.merge([red, green, blue])


def _orientation(frame: av.VideoFrame) -> tuple[int, bool]:
    """PyAV's `rotation` ignores mirroring, so this reads the whole display matrix."""
    data = frame.side_data.get("DISPLAYMATRIX")
    if data is None:
        return 0, False
    a, b, _, c, d = (float(value) for value in np.frombuffer(bytes(data), np.int32)[:5])
    mirrored = a * d < b * c
    if mirrored:
        a, b = -a, -b
    return round(math.degrees(math.atan2(b, a)) / 90) % 4 * 90, mirrored
