"""What every runtime offers: crops in, log-odds out."""

from abc import ABC, abstractmethod
from concurrent.futures import Future
from dataclasses import dataclass
from typing import NamedTuple

from seamlight.core.arrays import Floats, Picture
from seamlight.faces.records import NO_MOTION
from seamlight.models.file import Model

TOLERANCE = 0.02


@dataclass(frozen=True)
class Runtime:
    name: str
    device: str
    precision: str

    def __str__(self) -> str:
        return f"{self.device} · {self.name} {self.precision}"


class LogOdds(NamedTuple):
    """That one crop is forged."""

    fused: float
    heads: dict[str, float]
    unfamiliar: bool  # the crop is so unlike the training faces that these mean nothing


class Scorer(ABC):
    """Safe to share between threads."""

    runtime: Runtime
    unused_gpu = ""  # why not the GPU, where there is one and the device was left to Seamlight

    def __init__(self, model: Model) -> None:
        self._head_names = model.card.architecture.head_names

    @abstractmethod
    def submit(self, crop: Picture, motion: Floats = NO_MOTION) -> Future[LogOdds]: ...

    @abstractmethod
    def close(self) -> None: ...

    def _named(self, row: list[float]) -> LogOdds:
        return LogOdds(row[0], dict(zip(self._head_names, row[2:], strict=True)), row[1] > 1)
