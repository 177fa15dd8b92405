"""Backbone weights: found on this machine if they can be, fetched once if not, and always checked by hash."""

import shutil
from pathlib import Path
from typing import Any

from seamlight.errors import BackboneError, Cancelled
from seamlight.models.card import Backbone, ModelCard
from seamlight.progress import OnProgress, Progress, ignore
from seamlight.storage import home, sha256_of, staged

# A model file can name only these, so that opening one can never make Seamlight fetch anything else.
BACKBONES = {
    "clip-vit-b16": Backbone(
        "vit_base_patch16_clip_quickgelu_224.openai",
        "timm/vit_base_patch16_clip_224.openai",
        "open_clip_model.safetensors",
        "4b8699299b1e8997753c64b052ba32031449d5d853f55a039148560ee02b820f",
        598_516_980,
    ),
}


def check_known(backbone: Backbone) -> None:
    if backbone not in BACKBONES.values():
        raise BackboneError(f"this Seamlight does not know the backbone {backbone.hub_id}; a newer one may")


def is_backbone(path: Path) -> bool:
    return path.is_file() and path.stat().st_size in {backbone.size for backbone in BACKBONES.values()}


def needs_download(card: ModelCard) -> bool:
    return not card.self_contained and not _local_copy(card.backbone)


def backbone_file(backbone: Backbone, on_progress: OnProgress = ignore) -> Path:
    """The only place where Seamlight uses the network, and only if the weights are not here yet."""
    check_known(backbone)
    path = _local_copy(backbone) or _download(backbone, on_progress)
    if sha256_of(path) != backbone.sha256:
        raise BackboneError(f"{path} is not the published {backbone.hub_id}: its hash differs. Delete it and try again")
    return path


def import_backbones(source: Path) -> list[Backbone]:
    """Takes in the known backbones among the files at or below `source`, whatever they are named."""
    imported = []
    files = [path for path in (source, *source.rglob("*")) if path.is_file()]
    for backbone in BACKBONES.values():
        same_size = (path for path in files if path.stat().st_size == backbone.size)
        if match := next((path for path in same_size if sha256_of(path) == backbone.sha256), None):
            with staged(_imported(backbone)) as draft:
                shutil.copyfile(match, draft)
            imported.append(backbone)
    if not imported:
        wanted = "; ".join(f"{each.filename} from huggingface.co/{each.hub_id}" for each in BACKBONES.values())
        raise BackboneError(f"{source} holds no known backbone. Expected {wanted}")
    return imported


def _imported(backbone: Backbone) -> Path:
    return home() / "backbones" / f"{backbone.sha256}.safetensors"


def _local_copy(backbone: Backbone) -> Path | None:
    if _imported(backbone).is_file():
        return _imported(backbone)
    from huggingface_hub import try_to_load_from_cache  # unlike a download, it asks the hub nothing

    cached = try_to_load_from_cache(backbone.hub_id, backbone.filename)
    return Path(cached) if isinstance(cached, str) else None


def _download(backbone: Backbone, on_progress: OnProgress) -> Path:
    from huggingface_hub import constants, hf_hub_download
    from tqdm import tqdm

    constants.HF_HUB_DISABLE_TELEMETRY = True
    stage = f"Downloading {backbone.hub_id} from huggingface.co ({backbone.size // 10**6} MB, once)"

    class Reporter(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(disable=True)
            self.n = options.get("initial", 0)

        def update(self, n: float | None = 1) -> None:
            self.n += int(n or 0)
            on_progress(Progress(stage, self.n, backbone.size))

    on_progress(Progress(stage, 0, backbone.size))
    try:
        return Path(hf_hub_download(backbone.hub_id, backbone.filename, tqdm_class=Reporter))
    except Cancelled:
        raise
    except Exception as error:  # the hub's client lets its HTTP library's errors through
        raise BackboneError(
            f"the detector's backbone could not be downloaded ({type(error).__name__}). Check the connection, or copy "
            f"{backbone.filename} from huggingface.co/{backbone.hub_id} to a folder here and run "
            "`seamlight models import FOLDER`"
        ) from error
