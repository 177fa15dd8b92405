"""Which matrix turns a frame's samples into RGB. The tags are those of ITU-T H.273."""

import cv2
import numpy as np
from av import VideoFrame
from av.video.reformatter import ColorRange, Colorspace, Interpolation, VideoReformatter

from seamlight.core.arrays import Picture

_UNSTATED = (2, 3)
_FFMPEG_CONVERTS = (0, 1, 4, 5, 6, 7, 9)
_CHROMA_DERIVED = (12, 13)
_BY_PRIMARIES = {1: Colorspace.ITU709, 4: Colorspace.ITU601, 5: Colorspace.ITU601, 6: Colorspace.ITU601}
_BY_PRIMARIES |= {7: Colorspace.SMPTE240M, 9: Colorspace.BT2020}
_BT2020_CONSTANT_LUMINANCE = 10

_YCGCO = np.array([[1, -1, 1], [1, 1, 0], [1, -1, -1]], float)
_YCGCO_REVERSIBLE = _YCGCO * (1, 0.5, 0.5)
_RGB_TO_LMS = np.array([[1688, 2146, 262], [683, 2951, 462], [99, 309, 3688]]) / 4096
_LMS_TO_ICTCP = np.array([[2048, 2048, 0], [6610, -13613, 7003], [17933, -17390, -543]]) / 4096
_LMS_TO_IPT = np.array([[1638, 1638, 820], [18248, -19870, 1622], [3300, 1463, -4763]]) / 4096
# ICtCp and IPT are undone without going through linear light, which is exact for greys and close for skin.
_TO_RGB = {
    8: _YCGCO,
    11: np.array([[0.991902, 0, 2], [1, 0, 0], [1 / 0.986566, 2 / 0.986566, 0]]),
    14: np.linalg.inv(_LMS_TO_ICTCP @ _RGB_TO_LMS),
    15: np.linalg.inv(_LMS_TO_IPT @ _RGB_TO_LMS),
    16: 4 * _YCGCO_REVERSIBLE,
    17: 2 * _YCGCO_REVERSIBLE,
}


def is_untagged_hd(frame: VideoFrame) -> bool:
    """Larger than any standard-definition picture, which is where players switch to BT.709."""
    return frame.colorspace in _UNSTATED and (frame.width >= 1280 or frame.height > 576) and not frame.format.is_rgb


def matrix_for(frame: VideoFrame) -> Colorspace | None:
    """What to tell FFmpeg in place of a tag that it would refuse or misread. None leaves the tag as it is."""
    if frame.colorspace in _FFMPEG_CONVERTS or frame.format.is_rgb:
        return None
    if frame.colorspace == _BT2020_CONSTANT_LUMINANCE:
        return Colorspace.BT2020
    if frame.colorspace in _CHROMA_DERIVED:
        return _BY_PRIMARIES.get(frame.color_primaries, Colorspace.ITU709)
    return Colorspace.ITU709 if is_untagged_hd(frame) else Colorspace.ITU601


def beyond_ffmpeg(frame: VideoFrame, reformatter: VideoReformatter) -> Picture | None:
    """16-bit RGB, if the frame's matrix is one that FFmpeg's scaler does not have."""
    if frame.colorspace not in _TO_RGB or frame.format.is_rgb or len(frame.format.components) < 3:
        return None
    planar = reformatter.reformat(
        frame,
        format="yuv444p16le",
        src_colorspace=Colorspace.ITU709,  # the same on both sides, so that only the size and range change
        dst_colorspace=Colorspace.ITU709,
        dst_color_range=ColorRange.JPEG,
        interpolation=Interpolation.BICUBIC,
    )
    shape = planar.height, planar.width
    planes = [np.ndarray(shape, np.uint16, memoryview(p), strides=(p.line_size, 2)) for p in planar.planes]
    matrix = _TO_RGB[frame.colorspace]
    return cv2.transform(cv2.merge(planes), np.column_stack([matrix, -matrix @ (0, 32768, 32768)]))
