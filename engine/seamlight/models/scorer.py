"""Scoring crops on the best device that this machine has."""

import ctypes
import platform
import sys
from abc import ABC, abstractmethod
from concurrent.futures import Future
from dataclasses import dataclass

from seamlight.models.file import Model
from seamlight.pictures import Picture
from seamlight.progress import OnProgress, ignore

# "cpu" is OpenVINO. "torch" is plain fp32 on the CPU: the reference that the others are held to.
DEVICES = ("auto", "cuda", "mps", "cpu", "torch")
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


def open_scorer(model: Model, device: str = "auto", on_progress: OnProgress = ignore) -> Scorer:
    if device == "auto":
        device = best_device()
    if device == "cpu":
        from seamlight.models.openvino_scorer import OpenVinoScorer

        return OpenVinoScorer(model, on_progress)
    from seamlight.models.torch_scorer import TorchScorer

    return TorchScorer(model, "cpu" if device == "torch" else device, on_progress)


def best_device() -> str:
    """Importing torch takes seconds, so it is asked only where there may be a GPU for it to find."""
    apple_silicon = sys.platform == "darwin" and platform.machine() == "arm64"
    if not apple_silicon and not _has_cuda_driver():
        return "cpu"
    import torch

    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"


def _has_cuda_driver() -> bool:
    try:
        return bool(ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1").cuInit(0) == 0)
    except OSError:
        return False
