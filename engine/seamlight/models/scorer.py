"""What every runtime offers: crops in, log-odds out."""

from abc import ABC, abstractmethod
from concurrent.futures import Future
from dataclasses import dataclass

from seamlight.core.arrays import Picture

TOLERANCE = 0.02


@dataclass(frozen=True)
class Runtime:
    name: str
    device: str
    precision: str

    def __str__(self) -> str:
        return f"{self.device} · {self.name} {self.precision}"


class Scorer(ABC):
    """Safe to share between threads."""

    runtime: Runtime

    @abstractmethod
    def submit(self, crop: Picture) -> Future[float]:
        """The crop's log-odds of being forged."""

    @abstractmethod
    def close(self) -> None: ...
