"""Training recipes: TOML files that, with the data, decide a model."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from seamlight.datasets.blends import BLENDS
from seamlight.datasets.conditions import CONDITIONS
from seamlight.errors import SeamlightError
from seamlight.models.backbones import BACKBONES
from seamlight.models.card import MOST_READOUTS, Architecture, Kind
from seamlight_resources import FOLDER

Count = Annotated[int, Meta(ge=1, le=10**7)]
Epochs = Annotated[int, Meta(ge=0, le=10**4)]
Rate = Annotated[float, Meta(gt=0, le=1)]
Weight = Annotated[float, Meta(ge=0, le=10**4)]


class Probe(Struct, frozen=True, forbid_unknown_fields=True):
    """A linear readout, fitted afterwards, for one kind of forgery."""

    genuine: tuple[str, ...]  # the folders under real/ that resemble the forgeries most
    forged: tuple[str, ...] = ()  # folders under fake/
    blends: tuple[str, ...] = ()  # or else blends of the genuine faces
    crops: Count = 600  # of each class
    strength: Annotated[float, Meta(gt=0)] = 1.0  # of the fit; lower is smoother
    caution: float = 0.0  # log-odds taken off, so that it speaks only when sure
    steepness: Annotated[float, Meta(gt=0)] = 1.0  # multiplies what is left, so that it is otherwise silent
    blend_with: Weight = 0.0  # this much of the score so far is added; at 0, the higher of the two is taken

    def __post_init__(self) -> None:
        if bool(self.forged) == bool(self.blends) or not set(self.blends) <= BLENDS.keys():
            raise ValueError(f"a probe needs either forged folders or blends, from {', '.join(BLENDS)}")


class Allowances(Struct, frozen=True, forbid_unknown_fields=True):
    """Readouts, fitted last, that hold the score back in conditions where genuine faces score high."""

    conditions: Annotated[tuple[str, ...], Meta(max_length=MOST_READOUTS // 4)] = ()
    genuine: tuple[str, ...] = ()  # folders under real/
    crops: Count = 400

    def __post_init__(self) -> None:
        if not set(self.conditions) <= CONDITIONS.keys() or bool(self.conditions) != bool(self.genuine):
            raise ValueError(f"allowances need genuine folders, and conditions from {', '.join(CONDITIONS)}")


class DomainAlignment(Struct, frozen=True, forbid_unknown_fields=True):
    """DomainForensics' two stages, and its ablations."""

    alignment: Literal["adversarial", "reversal", "mmd", "none"] = "adversarial"
    weight: Weight = 1.0
    backward: Literal["distillation", "entropy", "none"] = "distillation"
    backward_weight: Weight = 1.0  # of the adversary
    rehearsal: Weight = 0.0
    backward_steps: Count = 100
    backward_epochs: Epochs = 0
    backward_pairs: Annotated[int, Meta(ge=0, le=1024)] = 0
    backward_learning_rate: Rate = 1e-4
    temperature: Annotated[float, Meta(gt=0, le=100)] = 0.5


class Compression(Struct, frozen=True, forbid_unknown_fields=True):
    """DIFLD's losses, and how its twins are made where the set has none."""

    high_frequency: Weight = 16.0
    distribution: Weight = 1.0
    stages: tuple[Weight, Weight, Weight, Weight] = (0.0, 1.0, 2.0, 0.25)
    quantiser: Annotated[int, Meta(ge=0, le=51)] = 40


class Recipe(Struct, frozen=True, forbid_unknown_fields=True):
    """A misspelt key is an error, never a silent default. docs/training.md describes each key."""

    method: Literal["blends", "domainforensics", "difld"] = "blends"
    steps: Count = 200
    epochs: Epochs = 0
    pairs: Annotated[int, Meta(ge=1, le=1024)] = 8
    optimiser: Literal["adamw", "adam", "sgd"] = "adamw"
    learning_rate: Rate = 6e-4
    weight_decay: Annotated[float, Meta(ge=0, le=1)] = 0.01
    decay_share: Annotated[float, Meta(ge=0, le=1)] = 0.6
    keep: Annotated[float, Meta(gt=0, le=1)] = 1.0
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    architecture: Kind = "low_rank_vit"
    backbone: str = "clip-vit-b16"
    weights: str = ""
    depth: Annotated[int, Meta(ge=2, le=48)] = 11
    frozen: Annotated[int, Meta(ge=0, le=48)] = 3
    patch_depth: Annotated[int, Meta(ge=1, le=48)] = 8
    rank: Annotated[int, Meta(ge=1, le=256)] = 8
    frequency_channels: Annotated[int, Meta(ge=64, le=2048, multiple_of=64)] = 768
    frequency_depth: Annotated[int, Meta(ge=1, le=12)] = 4
    pixels: Annotated[int, Meta(ge=32, le=1024, multiple_of=16)] = 160
    margin: Annotated[float, Meta(ge=0.5, le=1.5)] = 1.05
    frames_per_video: Count = 8
    degrade: bool = True
    motion: Annotated[float, Meta(ge=0, le=1)] = 0.0
    blends: dict[str, Annotated[float, Meta(gt=0)]] = msgspec.field(default_factory=lambda: dict.fromkeys(BLENDS, 1.0))
    labelled_share: Annotated[float, Meta(ge=0, le=1)] = 0.5
    probes_only: tuple[str, ...] = ()
    probes: Annotated[dict[str, Probe], Meta(max_length=MOST_READOUTS // 2)] = {}
    allowances: Allowances = Allowances()
    terms: dict[str, str] = {}
    adaptation: DomainAlignment = DomainAlignment()
    compression: Compression = Compression()

    def __post_init__(self) -> None:
        if self.backbone not in BACKBONES and not self.weights:
            raise ValueError(f"backbone must be one of {', '.join(BACKBONES)}, or timm's name for the given weights")
        if self.keep < 1 and (self.architecture, self.method) != ("low_rank_vit", "blends"):
            raise ValueError("keep needs the architecture low_rank_vit and the method blends")
        if not self.blends or not self.blends.keys() <= BLENDS.keys():
            raise ValueError(f"blends must be one or more of {', '.join(BLENDS)}")

    def network(self) -> Architecture:
        sizes = ("depth", "frozen", "patch_depth", "rank", "frequency_channels", "frequency_depth")
        return Architecture(self.architecture, **{name: getattr(self, name) for name in sizes})


def read_recipe(name_or_path: str) -> Recipe:
    shipped = {path.stem: path for path in sorted((FOLDER / "recipes").glob("*.toml"))}
    path = shipped.get(name_or_path, Path(name_or_path))
    try:
        recipe = msgspec.toml.decode(path.read_text("utf-8-sig"), type=Recipe)
    except OSError as error:
        raise SeamlightError(f"{path}: {error.strerror}. The named recipes are {', '.join(shipped)}") from error
    except UnicodeDecodeError as error:
        raise SeamlightError(f"{path} is not UTF-8 text: save it again as UTF-8") from error
    except msgspec.DecodeError as error:
        raise SeamlightError(f"{path}: {error}") from error
    return msgspec.structs.replace(recipe, weights=str(path.parent / recipe.weights)) if recipe.weights else recipe
