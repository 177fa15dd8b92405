"""A network's view of many faces, taken once, so that linear heads can be fitted again and again."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from seamlight.core.arrays import Floats
from seamlight.core.progress import OnProgress, Progress, ignore
from seamlight.faces.records import FaceInput
from seamlight.models.batching import as_batch, cpu_autocast, within_memory
from seamlight.models.detector import Detector
from seamlight.models.zone_head import zone_features


@dataclass(frozen=True)
class Features:
    """One row for each face."""

    zones: Floats
    surroundings: Floats
    log_odds: Floats

    def __len__(self) -> int:
        return len(self.log_odds)

    def __getitem__(self, rows: NDArray[Any] | slice) -> Features:
        return Features(self.zones[rows], self.surroundings[rows], self.log_odds[rows])


def joined(parts: Sequence[Features]) -> Features:
    return Features(*map(np.concatenate, zip(*((p.zones, p.surroundings, p.log_odds) for p in parts), strict=True)))


def features_of(
    network: Detector, faces: Iterable[FaceInput], stage: Progress, on_progress: OnProgress = ignore
) -> Features:
    """`stage` is the progress before the first face."""
    parts, done, remaining = [], stage.done, iter(faces)
    while batch := list(islice(remaining, 8 if network.device.type == "cpu" else 64)):
        on_progress(Progress(stage.stage, done, stage.total))
        parts += within_memory(partial(_measure, network), batch)
        done += len(batch)
    return joined(parts)


@torch.inference_mode()
def _measure(network: Detector, faces: Sequence[FaceInput]) -> Features:
    crops, motion = as_batch(faces, network.device)
    with cpu_autocast(network):
        # The head that is to be added reads the texture of stills too.
        outputs = network.outputs(crops, motion, network.video_head and network.video_head.read(crops))
    return Features(
        *(each.cpu().numpy() for each in (*zone_features(outputs.stages, outputs.summary), outputs.log_odds))
    )


def standardised(rows: Floats, by: Floats) -> tuple[Floats, Floats]:
    """`rows` on the scale at which the rows of `by` have a mean of 0 and a length of about 1, and that scale."""
    scale = (by.std(axis=0) + 1e-3) * np.float32(np.sqrt(by.shape[1]))
    return (rows - by.mean(axis=0)) / scale, scale
