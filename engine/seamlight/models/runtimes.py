"""Choosing the runtime that scores on a device."""

import math

import numpy as np

from seamlight.core.progress import OnProgress, ignore
from seamlight.errors import BackboneError, ModelError
from seamlight.models.devices import best_device, failure
from seamlight.models.file import Model
from seamlight.models.scorer import Scorer
lazy from seamlight.models.openvino_scorer import OpenVinoScorer
lazy from seamlight.models.torch_scorer import TorchScorer


def open_scorer(model: Model, device: str = "auto", on_progress: OnProgress = ignore) -> Scorer:
    if device == "auto":
        return _best_scorer(model, on_progress)
    if device == "cpu":
        return OpenVinoScorer(model, on_progress)
    return TorchScorer(model, "cpu" if device == "torch" else device, on_progress)


def _best_scorer(model: Model, on_progress: OnProgress) -> Scorer:
    device, unused_gpu = best_device()
    if device != "cpu":
        try:
            return _tested(TorchScorer(model, device, on_progress), model.card.crop.pixels)
        except BackboneError:
            raise
        except (ModelError, RuntimeError) as error:
            unused_gpu = failure(error)
    scorer = OpenVinoScorer(model, on_progress)
    scorer.unused_gpu = unused_gpu
    return scorer


def _tested(scorer: Scorer, pixels: int) -> Scorer:
    """A GPU that cannot score one crop would otherwise fail every file."""
    try:
        if not math.isfinite(scorer.submit(np.full((pixels, pixels, 3), 128, np.uint8)).result().fused):
            raise ModelError("its score was not a number")
    except BaseException:
        scorer.close()
        raise
    return scorer
