"""Training recipes: TOML files that, with the data, decide a model."""

from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from seamlight.datasets.blends import BLENDS, DECODED, PLAIN
from seamlight.datasets.treatments import TREATMENTS
from seamlight.errors import SeamlightError
from seamlight.models.backbones import BACKBONES
from seamlight.models.card import ANY_KIND, MOST_HEADS, VIDEO, Architecture, Blocks, Crop, Kind, VideoBackbone
from seamlight_resources import FOLDER

KEPT_PAIRS = 256
_MOST_EXTENDED = 16

Count = Annotated[int, Meta(ge=1, le=10**7)]
Epochs = Annotated[int, Meta(ge=0, le=10**4)]
Rate = Annotated[float, Meta(gt=0, le=1)]
Fraction = Annotated[float, Meta(ge=0, le=1)]
Shares = dict[str, Annotated[float, Meta(gt=0)]]
Weight = Annotated[float, Meta(ge=0, le=10**4)]


class Head(Struct, frozen=True, forbid_unknown_fields=True):
    """Applied to the head's log-odds after training."""

    scale: Annotated[float, Meta(gt=0, le=100)] = 1.0
    bias: Annotated[float, Meta(ge=-100, le=100)] = 0.0
    patches: Fraction = 0.5  # the weight of its opinion of the patches; that of the whole face has the rest
    video: Annotated[float, Meta(ge=-100, le=100)] = 0.0  # the weight of its log-odds in the video head's


class Pairs(Struct, frozen=True, forbid_unknown_fields=True):
    """One source of training pairs. Folders and blends are given with their shares."""

    share: Annotated[float, Meta(gt=0)]
    genuine: Shares = {}
    forged: Shares = {}
    blends: Shares = {}
    degraded: Fraction = 1.0
    genuine_treatments: dict[str, Fraction] = {}
    kept: Annotated[int, Meta(ge=1, le=20_000)] = KEPT_PAIRS

    def __post_init__(self) -> None:
        if bool(self.forged) == bool(self.blends) or not self.blends.keys() <= BLENDS.keys():
            raise ValueError(f"a part of the mix needs either forged folders or blends, from {', '.join(BLENDS)}")
        if bool(self.genuine) == bool(self.blends.keys() & DECODED):
            raise ValueError("a part of the mix needs either genuine folders or a decoded blend")


class Part(Pairs, frozen=True):
    head: str = ANY_KIND


class Contrast(Pairs, frozen=True):
    gap: Fraction = 1.0  # how far its forgeries are to score above their genuine faces, where labelled files get 1


class Video(Struct, frozen=True, forbid_unknown_fields=True):
    """The video head, which learns from the videos of these folders and from a mix of its own."""

    genuine: Annotated[tuple[str, ...], Meta(min_length=1)]
    forged: Annotated[tuple[str, ...], Meta(min_length=1)]
    backbone: str = "dinov2-s14"
    blocks: Blocks = (3, 5, 7, 9)
    degraded: Fraction = 0.3  # the weight of the degraded copy of each video
    ridge: Annotated[float, Meta(gt=0, le=10**4)] = 1e-3
    scale: Annotated[float, Meta(gt=0, le=100)] = 4.0
    bias: Annotated[float, Meta(ge=-100, le=100)] = 0.0
    pivot: Annotated[float, Meta(ge=-100, le=100)] = 0.0
    mix: tuple[Contrast, ...] = ()

    def __post_init__(self) -> None:
        if self.backbone not in BACKBONES:
            raise ValueError(f"backbone must be one of {', '.join(BACKBONES)}")


class CardText(Struct, frozen=True, forbid_unknown_fields=True):
    description: str = "Trained with `seamlight train`."
    licence: str = ""
    blind_spots: tuple[str, ...] = ()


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
    discriminator_gain: Annotated[float, Meta(gt=0, le=100)] = 1.0
    # Of `adapt` alone:
    reconstructions: Annotated[int, Meta(ge=0, le=10**4)] = 0
    keep: Annotated[float, Meta(gt=0, le=1)] = 1.0


class Compression(Struct, frozen=True, forbid_unknown_fields=True):
    """DIFLD's losses, how its twins are made where the set has none, and its early stopping."""

    high_frequency: Weight = 16.0
    distribution: Weight = 1.0
    stages: tuple[Weight, Weight, Weight, Weight] = (0.0, 1.0, 2.0, 0.25)
    quantiser: Annotated[int, Meta(ge=0, le=51)] = 40
    patience: Annotated[int, Meta(ge=0, le=10**4)] = 0


