"""Between model files and torch modules."""

from pathlib import Path
from typing import Any

import timm
import torch
from safetensors import SafetensorError, safe_open
from timm.models.vision_transformer import checkpoint_filter_fn
from torch import Tensor, nn

from seamlight.core.progress import OnProgress, ignore
from seamlight.errors import BackboneError, ModelError, SeamlightError
from seamlight.models import legacy, video_head
from seamlight.models.backbones import backbone_files
from seamlight.models.batching import moved
from seamlight.models.card import Architecture, Backbone, Crop, ModelCard
from seamlight.models.classifier import Classifier, TwoBranch
from seamlight.models.detector import Detector
from seamlight.models.devices import best_device
from seamlight.models.file import LARGEST_MODEL, Model, write_model
from seamlight.models.low_rank_vit import LowRankVit
from seamlight.models.zone_head import ZoneHead


def build_network(architecture: Architecture, backbone: Backbone, crop: Crop, *weights: Path) -> Detector:
    """An untrained detector on the published `weights` of its backbones. Without them, those are left to be loaded."""
    depth = architecture.depth if architecture.kind == "low_rank_vit" else None
    body = _backbone(backbone, crop, depth, *weights[:1])
    network: Detector
    match architecture.kind:
        case "low_rank_vit":
            network = (LowRankVit if architecture.heads else legacy.BlendVit)(body, architecture)
        case "classifier":
            network = Classifier(body)
        case "two_branch":
            network = TwoBranch(body, architecture, crop.pixels)
    if video := architecture.video:
        vit = _backbone(video.backbone, Crop(video_head.PIXELS), max(video.blocks), *weights[1:])
        network.video_head = video_head.VideoHead(
            vit, video.blocks, len(architecture.head_names) - architecture.readouts - 1
        )
    for index in range(architecture.readouts):
        network.add_head(crop.pixels, legacy.Allowance if index in architecture.allowances else ZoneHead)
    return network


def load_network(model: Model, on_progress: OnProgress = ignore) -> Detector:
    card = model.card
    network = build_network(card.architecture, card.backbone, card.crop, *backbone_files(card, on_progress))
    tensors = {name: torch.tensor(array) for name, array in model.tensors().items()}
    if _shapes(tensors) != _shapes(_stored_state(network, card)):
        raise ModelError(f"{model.path}: its tensors do not fit the architecture that its card names")
    network.load_state_dict(tensors, strict=False)
    return network.eval()


def save_network(path: Path, network: Detector, card: ModelCard) -> Model:
    return write_model(path, card, {n: t.cpu().contiguous().numpy() for n, t in _stored_state(network, card).items()})


def own_state(module: nn.Module) -> dict[str, Tensor]:
    """Everything but the frozen parameters."""
    frozen = {name for name, parameter in module.named_parameters() if not parameter.requires_grad}
    return {name: tensor for name, tensor in module.state_dict().items() if name not in frozen}


def torch_device(name: str = "auto") -> torch.device:
    name = best_device().device if name == "auto" else name
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if name in available and not available[name]:
        raise SeamlightError(f"the device {name} is not available on this machine")
    return torch.device(name if name in available else "cpu")


def placed(network: Detector, device: str = "auto") -> Detector:
    """The network itself, made ready to measure or train on one of `DEVICES`."""
    network.full_precision = device == "torch"
    return moved(network, torch_device(device))


def _backbone(backbone: Backbone, crop: Crop, depth: int | None, weights: Path | None = None) -> Any:
    """With a `depth`, it must be a ViT, and only that many of its blocks are kept."""
    # timm would fetch a name with a source before it, such as "hf-hub:".
    if ":" in backbone.network or not timm.is_model(backbone.network):
        raise BackboneError(f"timm has no network called {backbone.network}")
    is_vit = timm.models.is_model_in_modules(backbone.network, ["vision_transformer"])
    options: dict[str, Any] = {"img_size": crop.pixels} if is_vit else {}
    if depth:
        if not is_vit:
            raise ModelError(f"the architecture low_rank_vit needs a ViT, and {backbone.network} is not one")
        options["final_norm"] = False
    with torch.device("meta"):  # random initialisation would take longer than loading
        body = timm.create_model(backbone.network, num_classes=0, **options)
    if depth:
        if depth > len(body.blocks):
            raise ModelError(f"{backbone.network} has {len(body.blocks)} blocks, not {depth}")
        body.blocks = body.blocks[:depth]
    tensors = [*body.parameters(), *body.buffers()]
    if sum(tensor.nbytes for tensor in tensors) > LARGEST_MODEL:
        raise ModelError(f"{backbone.network} is past the limit of {LARGEST_MODEL >> 30} GB for a model")
    if len(tensors) != len(body.state_dict()):  # no file would fill the others
        raise BackboneError(f"{backbone.network} is not supported: use a plain convolutional network or a ViT")
    body.to_empty(device="cpu")
    if weights:
        body.load_state_dict(_published(weights, body, backbone))
    return body


def _published(weights: Path, body: Any, backbone: Backbone) -> dict[str, Tensor]:
    try:
        with safe_open(weights, "pt") as file:
            names = list(file.keys())
            visual = [name for name in names if name.startswith("visual.")]  # CLIP's file holds its text tower too
            published = {name: file.get_tensor(name) for name in visual or names}
    except SafetensorError as error:
        raise BackboneError(f"{weights} is not a safetensors file, or is damaged") from error
    if hasattr(body, "pos_embed"):
        published = checkpoint_filter_fn(published, body)
    wanted = _shapes(body.state_dict())
    if not wanted.items() <= _shapes(published).items():
        raise BackboneError(f"{weights} does not hold the weights of {backbone.network}")
    return {name: published[name] for name in wanted}


def _stored_state(network: Detector, card: ModelCard) -> dict[str, Tensor]:
    return network.state_dict() if card.self_contained else own_state(network)


def _shapes(tensors: dict[str, Tensor]) -> dict[str, torch.Size]:
    return {name: tensor.shape for name, tensor in tensors.items()}
