"""Real encoded files, made on the spot."""

import zipfile
from contextlib import ExitStack
from fractions import Fraction
from functools import cache

import av
import cv2
import numpy as np
from av.video.reformatter import Colorspace
from PIL import Image

from seamlight.datasets import demonstration


def write_video(path, pictures, rate=25, codec="libx264", options=None, times=None, prepare=None, pixels="yuv420p"):
    """`times` are in milliseconds, for a variable rate. `prepare` may adjust the stream before it is written."""
    defaults = {"crf": "18", "preset": "veryfast", "g": "20"} if codec == "libx264" else {}
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate, defaults | (options or {}))
        for index, picture in enumerate(pictures):
            if index == 0:
                stream.codec_context.height, stream.codec_context.width = picture.shape[:2]
                stream.codec_context.pix_fmt = pixels
                if picture.shape[0] > 576 or picture.shape[1] >= 1280:  # untagged, it would be read as BT.709
                    stream.codec_context.colorspace = Colorspace.ITU601
                if times:
                    stream.codec_context.time_base = Fraction(1, 1000)
                if prepare:
                    prepare(stream)
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            frame.pts, frame.time_base = (times[index], Fraction(1, 1000)) if times else (index, Fraction(1, rate))
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def write_still(path, picture, **options):
    Image.fromarray(picture).save(path, **options)
    return path


def numbered(count, size=(176, 144)):
    """Moving texture, with each frame's number in stripes that survive any codec."""
    texture = cv2.resize(np.random.default_rng(0).integers(0, 255, (12, 12, 3), np.uint8), size)
    for index in range(count):
        picture = np.roll(texture, index, axis=1)
        for bit in range(8):
            picture[:32, 16 * bit : 16 * bit + 16] = 255 * (index >> bit & 1)
        yield picture


def number_of(picture):
    return sum(int(picture[16, 16 * bit + 8].mean() > 128) << bit for bit in range(8))


portrait = cache(demonstration.portrait)


@cache
def _head(forged):
    return demonstration.blended(portrait()) if forged else portrait().picture


def scene(*faces, size=(480, 360), backdrop=(70, 80, 95)):
    """Each face is (x, y, height in pixels, forged)."""
    picture, region = np.full((size[1], size[0], 3), backdrop, np.uint8), portrait().region
    for x, y, side, forged in faces:
        scale = side / region.side
        head = cv2.resize(_head(forged), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        move = np.array([[1, 0, round(x - region.x * scale)], [0, 1, round(y - region.y * scale)]], float)
        cv2.warpAffine(head, move, size, picture, borderMode=cv2.BORDER_TRANSPARENT)
    return picture


def talking_head(count, forged=(), size=(480, 360), side=170):
    for index in range(count):
        yield scene((size[0] / 2 + 20 * np.sin(index / 15), size[1] / 2, side, index in forged), size=size)


def originals_and_copies(folder, scenes, forged=True, seed=0):
    """Stills of one face between differently patterned screens, each beside a blended copy of itself."""
    folder.mkdir(parents=True)
    rng = np.random.default_rng(seed)
    for number in range(scenes):
        side = rng.uniform(170, 230)
        pattern = rng.integers(0, 128, (*rng.integers(3, 40, 2), 3), np.uint8) + rng.integers(0, 128, 3, np.uint8)
        screens, screened = cv2.resize(pattern, (280, 280)), abs(np.arange(280) - 140)[:, None] > 0.32 * side
        for kind in {False, forged}:
            picture = np.where(screened, screens, scene((140, 140, side, kind), size=(280, 280)))
            write_still(folder / f"{number}{'b' if kind else 'a'}.png", picture)
    return folder


def write_zip(path, members, compression=zipfile.ZIP_DEFLATED):
    """`members` maps names to bytes or to files."""
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content if isinstance(content, bytes) else content.read_bytes())
    return path


def write_pages(path, pictures, **options):
    first, *rest = map(Image.fromarray, pictures)
    first.save(path, save_all=True, append_images=rest, **options)
    return path


def write_streams(path, *videos):
    """One file that holds the video stream of each of these."""
    with av.open(str(path), "w") as container, ExitStack() as stack:
        sources = [stack.enter_context(av.open(str(video))) for video in videos]
        streams = [container.add_stream_from_template(source.streams.video[0]) for source in sources]
        for source, stream in zip(sources, streams, strict=True):
            for packet in source.demux(video=0):
                if packet.size:
                    packet.stream = stream
                    container.mux(packet)
    return path


def write_beep(path, codec, at=1.5, picture_starts=0):
    """Three seconds of picture, with a tone for half a second from `at`, by the picture's clock."""
    rate = 48_000 if codec == "libopus" else 44_100
    with av.open(str(path), "w") as container:
        video, audio = container.add_stream("mpeg4", 10, width=176, height=144), container.add_stream(codec, rate)
        times = np.arange(4 * rate) / rate - picture_starts / 10
        tone = (16000 * np.sin(2 * np.pi * 440 * times) * (abs(times - at - 0.25) < 0.25)).astype(np.int16)
        for index, picture in enumerate(numbered(30)):
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            frame.pts = index + picture_starts
            container.mux(video.encode(frame))
        sound = av.AudioFrame.from_ndarray(tone[None], "s16", "mono")
        sound.sample_rate, sound.pts = rate, 0
        container.mux([*audio.encode(sound), *audio.encode(), *video.encode()])
    return path
