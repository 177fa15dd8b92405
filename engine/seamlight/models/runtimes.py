"""Choosing the runtime that scores on a device."""

from seamlight.core.progress import OnProgress, ignore
from seamlight.models.devices import best_device
from seamlight.models.file import Model
from seamlight.models.scorer import Scorer
lazy from seamlight.models.openvino_scorer import OpenVinoScorer
lazy from seamlight.models.torch_scorer import TorchScorer


def open_scorer(model: Model, device: str = "auto", on_progress: OnProgress = ignore) -> Scorer:
    if device == "auto":
        device = best_device()
    if device == "cpu":
        return OpenVinoScorer(model, on_progress)
    return TorchScorer(model, "cpu" if device == "torch" else device, on_progress)
