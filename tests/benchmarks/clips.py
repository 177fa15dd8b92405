"""Footage to time on. It is made once and kept, in the cache folder."""

from pathlib import Path

import av
import cv2
import numpy as np

from seamlight.core.storage import cache, staged
from tests import footage

# x264's own defaults for what decides the cost of decoding and seeking: B-frames, CABAC and long groups of pictures.
ORDINARY = {"crf": "23", "preset": "veryfast", "g": "250"}


def talking_head(seconds: int, size: tuple[int, int] = (1920, 1080)) -> Path:
    """One face before a detailed scene, from a camera that never stops moving: the worst case for tiling."""
    path = cache("benchmarks") / f"head-{seconds}s-{size[1]}p.mp4"
    if not path.exists():
        rng, (width, height) = np.random.default_rng(0), size
        wide = (width + 400, height + 100)
        scene = sum(cv2.resize(rng.integers(0, 80, (n, 2 * n, 3), np.uint8), wide) for n in (6, 50, 300))
        face = footage.scene((wide[0] / 2, wide[1] / 2, height / 4, False), size=wide, backdrop=(0, 0, 0))
        scene = np.where(face.any(axis=2, keepdims=True), face, scene)
        turns = 2 * np.pi * np.arange(seconds * 30) / 900  # the path closes after 30 s, so that it loops without a cut
        corners = ((round(200 + 190 * np.sin(3 * turn)), round(50 + 45 * np.cos(4 * turn))) for turn in turns)
        with staged(path) as draft:
            footage.write_video(
                draft, (scene[y : y + height, x : x + width].copy() for x, y in corners), 30, options=ORDINARY
            )
    return path


def looped(clip: Path, times: int) -> Path:
    path = clip.with_stem(f"{clip.stem}-x{times}")
    if not path.exists():
        with staged(path) as draft, av.open(str(draft), "w") as out, av.open(str(clip)) as source:
            video = source.streams.video[0]
            stream = out.add_stream_from_template(video)
            for turn in range(times):
                source.seek(0)
                for packet in filter(lambda packet: packet.size, source.demux(video)):
                    packet.pts, packet.dts = (each + turn * video.duration for each in (packet.pts, packet.dts))
                    packet.stream = stream
                    out.mux(packet)
    return path


def stills(count: int) -> Path:
    """Photographs of 640 × 480, with one face each."""
    folder, rng = cache("benchmarks") / f"{count} stills", np.random.default_rng(0)
    if not folder.exists():
        with staged(folder) as draft:
            draft.mkdir()
            for number, face in enumerate(rng.uniform((200, 180, 100), (440, 300, 220), (count, 3))):
                footage.write_still(draft / f"{number}.jpg", footage.scene((*face, False), size=(640, 480)), quality=90)
    return folder
