"""The model card: everything known about one set of weights. It is stored as the model file's metadata."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal

from msgspec import Meta

FORMAT_VERSION = 4

MOST_HEADS = 16  # of its own, and as many added ones
ANY_KIND = "forgery"  # the name of a head that stands alone
VIDEO = "video"  # the name of the head that judges only faces that move
ADDED = "added"  # the start of the name of each head that an adaptation adds

Kind = Literal["low_rank_vit", "classifier", "two_branch"]
Share = Annotated[float, Meta(gt=0, lt=1)]
Blocks = Annotated[tuple[Annotated[int, Meta(ge=1, le=48)], ...], Meta(min_length=1, max_length=48)]  # from 1


@dataclass(frozen=True)
class Backbone:
    """Published weights that a detector starts from."""

    network: str  # timm's name for it
    hub_id: str  # empty for weights that the user brought
    filename: str
    sha256: str
    size: int


@dataclass(frozen=True)
class Crop:
    pixels: Annotated[int, Meta(ge=32, le=1024)] = 160
    margin: Annotated[float, Meta(ge=0.5, le=3)] = 1.05  # the crop's side, in face heights
    motion: bool = False  # whether the face's motion is measured too


@dataclass(frozen=True)
class VideoBackbone:
    """The ViT that the video head reads, which stays as published."""

    backbone: Backbone
    blocks: Blocks


@dataclass(frozen=True)
class Architecture:
    kind: Kind = "low_rank_vit"
    # Of low_rank_vit:
    depth: Annotated[int, Meta(ge=2, le=48)] = 11  # transformer blocks kept
    frozen: Annotated[int, Meta(ge=0, le=48)] = 3  # of those, how many at the bottom stay as published
    patch_depth: Annotated[int, Meta(ge=1, le=48)] = 8  # the block whose patches are judged one by one
    rank: Annotated[int, Meta(ge=1, le=256)] = 8
    heads: Annotated[tuple[str, ...], Meta(max_length=MOST_HEADS)] = ()  # the kinds of forgery; none before format 4
    video: VideoBackbone | None = None
    # Of two_branch:
    frequency_channels: Annotated[int, Meta(ge=64, le=2048, multiple_of=64)] = 768
    frequency_depth: Annotated[int, Meta(ge=1, le=12)] = 4
    # Of any kind:
    readouts: Annotated[int, Meta(ge=0, le=MOST_HEADS)] = 0  # added heads: one for each adaptation
    # Only before format 4:
    probes: tuple[str, ...] = ()  # further outputs of the network
    allowances: tuple[int, ...] = ()  # which added heads can only lower a score, counting from 0

    @property
    def head_names(self) -> tuple[str, ...]:
        added = (f"{ADDED} {n + 1}" for n in range(self.readouts))
        return *(self.heads or (ANY_KIND, *self.probes)), *([VIDEO] if self.video else []), *added


@dataclass(frozen=True)
class Thresholds:
    lower: Share
    upper: Share
    # Standard deviation of genuine files' log-odds, as fitted to their upper tail. It sets how much
    # the Bonferroni correction takes from a file that has many chances to score high.
    spread: Annotated[float, Meta(ge=0, le=100)]
    basis: str
    validated: bool = True
    # Measured at these thresholds, on the output of current tools:
    often_cleared: tuple[str, ...] = ()  # kinds of forgery of which over a tenth were cleared, or under half flagged
    kinds_named: tuple[int, int] | None = None  # flagged forgeries whose kind was named rightly, and all flagged ones

    def __post_init__(self) -> None:
        if self.lower > self.upper:
            raise ValueError("the lower threshold is above the upper one")

    def succeeding(self, earlier: Thresholds) -> Thresholds:
        """Counts belong to one model and its thresholds. What that missed is missed until shown otherwise."""
        return replace(self, often_cleared=earlier.often_cleared, kinds_named=None)


@dataclass(frozen=True)
class Tally:
    """What became of one class of files."""

    flagged: int
    inconclusive: int
    no_indication: int
    not_assessed: int

    @property
    def scored(self) -> int:
        return self.flagged + self.inconclusive + self.no_indication

    @property
    def files(self) -> int:
        return self.scored + self.not_assessed


@dataclass(frozen=True)
class Validation:
    """Results on one named set, at the card's thresholds."""

    name: str
    genuine: Tally
    forged: Tally
    auc: float | None
    auc_interval: tuple[float, float] | None
    equal_error_rate: float | None


@dataclass(frozen=True)
class TrainingSet:
    name: str
    faces: int
    terms: str


@dataclass(frozen=True)
class Check:
    """One of an adaptation's safety checks."""

    name: str
    passed: bool
    finding: str


@dataclass(frozen=True)
class Lineage:
    parent_sha256: str
    parent_name: str
    adapted_on: dict[str, str]  # file name by SHA-256
    checks: tuple[Check, ...] = ()


@dataclass(frozen=True)
class ModelCard:
    name: str
    description: str
    architecture: Architecture
    backbone: Backbone
    crop: Crop
    thresholds: Thresholds
    terms: str = ""
    blind_spots: tuple[str, ...] = ()
    validation: tuple[Validation, ...] = ()
    training_sets: tuple[TrainingSet, ...] = ()
    recipe: dict[str, Any] = field(default_factory=dict)
    seed: int = 0
    lineage: Lineage | None = None
    self_contained: bool = False  # the backbone's tensors are in the file too
    format_version: int = FORMAT_VERSION

    @property
    def backbones(self) -> tuple[Backbone, ...]:
        video = self.architecture.video
        return (self.backbone, video.backbone) if video else (self.backbone,)
