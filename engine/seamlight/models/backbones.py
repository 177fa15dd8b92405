"""Backbone weights: found on this machine if they can be, fetched once if not, and always checked by hash."""

import shutil
from pathlib import Path
from typing import Any

lazy from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache
lazy from tqdm import tqdm

from seamlight.core.progress import OnProgress, Progress, ignore
from seamlight.core.storage import home, require_new_file, sha256_of, staged
from seamlight.errors import BackboneError, Cancelled
from seamlight.models.card import Backbone, ModelCard
from seamlight.models.library import STARTER, find_model


def _from_timm(network: str, sha256: str, size: int) -> Backbone:
    return Backbone(network, f"timm/{network}", "model.safetensors", sha256, size)


# A model file can name only these, so that opening one can never make Seamlight fetch anything else.
BACKBONES = {
    "clip-vit-b16": Backbone(
        "vit_base_patch16_clip_quickgelu_224.openai",
        "timm/vit_base_patch16_clip_224.openai",
        "open_clip_model.safetensors",
        "4b8699299b1e8997753c64b052ba32031449d5d853f55a039148560ee02b820f",
        598_516_980,
    ),
    "dinov2-b14": _from_timm(
        "vit_base_patch14_reg4_dinov2.lvd142m",
        "c24ecfb4a1d8ca79193f6b9efcffc461872a09ddac43a0931357e4802931a006",
        346_344_168,
    ),
    "dinov2-s14": _from_timm(
        "vit_small_patch14_reg4_dinov2.lvd142m",
        "dca70548ecd7b03ffba6172c4db403014511b5ee6073f9fca72ba9e6e602a25d",
        88_245_200,
    ),
    "resnet-18": _from_timm(
        "resnet18.a1_in1k", "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612", 46_807_446
    ),
    "resnet-50": _from_timm(
        "resnet50.a1_in1k", "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb", 102_469_840
    ),
    "efficientnet-b0": _from_timm(
        "efficientnet_b0.ra_in1k", "d569899762ea9b1384ee07f4af64805cf8caa1c55f9253ebb1080dc40e87a2cd", 21_355_344
    ),
    "efficientnet-b4": _from_timm(
        "efficientnet_b4.ra2_in1k", "8030f9c929ed71a06728db4b61323960e573b463e68f310bd1bfb31ed62cbf91", 77_933_206
    ),
    "vit-s16": _from_timm(
        "vit_small_patch16_224.augreg_in21k_ft_in1k",
        "79c03c635cdfd798a364a9d8c4e5c0b7255b975ea2c9616046d4f77ab01435aa",
        88_216_496,
    ),
    "vit-b16": _from_timm(
        "vit_base_patch16_224.augreg2_in21k_ft_in1k",
        "32aa17d6e17b43500f531d5f6dc9bc93e56ed8841b8a75682e1bb295d722405b",
        346_284_714,
    ),
}
# Not a detector's backbone, but fetched, checked and imported as one is. Forgeries to learn from are made with it.
AUTOENCODER = Backbone(
    "AutoencoderKL",
    "stabilityai/sd-vae-ft-mse",
    "diffusion_pytorch_model.safetensors",
    "a1d993488569e928462932c8c38a0760b874d166399b14414135bd9c42df5815",
    334_643_276,
)
# The commits that hold those very files. A publisher may replace a file on the main branch.
_REVISIONS = {
    "timm/vit_base_patch16_clip_224.openai": "977e3dd0ec55ab8da155f2fbeb6b5f54948b6e3d",
    "timm/vit_base_patch14_reg4_dinov2.lvd142m": "3b06466a5548c52b8b98822e1390987695fcbf82",
    "timm/vit_small_patch14_reg4_dinov2.lvd142m": "c04b5193082a8d5b0c4856c7937384a48136c5de",
    "timm/resnet18.a1_in1k": "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    "timm/resnet50.a1_in1k": "767268603ca0cb0bfe326fa87277f19c419566ef",
    "timm/efficientnet_b0.ra_in1k": "1b5383e5f79cc0f7fc067e372f8f26a5fa73f26a",
    "timm/efficientnet_b4.ra2_in1k": "442c00e15609ff467772913d230768706a406aca",
    "timm/vit_small_patch16_224.augreg_in21k_ft_in1k": "7e2c55630205e1266030f18370f4c6ed1a514b52",
    "timm/vit_base_patch16_224.augreg2_in21k_ft_in1k": "063c6c38a5d8510b2e57df480445e94b231dad2c",
    "stabilityai/sd-vae-ft-mse": "31f26fdeee1355a5c34592e401dd41e45d25a493",
}
_DAY = 24 * 3600
_PUBLISHED = (*BACKBONES.values(), AUTOENCODER)


