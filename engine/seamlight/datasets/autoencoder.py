"""Genuine faces redrawn by Stable Diffusion's autoencoder.

Most of today's lip-sync tools and video generators end in such a decoder. A reconstruction lines up with its original,
so the decoder's trace is all that tells the two apart.
"""

import hashlib
from collections.abc import Sequence
from functools import cache as once
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from numpy.random import Generator

from seamlight.core.arrays import Picture
from seamlight.core.progress import OnProgress, Progress, ignore
from seamlight.core.storage import cache, staged
from seamlight.datasets.portraits import Portrait
from seamlight.models.backbones import AUTOENCODER, backbone_file
from seamlight.models.batching import cpu_autocast

_CONTEXT = 1.3
_FACE_PIXELS = (96, 156)
_STRIDE = 8  # pixels to one latent


def reconstructions(
    faces: Sequence[Portrait], device: torch.device, on_progress: OnProgress = ignore
) -> list[Portrait]:
    """Each face at a smaller size, with its reconstruction as the twin. They are slow to make, so they are kept."""
    weights = backbone_file(AUTOENCODER, on_progress)
    made: list[Portrait] = []
    for face in faces:
        on_progress(Progress("Redrawing faces with the autoencoder", len(made), len(faces)))
        key = fingerprint(face)
        rng, kept = np.random.default_rng(list(key)), cache("reconstructions") / f"{key.hex()}.npy"
        window = _window(rng, face)
        if not kept.exists():
            with staged(kept) as draft:
                np.save(draft, _redrawn(rng, window.picture, _autoencoder(weights, device)))
        made.append(Portrait(window.picture, window.landmarks, np.load(kept)))
    _autoencoder.cache_clear()
    return made


def fingerprint(face: Portrait) -> bytes:
    return hashlib.sha256(face.picture.tobytes()).digest()[:16]


def _window(rng: Generator, face: Portrait) -> Portrait:
    face = face.scaled(min(1.0, rng.uniform(*_FACE_PIXELS) / face.region.side))
    x, y, side, _ = face.region
    left, top = (max(0, int(centre - side * _CONTEXT / 2)) for centre in (x, y))
    cut = face.picture[top : int(y + side * _CONTEXT / 2), left : int(x + side * _CONTEXT / 2)]
    height, width = (length - length % _STRIDE for length in cut.shape[:2])
    return Portrait(cut[:height, :width].copy(), face.landmarks - np.array([left, top, 0], np.float32))


@torch.inference_mode()
def _redrawn(rng: Generator, picture: Picture, autoencoder: Any) -> Picture:
    pixels = torch.from_numpy(picture).permute(2, 0, 1)[None].to(autoencoder.device) / 127.5 - 1
    with cpu_autocast(autoencoder):
        latents = autoencoder.encode(pixels).latent_dist.mean[0].float().permute(1, 2, 0).cpu().numpy()
        # A generator's latents are never quite a photograph's: a little noisy, or smooth where it was unsure.
        if (choice := rng.random()) < 0.25:
            latents += rng.standard_normal(latents.shape, np.float32) * latents.std() * rng.uniform(0.03, 0.12)
        elif choice < 0.5:
            latents += (cv2.GaussianBlur(latents, (3, 3), 0) - latents) * np.float32(rng.uniform(0.1, 0.3))
        decoded = autoencoder.decode(torch.from_numpy(latents).permute(2, 0, 1)[None].to(pixels.device)).sample[0]
    return ((decoded.float() + 1) * 127.5).round().clamp(0, 255).byte().permute(1, 2, 0).contiguous().cpu().numpy()


@once
def _autoencoder(weights: Path, device: torch.device) -> Any:
    from diffusers import AutoencoderKL
    from safetensors.torch import load_file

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
