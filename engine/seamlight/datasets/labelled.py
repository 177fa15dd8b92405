"""Reading labelled sets: `real/` and `fake/` folders, a CSV of labels, or a public data set's own layout."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec

from seamlight.errors import SeamlightError
from seamlight.media.files import find_media

SPLITS = ("train", "val", "test", "all")

_LABELS = dict.fromkeys(("real", "genuine", "0"), False) | dict.fromkeys(("fake", "forged", "1"), True)
_PATH_COLUMNS = ("path", "file", "filename")


@dataclass(frozen=True, slots=True)
class LabelledFile:
    path: Path
    forged: bool
    group: str  # the method of a forgery, or the origin of a genuine file
    compression: str = ""
    scene: str = ""  # shared by an original and its forgeries
    origin: str = ""  # who published it, where that is known


def read_labelled(source: Path, split: str = "test") -> list[LabelledFile]:
    """`split` chooses among a public data set's official splits, and means nothing to the other layouts."""
    try:
        files = list(_read(source, split))
    except OSError as error:
        raise SeamlightError(f"{error.filename}: {error.strerror}") from error
    except msgspec.DecodeError as error:
        raise SeamlightError(f"{source}: the data set's list of labels is damaged: {error}") from error
    if not files:
        raise SeamlightError(
            f"{source} holds no labelled videos or stills. Expected real/ and fake/ folders, a CSV of labels, "
            "or the layout of FaceForensics++, Celeb-DF or DFDC"
        )
    return files


def _read(source: Path, split: str) -> Iterator[LabelledFile]:
    if source.is_file():
        return _from_csv(source)
    folders = {path.name.lower(): path for path in source.iterdir() if path.is_dir()}
    if "real" in folders or "fake" in folders:
        return (file for name in ("real", "fake") if name in folders for file in _from_folder(folders[name]))
    if "original_sequences" in folders:
        return _from_faceforensics(source, split)
    if "celeb-synthesis" in folders:
        return _from_celeb_df(source, split)
    return _from_csv(source / "labels.csv") if (source / "labels.csv").exists() else _from_dfdc(source)


def _from_folder(folder: Path) -> Iterator[LabelledFile]:
    for path in find_media([folder]):
        parts = path.relative_to(folder).parts
        group = parts[0] if len(parts) > 1 else folder.resolve().parent.name
        yield LabelledFile(path, folder.name.lower() == "fake", group)


def _from_faceforensics(root: Path, split: str) -> Iterator[LabelledFile]:
    scenes = None
    if split != "all":
        listing = root / "splits" / f"{split}.json"
        if not listing.exists():
            raise SeamlightError(
                f"{listing} is missing: copy FaceForensics++'s splits folder there, or use --split all"
            )
        scenes = {scene for pair in msgspec.json.decode(listing.read_bytes(), type=list[list[str]]) for scene in pair}
    for path in sorted(root.glob("*_sequences/*/*/videos/*.mp4")):
        kind, group, compression = path.relative_to(root).parts[:3]
        if compression != "masks" and (scenes is None or path.stem.partition("_")[0] in scenes):
            yield LabelledFile(path, kind == "manipulated_sequences", group, compression)


def _from_celeb_df(root: Path, split: str) -> Iterator[LabelledFile]:
    if split == "val":
        raise SeamlightError("Celeb-DF has no validation split; use train, test or all")
    listed = set() if split == "all" else set((root / "List_of_testing_videos.txt").read_text("utf-8").split())
    for path in find_media([root]):
        name = path.relative_to(root)
        # The list's own labels are the reverse of everyone else's, so the folder decides.
        if len(name.parts) > 1 and (split == "all" or (name.as_posix() in listed) == (split == "test")):
            yield LabelledFile(path, "synthesis" in name.parts[0].lower(), name.parts[0])


class _DfdcEntry(msgspec.Struct):
    label: str


def _from_dfdc(root: Path) -> Iterator[LabelledFile]:
    """DFDC ships each split as a folder of its own."""
    for listing in sorted([*root.glob("metadata.json"), *root.glob("*/metadata.json")]):
        for name, entry in msgspec.json.decode(listing.read_bytes(), type=dict[str, _DfdcEntry]).items():
            yield LabelledFile(listing.parent / name, entry.label.upper() == "FAKE", "DFDC")


def _from_csv(path: Path) -> Iterator[LabelledFile]:
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise SeamlightError(f"{path} is not UTF-8 text: save it from the spreadsheet as CSV UTF-8") from error
    labels: dict[Path, bool] = {}
    for line, row in _rows(path, text):
        name = next(row[column] for column in _PATH_COLUMNS if column in row)
        label = row["label"].lower().removesuffix(".0").removesuffix(".00")
        if not name or label not in _LABELS:
            raise SeamlightError(
                f"{path}, line {line}: expected a file and a label (real, fake, 0 or 1), not {label!r}"
            )
        file = path.parent / name.replace("\\", "/")
        if file not in labels:
            labels[file] = _LABELS[label]
            yield LabelledFile(
                file, labels[file], row.get("method") or path.stem, row.get("compression", ""), row.get("scene", "")
            )
        elif labels[file] != _LABELS[label]:
            raise SeamlightError(f"{path}, line {line}: {name} is labelled both real and fake")


def _rows(path: Path, text: str) -> Iterator[tuple[int, dict[str, str]]]:
    """The rows below the header. The separator is whichever one makes a header appear."""
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        header: list[str] = []
        try:
            for row in reader:
                cells = [cell.strip() for cell in row]
                names = [cell.lower() for cell in cells]
                if "label" in names and set(names) & set(_PATH_COLUMNS):
                    header = names
                elif header and any(cells):
                    yield reader.line_num, dict(zip(header, cells + [""] * len(header), strict=False))
        except csv.Error as error:
            raise SeamlightError(f"{path}, line {reader.line_num}: {error}") from error
        if header:
            return
    raise SeamlightError(f"{path} has no header row with a path column and a label column")
