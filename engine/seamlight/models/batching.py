"""Getting networks and crops onto a device, in batches that fit it."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from seamlight.errors import ModelError
from seamlight.faces.records import FaceInput
from seamlight.models.detector import Detector


def out_of_memory(error: RuntimeError) -> bool:
    """Apple's MPS raises a plain `RuntimeError`."""
    return isinstance(error, torch.OutOfMemoryError) or "out of memory" in str(error)


def moved[T: torch.nn.Module](network: T, device: torch.device) -> T:
    try:
        return network.to(device)
    except RuntimeError as error:
        if not out_of_memory(error):
            raise
        raise ModelError("the GPU has no memory left for the detector: free some, or use --device cpu") from error


def as_batch(faces: Sequence[FaceInput], device: torch.device) -> tuple[Tensor, Tensor]:
    """Their crops and their motion."""
    crops, motion = (torch.from_numpy(np.stack(each)) for each in zip(*faces, strict=True))
    if device.type == "cuda":
        crops = crops.pin_memory()
    return crops.to(device, non_blocking=device.type == "cuda"), motion.to(device)


def within_memory[T](run: Callable[[Sequence[FaceInput]], T], faces: Sequence[FaceInput]) -> list[T]:
    """What `run` gives for the whole batch or, if the GPU runs out of memory, for each of its parts."""
    try:
        return [run(faces)]
    except RuntimeError as error:
        if not out_of_memory(error):
            raise
        if len(faces) == 1:
            raise ModelError("the GPU has no memory left for even one face: free some, or use --device cpu") from error
    # Outside the handler, whose traceback holds on to the failed batch's activations.
    return within_memory(run, faces[: len(faces) // 2]) + within_memory(run, faces[len(faces) // 2 :])


def cpu_autocast(network: torch.nn.Module) -> torch.autocast:
    """bf16 on a processor that has it. It halves the time of most networks, but doubles it for depthwise ones."""
    barred = any(
        layer.full_precision if isinstance(layer, Detector) else isinstance(layer, torch.nn.Conv2d) and layer.groups > 8
        for layer in network.modules()
    )
    usable = torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return torch.autocast("cpu", torch.bfloat16, enabled=usable and not barred)
