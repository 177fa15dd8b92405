"""The devices that a network can run on, and the best that this machine has."""

import ctypes
import platform
import sys

lazy import torch

# "cpu" is OpenVINO. "torch" is plain fp32 on the CPU: the reference that the others are held to.
DEVICES = ("auto", "cuda", "mps", "cpu", "torch")


def best_device() -> str:
    """Importing torch takes seconds, so it is asked only where there may be a GPU for it to find."""
    apple_silicon = sys.platform == "darwin" and platform.machine() == "arm64"
    if not apple_silicon and not _has_cuda_driver():
        return "cpu"
    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"


def _has_cuda_driver() -> bool:
    try:
        return bool(ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1").cuInit(0) == 0)
    except OSError:
        return False