def is_backbone(path: Path) -> bool:
    return path.is_file() and path.stat().st_size in {backbone.size for backbone in _PUBLISHED}


def missing_backbones(card: ModelCard) -> list[Backbone]:
    """Those that using the model would download."""
    return [] if card.self_contained else [each for each in card.backbones if not _local_copy(each)]


def backbone_files(card: ModelCard, on_progress: OnProgress = ignore) -> list[Path]:
    """None for a model that holds its own."""
    return [] if card.self_contained else [backbone_file(each, on_progress) for each in card.backbones]


def backbone_file(backbone: Backbone, on_progress: OnProgress = ignore) -> Path:
    """The only place where Seamlight uses the network, and only if the weights are not here yet."""
    if backbone not in _PUBLISHED:
        raise BackboneError(f"this Seamlight does not know the backbone {backbone.hub_id}; a newer one may")
    path = _local_copy(backbone) or _download(backbone, on_progress)
    if sha256_of(path) != backbone.sha256:
        raise BackboneError(f"{path} is not the published {backbone.hub_id}: its hash differs. Delete it and try again")
    return path


def import_backbones(source: Path) -> list[Backbone]:
    """Takes in the known backbones among the files at or below `source`, whatever they are named."""
    imported = []
    files = [path for path in (source, *source.rglob("*")) if path.is_file()]
    for backbone in _PUBLISHED:
        same_size = (path for path in files if path.stat().st_size == backbone.size)
        if match := next((path for path in same_size if sha256_of(path) == backbone.sha256), None):
            with staged(_imported(backbone)) as draft:
                shutil.copyfile(match, draft)
            imported.append(backbone)
    if not imported:
        usual = (f"{each.filename} from huggingface.co/{each.hub_id}" for each in find_model(STARTER).card.backbones)
        raise BackboneError(f"{source} holds no known backbone. The starter needs {' and '.join(usual)}")
    return imported


def export_autoencoder(out: Path, on_progress: OnProgress = ignore) -> None:
    """As it was published, so that importing it checks the same hash."""
    require_new_file(out)
    published = backbone_file(AUTOENCODER, on_progress)
    with staged(out) as draft:
        shutil.copyfile(published, draft)


def _imported(backbone: Backbone) -> Path:
    return home() / "backbones" / f"{backbone.sha256}.safetensors"


def _local_copy(backbone: Backbone) -> Path | None:
    if _imported(backbone).is_file():
        return _imported(backbone)
    for revision in (_REVISIONS.get(backbone.hub_id), "main"):  # another program may have fetched the same file
        if isinstance(cached := try_to_load_from_cache(backbone.hub_id, backbone.filename, revision=revision), str):
            return Path(cached)
    return None


def _download(backbone: Backbone, on_progress: OnProgress) -> Path:
    constants.HF_HUB_DISABLE_TELEMETRY = True
    # A timeout of years, as is set behind some caches, overflows in the hub's HTTP library.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _DAY)
    stage = f"Downloading {backbone.hub_id} from huggingface.co ({backbone.size // 10**6} MB, once)"

    furthest = 0  # the hub's client may count the same file with several bars

    class Reporter(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(disable=True)
            self.n = options.get("initial", 0)

        def update(self, n: float | None = 1) -> None:
            nonlocal furthest
            self.n += int(n or 0)
            furthest = min(max(furthest, self.n), backbone.size)
            on_progress(Progress(stage, furthest, backbone.size))

    on_progress(Progress(stage, 0, backbone.size))
    try:
        revision = _REVISIONS[backbone.hub_id]
        return Path(hf_hub_download(backbone.hub_id, backbone.filename, revision=revision, tqdm_class=Reporter))
    except Cancelled:
        raise
    except Exception as error:  # the hub's client lets its HTTP library's errors through
        what = "the autoencoder" if backbone == AUTOENCODER else "the detector's backbone"
        raise BackboneError(
            f"{what} could not be downloaded ({type(error).__name__}). Check the connection, or copy "
            f"{backbone.filename} from huggingface.co/{backbone.hub_id} to a folder here and run "
            "`seamlight models import FOLDER`"
        ) from error
