"""The folder of third-party files that the shipped detectors are built from. docs/model-card.md describes it."""

import csv
from dataclasses import replace
from pathlib import Path

from seamlight.datasets.labelled import LabelledFile, read_labelled


def training_files(data: Path) -> list[LabelledFile]:
    """Grouped into the folders that the starter's recipe names."""
    return [
        *read_labelled(data / "train"),
        *commercial_swaps(data, "train"),
        *(replace(file, group=f"{file.group}-videos") for file in current(data, "videos", "train")),
        *(replace(file, group=f"{file.group}-stills") for file in current(data, "stills", "train")),
        *(replace(file, group="fairface") for file in people(data, "train")),
    ]


def current(data: Path, medium: str, split: str) -> list[LabelledFile]:
    """The output of today's tools, grouped by kind, and genuine footage beside it."""
    with (data / "current" / "index.tsv").open(encoding="utf-8") as listing:
        index = {data / "current" / row["file"]: row for row in csv.DictReader(listing, delimiter="\t")}
    return [
        replace(file, group=file.group if file.forged else "genuine", scene=index[file.path]["pair"])
        for file in read_labelled(data / "current" / medium / split)
    ]


def commercial_swaps(data: Path, split: str) -> list[LabelledFile]:
    """SDFVD's pairs: the odd ones to learn from, and the even ones to measure on."""
    files = ((file, int(file.path.stem.lstrip("vs"))) for file in read_labelled(data / "videos" / "sdfvd"))
    return [replace(file, scene=f"sdfvd {pair}") for file, pair in files if pair % 2 == (split == "train")]


def people(data: Path, split: str, by: str = "gender") -> list[LabelledFile]:
    """Genuine photographs, grouped by one of their publisher's labels."""
    with (data / "people" / "labels.csv").open(encoding="utf-8") as listing:
        rows = [row for row in csv.DictReader(listing) if row["file"].startswith(f"{split}/")]
    return [LabelledFile(data / "people" / row["file"], False, row[by]) for row in rows]
