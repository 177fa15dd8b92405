"""The model file: safetensors, never a pickle, with the card as its metadata."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load, save

from seamlight.core.storage import require_new_file, sha256_of, staged
from seamlight.errors import ModelError
from seamlight.models.card import FORMAT_VERSION, ModelCard

SUFFIX = ".safetensors"
LARGEST_MODEL = 4 << 30
_CARD_KEY = "seamlight"


@dataclass(frozen=True)
class Model:
    path: Path
    sha256: str
    card: ModelCard

    def network_sha256(self) -> str:
        """The same for every copy that scores alike, whatever its name, thresholds and validation."""
        digest = hashlib.sha256(msgspec.json.encode([self.card.architecture, self.card.backbone, self.card.crop]))
        for name, tensor in sorted(self.tensors().items()):
            digest.update(name.encode() + tensor.tobytes())
        return digest.hexdigest()

    def tensors(self) -> dict[str, NDArray[Any]]:
        if read_model(self.path).sha256 != self.sha256:
            raise ModelError(f"{self.path}: the model file changed after it was opened")
        try:
            return load(self.path.read_bytes())
        except (SafetensorError, KeyError) as error:
            raise ModelError(f"{self.path}: the model's tensors are damaged") from error


@dataclass(frozen=True)
class _Versioned:
    format_version: int


def read_model(path: Path) -> Model:
    try:
        if path.stat().st_size > LARGEST_MODEL:
            raise ModelError(f"{path}: past the limit of {LARGEST_MODEL >> 30} GB for a model file")
        with safe_open(path, "np") as file:
            text = (file.metadata() or {})[_CARD_KEY]
        if msgspec.json.decode(text, type=_Versioned).format_version > FORMAT_VERSION:
            raise ModelError(f"{path}: this model was saved by a newer Seamlight; update Seamlight to use it")
        return Model(path.absolute(), sha256_of(path), msgspec.json.decode(text, type=ModelCard))
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror or error}") from error
    except (SafetensorError, KeyError) as error:
        raise ModelError(f"{path}: not a Seamlight model file, or a damaged one") from error
    except msgspec.DecodeError as error:
        raise ModelError(f"{path}: the model card is damaged: {error}") from error


def write_model(path: Path, card: ModelCard, tensors: Mapping[str, NDArray[Any]]) -> Model:
    """Never overwrites: cases refer to models by hash, and would lose the old one."""
    require_new_file(path)
    card = replace(card, format_version=FORMAT_VERSION)
    with staged(path) as draft:
        draft.write_bytes(save(dict(tensors), {_CARD_KEY: msgspec.json.encode(card).decode()}))
    return read_model(path)
