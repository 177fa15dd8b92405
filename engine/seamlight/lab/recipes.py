"""Training recipes: TOML files that, with the data, decide a model."""

from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from seamlight.errors import SeamlightError
from seamlight.lab.blends import BLENDS
from seamlight.models.backbones import BACKBONES
from seamlight_resources import FOLDER

Count = Annotated[int, Meta(ge=1, le=10**7)]


class Probe(Struct, frozen=True, forbid_unknown_fields=True):
    """A linear head, fitted afterwards, for forgeries that leave no seam."""

    forged: tuple[str, ...]  # folders under fake/
    genuine: tuple[str, ...]  # the folders under real/ that resemble them most
    crops: Count = 600  # of each class
    strength: Annotated[float, Meta(gt=0)] = 1.0  # of the fit; lower is smoother
    caution: float = 0.0  # log-odds taken off, so that it speaks only when sure
    steepness: Annotated[float, Meta(gt=0)] = 1.0  # multiplies what is left, so that it is otherwise silent


class Recipe(Struct, frozen=True, forbid_unknown_fields=True):
    """A misspelt key is an error, never a silent default. docs/training.md describes each key."""

    steps: Count = 200
    pairs: Annotated[int, Meta(ge=1, le=1024)] = 8
    learning_rate: Annotated[float, Meta(gt=0, le=1)] = 6e-4
    keep: Annotated[float, Meta(gt=0, le=1)] = 1.0
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    backbone: str = "clip-vit-b16"
    depth: Annotated[int, Meta(ge=2, le=48)] = 11
    frozen: Annotated[int, Meta(ge=0, le=48)] = 3
    patch_depth: Annotated[int, Meta(ge=1, le=48)] = 8
    rank: Annotated[int, Meta(ge=1, le=256)] = 8
    pixels: Annotated[int, Meta(ge=32, le=1024, multiple_of=16)] = 160
    margin: Annotated[float, Meta(ge=0.5, le=1.5)] = 1.05
    frames_per_video: Count = 8
    blends: dict[str, Annotated[float, Meta(gt=0)]] = msgspec.field(default_factory=lambda: dict.fromkeys(BLENDS, 1.0))
    labelled_share: Annotated[float, Meta(ge=0, le=1)] = 0.5
    probes_only: tuple[str, ...] = ()
    probes: dict[str, Probe] = {}
    terms: dict[str, str] = {}

    def __post_init__(self) -> None:
        if self.backbone not in BACKBONES:
            raise ValueError(f"backbone must be one of {', '.join(BACKBONES)}")
        if not self.blends or not self.blends.keys() <= BLENDS.keys():
            raise ValueError(f"blends must be one or more of {', '.join(BLENDS)}")


def read_recipe(name_or_path: str) -> Recipe:
    shipped = {path.stem: path for path in sorted((FOLDER / "recipes").glob("*.toml"))}
    path = shipped.get(name_or_path, Path(name_or_path))
    try:
        return msgspec.toml.decode(path.read_text("utf-8-sig"), type=Recipe)
    except OSError as error:
        raise SeamlightError(f"{path}: {error.strerror}. The named recipes are {', '.join(shipped)}") from error
    except UnicodeDecodeError as error:
        raise SeamlightError(f"{path} is not UTF-8 text: save it again as UTF-8") from error
    except msgspec.DecodeError as error:
        raise SeamlightError(f"{path}: {error}") from error
