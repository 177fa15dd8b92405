"""The devices that a network can run on, and the best that this machine has."""

import ctypes
import platform
import sys
from functools import cache
from typing import NamedTuple

lazy import torch

# "cpu" is OpenVINO. "torch" is plain fp32 on the CPU: the reference that the others are held to.
DEVICES = ("auto", "cuda", "mps", "cpu", "torch")

_MEND = "`uv pip install --reinstall --torch-backend=auto torch torchvision` installs a build that suits the driver."


class Choice(NamedTuple):
    device: str
    unused_gpu: str = ""  # why not the GPU, where there is one


@cache
def best_device() -> Choice:
    """Importing torch takes seconds, so it is asked only where there may be a GPU for it to find."""
    if _has_cuda_driver():
        if not torch.cuda.is_available():
            lack = f"needs a driver for CUDA {torch.version.cuda}" if torch.version.cuda else "was built without CUDA"
            return Choice("cpu", f"The NVIDIA card is not used: this PyTorch {lack}. {_MEND}")
        device = "cuda"
    elif sys.platform == "darwin" and platform.machine() == "arm64" and torch.backends.mps.is_available():
        device = "mps"
    else:
        return Choice("cpu")
    try:  # a card that is older than the build's kernels is "available" too
        torch.ones(2, device=device).sum().item()
    except RuntimeError as error:
        return Choice("cpu", failure(error) + (f" {_MEND}" if "kernel image" in str(error) else ""))
    return Choice(device)


def failure(error: Exception) -> str:
    return f"The GPU is not used, because it failed a first test: {str(error).partition('\n')[0].rstrip('.')}."


def _has_cuda_driver() -> bool:
    try:
        return bool(ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1").cuInit(0) == 0)
    except OSError:
        return False