class Recipe(Struct, frozen=True, forbid_unknown_fields=True):
    """A misspelt key is an error, never a silent default. docs/training.md describes each key."""

    method: Literal["blends", "domainforensics", "difld"] = "blends"
    steps: Count = 200
    epochs: Epochs = 0
    pairs: Annotated[int, Meta(ge=1, le=1024)] = 8
    optimiser: Literal["adamw", "adam", "sgd"] = "adamw"
    learning_rate: Rate = 6e-4
    weight_decay: Fraction = 0.01
    decay_share: Fraction = 0.6
    keep: Annotated[float, Meta(gt=0, le=1)] = 1.0
    patch_dropout: Annotated[float, Meta(ge=0, le=0.9)] = 0.0
    unfamiliar: Annotated[float, Meta(ge=0, le=0.2)] = 0.0
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    architecture: Kind = "low_rank_vit"
    backbone: str = "clip-vit-b16"
    weights: str = ""
    adapters: str = ""
    depth: Annotated[int, Meta(ge=2, le=48)] = 11
    frozen: Annotated[int, Meta(ge=0, le=48)] = 3
    patch_depth: Annotated[int, Meta(ge=1, le=48)] = 8
    rank: Annotated[int, Meta(ge=1, le=256)] = 8
    frequency_channels: Annotated[int, Meta(ge=64, le=2048, multiple_of=64)] = 768
    frequency_depth: Annotated[int, Meta(ge=1, le=12)] = 4
    pixels: Annotated[int, Meta(ge=32, le=1024)] = 160
    margin: Annotated[float, Meta(ge=0.5, le=1.5)] = 1.05
    frames_per_video: Count = 8
    degrade: bool = True
    motion: Fraction = 0.0
    treatments: dict[str, Fraction] = {}
    blends: Shares = msgspec.field(default_factory=PLAIN.copy)
    labelled_share: Fraction = 0.5
    heads: Annotated[dict[str, Head], Meta(max_length=MOST_HEADS)] = {}
    mix: tuple[Part, ...] = ()
    video: Video | None = None
    reconstructions: dict[str, Count] = {}
    terms: dict[str, str] = {}
    card: CardText = CardText()
    adaptation: DomainAlignment = DomainAlignment()
    compression: Compression = Compression()

    def __post_init__(self) -> None:
        if self.backbone not in BACKBONES and not self.weights:
            raise ValueError(f"backbone must be one of {', '.join(BACKBONES)}, or timm's name for the given weights")
        paired = (self.architecture, self.method) == ("low_rank_vit", "blends")
        if not paired and (self.keep < 1 or self.patch_dropout or self.unfamiliar or self.heads or self.adapters):
            raise ValueError(
                "keep, patch_dropout, unfamiliar, heads and adapters need low_rank_vit and the method blends"
            )
        if self.video and (not paired or VIDEO in self.heads):
            raise ValueError(f"[video] needs low_rank_vit and the method blends, and no other head named {VIDEO}")
        if self.adapters and (self.keep < 1 or self.patch_dropout):
            raise ValueError("with adapters only the heads learn, so keep and patch_dropout do not apply")
        if self.architecture == "two_branch" and self.pixels % 16:
            raise ValueError("two_branch needs pixels to be a multiple of 16")
        if not self.blends or not self.blends.keys() <= PLAIN.keys():
            raise ValueError(f"blends must be one or more of {', '.join(PLAIN)}")
        if set(self.treatments).union(*(part.genuine_treatments for part in self.parts)) - TREATMENTS.keys():
            raise ValueError(f"treatments must be among {', '.join(TREATMENTS)}")
        if ({part.head for part in self.mix} or {ANY_KIND}) != set(self.head_names):
            raise ValueError("every head needs a part of the mix, and every part one of the heads")
        if not self.reconstructions and any(part.blends.keys() & DECODED for part in self.parts):
            raise ValueError("decoded blends need [reconstructions]: the folders to make them from, and how many")

    @property
    def head_names(self) -> tuple[str, ...]:
        return tuple(self.heads) or (ANY_KIND,)

    @property
    def parts(self) -> tuple[Pairs, ...]:
        """Those of the mix, and then those of the video head's."""
        return *self.mix, *(self.video.mix if self.video else ())

    def crop(self) -> Crop:
        return Crop(self.pixels, self.margin, motion=bool(self.video))

    def network(self) -> Architecture:
        sizes = ("depth", "frozen", "patch_depth", "rank", "frequency_channels", "frequency_depth")
        video = VideoBackbone(BACKBONES[self.video.backbone], self.video.blocks) if self.video else None
        return Architecture(
            self.architecture, heads=self.head_names, video=video, **{name: getattr(self, name) for name in sizes}
        )


def read_recipe(name_or_path: str) -> Recipe:
    try:
        return msgspec.convert(_keys_of(name_or_path, Path()), Recipe)
    except msgspec.ValidationError as error:
        raise SeamlightError(f"{name_or_path}: {error}") from error


def _keys_of(name_or_path: str, folder: Path, depth: int = 0) -> dict[str, Any]:
    """A recipe that `extends` another replaces its keys and tables whole."""
    shipped = {path.stem: path for path in sorted((FOLDER / "recipes").glob("*.toml"))}
    path = shipped.get(name_or_path, folder / name_or_path)
    try:
        keys = msgspec.toml.decode(path.read_text("utf-8-sig"))
    except OSError as error:
        raise SeamlightError(f"{path}: {error.strerror}. The named recipes are {', '.join(shipped)}") from error
    except UnicodeDecodeError as error:
        raise SeamlightError(f"{path} is not UTF-8 text: save it again as UTF-8") from error
    except msgspec.DecodeError as error:
        raise SeamlightError(f"{path}: {error}") from error
    if isinstance(keys.get("weights"), str) and keys["weights"]:
        keys["weights"] = str(path.parent / keys["weights"])
    if isinstance(keys.get("adapters"), str) and (path.parent / keys["adapters"]).is_file():
        keys["adapters"] = str(path.parent / keys["adapters"])
    if "extends" not in keys:
        return keys
    if depth == _MOST_EXTENDED:
        raise SeamlightError(f"{path}: recipes extend one another in a circle")
    return _keys_of(str(keys.pop("extends")), path.parent, depth + 1) | keys
