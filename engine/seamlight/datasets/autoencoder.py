"""Genuine faces redrawn by Stable Diffusion's autoencoder.

Most of today's lip-sync tools and video generators end in such a decoder. A reconstruction lines up with its original,
so the decoder's trace is all that tells the two apart.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import batched
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator
lazy from diffusers import AutoencoderKL
lazy from safetensors.torch import load_file

from seamlight.core.arrays import Floats, Picture
from seamlight.core.progress import OnProgress, Progress, ignore
from seamlight.core.storage import cache, staged
from seamlight.datasets.portraits import Portrait
from seamlight.models.backbones import AUTOENCODER, backbone_file
from seamlight.models.batching import cpu_autocast

_CONTEXT = 1.25
_FACE_PIXELS = (96, 176)
_MOST_ENLARGED = 1.35
_SIDE_STEP = 32  # pictures are padded to a few square sizes, so that a GPU can take them in batches
_GPU_BATCH = 8


class _Window(NamedTuple):
    face: Portrait
    rng: Generator
    kept: Path  # where its reconstruction is


def reconstructions(
    faces: Sequence[Portrait], device: torch.device, on_progress: OnProgress = ignore
) -> list[Portrait]:
    """Each face at some size, with its reconstruction as the twin. A face given twice comes at two sizes.

    They are slow to make, so they are kept.
    """
    folder, windows, seen = cache("reconstructions"), [], Counter[bytes]()
    for face in faces:
        seen[key := fingerprint(face)] += 1
        rng = np.random.default_rng([*key, seen[key]])
        windows.append(_Window(_framed(rng, face), rng, folder / key[:1].hex() / f"{key.hex()}-{seen[key]}.npy"))
    if missing := [window for window in windows if not window.kept.exists()]:
        _make(missing, _autoencoder(backbone_file(AUTOENCODER, on_progress), device), on_progress)
    return [replace(window.face, twin=np.load(window.kept)) for window in windows]


def fingerprint(face: Portrait) -> bytes:
    return hashlib.sha256(face.picture.tobytes()).digest()[:16]


def _framed(rng: Generator, face: Portrait) -> Portrait:
    face = face.scaled(min(_MOST_ENLARGED, rng.uniform(*_FACE_PIXELS) / face.region.side))
    x, y, side, _ = face.region
    left, top = (max(0, int(centre - side * _CONTEXT / 2)) for centre in (x, y))
    cut = face.picture[top : int(y + side * _CONTEXT / 2), left : int(x + side * _CONTEXT / 2)]
    return Portrait(cut.copy(), face.landmarks - np.array([left, top, 0], np.float32))


def _make(windows: Sequence[_Window], autoencoder: Any, on_progress: OnProgress) -> None:
    by_side = defaultdict(list)
    for window in windows:
        by_side[-(-max(window.face.picture.shape) // _SIDE_STEP) * _SIDE_STEP].append(window)
    size, done = 1 if autoencoder.device.type == "cpu" else _GPU_BATCH, 0
    for side, alike in by_side.items():
        for batch in batched(alike, size, strict=False):
            on_progress(Progress("Redrawing faces with the autoencoder", done, len(windows)))
            for window, picture in zip(batch, _redrawn(batch, side, autoencoder), strict=True):
                height, width = window.face.picture.shape[:2]
                with staged(window.kept) as draft:
                    np.save(draft, picture[:height, :width])
            done += len(batch)


@torch.inference_mode()
def _redrawn(windows: Sequence[_Window], side: int, autoencoder: Any) -> Picture:
    pictures = [window.face.picture for window in windows]
    padded = [
        np.pad(each, ((0, side - each.shape[0]), (0, side - each.shape[1]), (0, 0)), "reflect") for each in pictures
    ]
    pixels = torch.from_numpy(np.stack(padded)).to(autoencoder.device).permute(0, 3, 1, 2) / 127.5 - 1
    with torch.autocast("cuda", torch.float16) if pixels.is_cuda else cpu_autocast(autoencoder):
        exact = autoencoder.encode(pixels).latent_dist.mean.float().permute(0, 2, 3, 1).cpu().numpy()
        latents = np.stack([_as_generated(window.rng, each) for window, each in zip(windows, exact, strict=True)])
        decoded = autoencoder.decode(torch.from_numpy(latents).to(pixels.device).permute(0, 3, 1, 2)).sample
    return ((decoded.float() + 1) * 127.5).round().clamp(0, 255).byte().permute(0, 2, 3, 1).contiguous().cpu().numpy()


def _as_generated(rng: Generator, latents: Floats) -> Floats:
    """A generator's latents are never quite a photograph's: a little noisy, or smooth where it was unsure."""
    if (choice := rng.random()) < 0.25:
        latents += rng.standard_normal(latents.shape, np.float32) * latents.std() * rng.uniform(0.03, 0.12)
    elif choice < 0.5:
        latents += (cv2.GaussianBlur(latents, (3, 3), 0) - latents) * np.float32(rng.uniform(0.1, 0.3))
    return latents


def _autoencoder(weights: Path, device: torch.device) -> Any:
    network = AutoencoderKL(
        down_block_types=("DownEncoderBlock2D",) * 4,
        up_block_types=("UpDecoderBlock2D",) * 4,
        block_out_channels=(128, 256, 512, 512),
        layers_per_block=2,
    )
    published = {}
    for name, tensor in load_file(weights).items():
        for old, new in (("query", "to_q"), ("key", "to_k"), ("value", "to_v"), ("proj_attn", "to_out.0")):
            name = name.replace(f".{old}.", f".{new}.")  # the file is older than diffusers' names for attention
        published[name] = tensor
    network.load_state_dict(published)
    return network.to(device, memory_format=torch.channels_last).eval()
