"""A clip to try the product on, made from the public-domain portrait of Grace Hopper that matplotlib ships."""

from importlib.resources import files
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import Colorspace

from seamlight.core.arrays import Picture
from seamlight.core.storage import home, staged
from seamlight.datasets.blends import self_blend
from seamlight.datasets.portraits import Portrait
lazy from seamlight.faces.survey import shared_finder

RATE, FRAMES = 25, 300
BLENDED = range(125, 200)
_SIZE = (1280, 720)
_BLEND_SEED = 0


def portrait() -> Portrait:
    data = (files("matplotlib") / "mpl-data/sample_data/grace_hopper.jpg").read_bytes()
    picture = np.asarray(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB))
    (face,) = shared_finder().find(picture)
    assert face.landmarks is not None
    return Portrait(picture, face.landmarks)


def blended(face: Portrait) -> Picture:
    return self_blend(np.random.default_rng(_BLEND_SEED), face, ()).picture


def demonstration_clip() -> Path:
    """Made once and kept, since cases hold its hash."""
    path = home() / "Demonstration.mp4"
    if path.exists():
        return path
    face = portrait()
    forged = blended(face)
    with staged(path) as draft, av.open(str(draft), "w") as container:
        stream = container.add_stream("libx264", RATE, {"crf": "19", "preset": "ultrafast", "g": str(RATE)})
        stream.codec_context.width, stream.codec_context.height = _SIZE
        stream.codec_context.colorspace = Colorspace.ITU601  # as PyAV converts; untagged HD would be read as BT.709
        for index in range(FRAMES):
            picture = _staged_frame(forged if index in BLENDED else face.picture, index)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        container.mux(stream.encode())
    return path


def _staged_frame(picture: Picture, index: int) -> Picture:
    sway = np.sin(index / FRAMES * 2 * np.pi)
    move = cv2.getRotationMatrix2D((picture.shape[1] / 2, picture.shape[0] / 2), 1.5 * sway, 1)
    move[:, 2] += (384 + 60 * sway, 24)
    frame = cv2.warpAffine(picture, move, _SIZE, borderValue=(24, 27, 33))
    caption, colour = "Demonstration: the photograph, unaltered", (225, 228, 233)
    if index in BLENDED:
        caption, colour = "Demonstration: Seamlight has blended this face", (255, 176, 64)
    (width, _), _ = cv2.getTextSize(caption, cv2.FONT_HERSHEY_SIMPLEX, 0.9, 2)
    return cv2.putText(
        frame, caption, ((_SIZE[0] - width) // 2, 685), cv2.FONT_HERSHEY_SIMPLEX, 0.9, colour, 2, cv2.LINE_AA
    )
