"""What cameras, editors and messengers do to genuine and forged faces alike."""

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import Colorspace
from numpy.random import Generator

from seamlight.core.arrays import Picture, as_picture
from seamlight.datasets.warps import smooth_noise
from seamlight.faces.records import Region
from seamlight.media.files import open_media


def resample(rng: Generator, picture: Picture, factor: float) -> Picture:
    small = cv2.resize(picture, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
    kernel = cv2.INTER_CUBIC if rng.random() < 0.6 else cv2.INTER_LINEAR
    return cv2.resize(small, picture.shape[1::-1], interpolation=kernel)


def sharpen(picture: Picture, amount: float, radius: float = 1.0) -> Picture:
    return cv2.addWeighted(picture, 1 + amount, cv2.GaussianBlur(picture, (0, 0), radius), -amount, 0)


def jpeg(picture: Picture, quality: int) -> Picture:
    _, data = cv2.imencode(".jpg", picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR_RGB))


def h264(picture: Picture, quantiser: int, before: Sequence[Picture] = ()) -> Picture:
    """The picture after a round trip through a real H.264 encoder, predicted from the frames `before` it."""
    height, width = picture.shape[:2]
    evens = [cv2.copyMakeBorder(each, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE) for each in (*before, picture)]
    encoder = av.CodecContext.create("libx264", "w")
    assert isinstance(encoder, av.VideoCodecContext)
    encoder.height, encoder.width = evens[0].shape[:2]
    encoder.pix_fmt, encoder.time_base, encoder.thread_count = "yuv420p", Fraction(1, 25), 1
    encoder.options = {"qp": str(quantiser), "preset": "veryfast"}
    if before:  # the key frame is much the better, as what stays still is in a real video
        encoder.options |= {"x264-params": "ipratio=3:bframes=0:scenecut=0"}
    frames = [av.VideoFrame.from_ndarray(even, format="rgb24") for even in evens]
    packets = [packet for frame in (*frames, None) for packet in encoder.encode(frame)]
    decoder = av.CodecContext.create("h264", "r")
    decoder.thread_count = 1
    *_, frame = (frame for packet in (*packets, None) for frame in decoder.decode(packet))
    return frame.to_ndarray(format="rgb24")[:height, :width]


def in_motion(rng: Generator, picture: Picture, head: Region) -> Picture:
    """A moving head in a compressed video: smeared before a background that stays sharp, much as a swap is."""
    ys, xs = np.indices(picture.shape[:2], np.float32)
    moving = np.clip(3 - 3.5 * np.hypot(xs - head.x, ys - head.y) / head.side, 0, 1)[..., None]
    drift = rng.normal(0, 0.03, 2) + smooth_noise(rng, picture.shape, 9, 2) * rng.uniform(0.01, 0.03)
    shift = (moving * drift * head.side).astype(np.float32)
    grid = np.dstack([xs, ys])
    before = [
        cv2.remap(picture, grid + shift * back, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
        for back in (3, 2, 1)
    ]
    return h264(picture, int(rng.triangular(24, 32, 42)), before)


def recompress(source: Path, destination: Path, crf: int, longest_side: int) -> Path:
    """A copy of a video as a messenger would pass it on: scaled down and encoded again."""
    with open_media(source) as video, av.open(str(destination), "w") as container:
        facts = video.facts
        shrink = min(1.0, longest_side / max(facts.width, facts.height))
        size = 2 * round(facts.width * shrink / 2), 2 * round(facts.height * shrink / 2)
        stream = container.add_stream("libx264", round(facts.frame_rate), {"crf": str(crf), "preset": "veryfast"})
        stream.codec_context.width, stream.codec_context.height = size
        stream.codec_context.colorspace = Colorspace.ITU601  # as PyAV converts; untagged HD would be read as BT.709
        stream.codec_context.thread_count = 1  # the result would otherwise depend on the number of cores
        for frame in video.scan(range(facts.frames)):
            picture = cv2.resize(frame.picture(), size, interpolation=cv2.INTER_AREA)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        container.mux(stream.encode())
    return destination


def relight(rng: Generator, picture: Picture) -> Picture:
    """Another room and camera: exposure, white balance, uneven light, sometimes no colour at all."""
    light = picture.astype(np.float32) / 255
    if rng.random() < 0.4:
        light *= np.exp(smooth_noise(rng, light.shape, int(rng.integers(2, 6))) * np.float32(rng.uniform(0, 0.22)))
    grey = cv2.transform(light, np.full((3, 3), 1 / 3))
    colourless = rng.random() < 0.05
    light = grey + (light - grey) * np.float32(0 if colourless else rng.uniform(0.65, 1.3))
    exposure = rng.uniform(0.25, 0.7) if rng.random() < 0.2 else rng.uniform(0.8, 1.2)
    balance = np.exp(rng.normal(0, 0 if colourless else 0.045, 3))
    light = np.clip(light, 0, 1) ** np.float32(np.exp(rng.normal(0, 0.16))) * (balance * exposure).astype(np.float32)
    haze = np.float32(rng.uniform(0, 0.15) if rng.random() < 0.25 else 0)
    return as_picture((light * (1 - haze) + haze) * 255)


def transmit(rng: Generator, picture: Picture, moving: Region | None = None) -> Picture:
    """Focus, noise reduction, grain and compression, in the order that they happen."""
    if rng.random() < 0.2:
        picture = resample(rng, picture, rng.uniform(0.5, 0.9))
    elif rng.random() < 0.1:
        streak = np.zeros((5, 5), np.float32)
        x, y = (int(value) for value in rng.integers(0, 5, 2))
        cv2.line(streak, (x, y), (4 - x, 4 - y), 1.0)
        picture = cv2.filter2D(picture, -1, streak / streak.sum())
    if rng.random() < 0.15:
        picture = cv2.bilateralFilter(picture, 5, rng.uniform(10, 35), 2)
    if rng.random() < 0.2:
        picture = sharpen(picture, rng.uniform(0.3, 1.2), rng.uniform(0.8, 1.6))
    if rng.random() < 0.2:
        grain = rng.spawn(1)[0].normal(0, rng.uniform(1, 5), (*picture.shape[:2], 1))
        picture = as_picture(picture + grain)
    if moving:
        picture = in_motion(rng, picture, moving)
    elif rng.random() < 0.6:
        picture = h264(picture, int(rng.triangular(16, 22, 37)))
    if rng.random() < 0.4:
        picture = jpeg(picture, int(rng.triangular(35, 90, 98)))
    return picture
