"""The folder of third-party files that the shipped detectors are built from. docs/model-card.md describes it."""

import csv
from dataclasses import replace
from pathlib import Path

from seamlight.datasets.degradations import recompress
from seamlight.datasets.labelled import LabelledFile, read_labelled

_CHOOSING_SCENES = ("183", "253", "469", "481")


def training_files(data: Path) -> list[LabelledFile]:
    """Grouped into the folders that the starter's recipe names."""
    return [
        *read_labelled(data / "train"),
        *commercial_swaps(data, "train"),
        *(replace(file, group=f"{file.group}-videos") for file in current(data, "videos", "train")),
        *(replace(file, group=f"{file.group}-stills") for file in current(data, "stills", "train")),
        *(replace(file, group="fairface") for file in people(data, "train")),
    ]


def choosing_files(data: Path, scratch: Path) -> list[LabelledFile]:
    """Those that thresholds are set on. Recompressed copies of the genuine clips are written to `scratch`."""
    stills = research(data, "ffpp-faces", "train") + research(data, "dfdc-faces", "train")
    clips = [LabelledFile(path, False, "clips") for path in sorted((data / "videos" / "genuine").iterdir())]
    clips += [file for file in research(data, "ffpp-c23-videos") if not file.forged]
    copies = [
        LabelledFile(recompress(file.path, scratch / f"{number}.mp4", (28, 34, 40)[number % 3], 640), False, "copies")
        for number, file in enumerate(clips)
    ]
    clips += [file for file in compressed_videos(data, "train") if not file.forged]
    genuine = [*(file for file in stills if not file.forged), *people(data, "val"), *clips, *copies]
    return [*current(data, "videos", "val"), *genuine, *[file for file in stills if file.forged][::4]]


def research(data: Path, *folders: str) -> list[LabelledFile]:
    return read_labelled(data.joinpath("research", *folders))


def compressed_videos(data: Path, split: str) -> list[LabelledFile]:
    files = research(data, "ffpp-c40-videos")
    return [file for file in files if file.path.stem.startswith(_CHOOSING_SCENES) == (split == "train")]


def current(data: Path, medium: str, split: str) -> list[LabelledFile]:
    """The output of today's tools, grouped by kind, and genuine footage beside it."""
    with (data / "current" / "index.tsv").open(encoding="utf-8") as listing:
        index = {data / "current" / row["file"]: row for row in csv.DictReader(listing, delimiter="\t")}
    return [
        replace(
            file,
            group=file.group if file.forged else "genuine",
            scene=index[file.path]["pair"],
            origin=index[file.path]["repository"],
        )
        for file in read_labelled(data / "current" / medium / split)
    ]


def commercial_swaps(data: Path, split: str) -> list[LabelledFile]:
    """SDFVD's pairs: the odd ones to learn from, and the even ones to measure on."""
    files = ((file, int(file.path.stem.lstrip("vs"))) for file in read_labelled(data / "videos" / "sdfvd"))
    return [
        replace(file, scene=f"sdfvd {pair}", origin="sdfvd") for file, pair in files if pair % 2 == (split == "train")
    ]


def people(data: Path, split: str, by: str = "gender") -> list[LabelledFile]:
    """Genuine photographs, grouped by one of their publisher's labels."""
    with (data / "people" / "labels.csv").open(encoding="utf-8") as listing:
        rows = [row for row in csv.DictReader(listing) if row["file"].startswith(f"{split}/")]
    return [LabelledFile(data / "people" / row["file"], False, row[by]) for row in rows]
