"""Originals with their altered copies, and the ordinary edits that a copy goes through."""

import csv
import random
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import av

from seamlight.core.storage import cache, staged

CHOOSING_SCENES = {"183", "253", "469", "481"}


class Pair(NamedTuple):
    kind: str
    altered: Path
    original: Path


class Edited(NamedTuple):
    path: Path
    offset: float
    frame: float  # the longer of the two files' frames, in seconds
    edits: str


def pairs(data: Path, choosing: bool) -> list[Pair]:
    """Settings are chosen on one half, and figures reported on the other."""
    found = []
    for position, real in enumerate(sorted((data / "videos/sdfvd/real").iterdir())):
        if (position % 2 == 0) == choosing:
            found.append(Pair("SDFVD", real.parent.with_name("fake") / real.name.replace("v", "vs"), real))
    for quality in ("c23", "c40"):
        folder = data / f"research/ffpp-{quality}-videos"
        for fake in sorted(folder.glob("fake/*/*.mp4")):
            if (fake.name[:3] in CHOOSING_SCENES) == choosing:
                found.append(Pair(f"{fake.parent.name} {quality}", fake, folder / f"real/youtube/{fake.name[:3]}.mp4"))
    scenes = defaultdict(list)
    with (data / "current/index.tsv").open() as index:
        for row in csv.DictReader(index, delimiter="\t"):
            if row["pair"] and row["file"].startswith("videos") and ("/test/" not in row["file"]) == choosing:
                scenes[row["pair"]].append(data / "current" / row["file"])
    for files in scenes.values():
        if real := next((each for each in files if "real" in each.parts), None):
            found += [Pair(f"current {each.parent.name}", each, real) for each in files if "fake" in each.parts]
    return [pair for pair in found if pair.kind != "current animated"]  # those are new footage, not altered copies


def edited(path: Path, seed: int) -> Edited:
    """Always trimmed and encoded again, at a CRF of 20 to 32. Each other edit is made half of the time."""
    rng = random.Random(f"{path.parent.name}/{path.name} {seed}")
    with av.open(str(path)) as container:
        stream = container.streams.video[0]
        rate, frames = float(stream.guessed_rate), sum(packet.size > 0 for packet in container.demux(stream))
    first, new_rate = rng.randint(1, max(1, frames // 4)), rng.choice([15, 24, 25, 30])
    optional = {
        "rate": f"fps={new_rate}",
        "crop": "crop=iw*{:.2f}:ih*{:.2f}:(iw-ow)*{:.2f}:(ih-oh)*{:.2f}".format(
            *(rng.uniform(0.75, 0.95) for _ in "wh"), *(rng.uniform(0.2, 0.8) for _ in "xy")
        ),
        "scale": f"scale=iw*{rng.uniform(0.5, 1.2):.2f}:-1",
        "mirror": "hflip",
        "grade": f"eq=gamma={rng.uniform(0.8, 1.25):.2f}:saturation={rng.uniform(0.7, 1.3):.2f}:contrast=1.1",
        "bars": "pad=iw+2:ih*1.3:0:(oh-ih)/2",
    }
    made = {name: each for name, each in optional.items() if rng.random() < 0.5}
    trim = f"trim=start_frame={first}:end_frame={first + round(3 * rate)},setpts=PTS-STARTPTS"
    filters, crf = ",".join([trim, *made.values(), "crop=trunc(iw/2)*2:trunc(ih/2)*2"]), rng.randint(20, 32)
    copy = cache("benchmarks") / "edited" / f"{path.parents[2].name}-{path.parent.name}-{path.stem}-{seed}.mp4"
    if not copy.exists():
        with staged(copy) as draft:
            encoding = "-an", "-preset", "veryfast", "-crf", str(crf), "-pix_fmt", "yuv420p"
            subprocess.run(["ffmpeg", "-v", "error", "-i", path, "-vf", filters, *encoding, draft], check=True)
    return Edited(copy, first / rate, 1 / min(rate, new_rate if "rate" in made else rate), " ".join([*made, str(crf)]))
