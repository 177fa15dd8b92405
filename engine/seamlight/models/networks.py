"""Between model files and torch modules."""

from pathlib import Path

import timm
import torch
from safetensors import safe_open
from timm.models.vision_transformer import checkpoint_filter_fn
from torch import Tensor, nn

from seamlight.errors import ModelError, SeamlightError
from seamlight.models.backbones import backbone_file, check_known
from seamlight.models.card import Architecture, Backbone, Crop, ModelCard
from seamlight.models.file import Model, write_model
from seamlight.models.low_rank_vit import LowRankVit
from seamlight.models.scorer import best_device
from seamlight.progress import OnProgress, ignore


def build_network(architecture: Architecture, backbone: Backbone, crop: Crop, weights: Path | None) -> LowRankVit:
    """An untrained detector on the published `weights`. Without them, the backbone is left to be loaded."""
    check_known(backbone)
    with torch.device("meta"):  # random initialisation would take longer than loading
        vit = timm.create_model(backbone.network, num_classes=0, img_size=crop.pixels, final_norm=False)
    if architecture.depth > len(vit.blocks):
        raise ModelError(f"{backbone.hub_id} has {len(vit.blocks)} blocks, not {architecture.depth}")
    vit.blocks = vit.blocks[: architecture.depth]
    vit.to_empty(device="cpu")
    if weights:
        with safe_open(weights, "pt") as file:
            published = {name: file.get_tensor(name) for name in file.keys() if name.startswith("visual.")}  # noqa: SIM118
        converted = checkpoint_filter_fn(published, vit)
        vit.load_state_dict({name: converted[name] for name in vit.state_dict()})
    return LowRankVit(vit, architecture)


def load_network(model: Model, on_progress: OnProgress = ignore) -> LowRankVit:
    card = model.card
    weights = None if card.self_contained else backbone_file(card.backbone, on_progress)
    network = build_network(card.architecture, card.backbone, card.crop, weights)
    tensors = {name: torch.tensor(array) for name, array in model.tensors().items()}
    if _shapes(tensors) != _shapes(_stored_state(network, card)):
        raise ModelError(f"{model.path}: its tensors do not fit the architecture that its card names")
    network.load_state_dict(tensors, strict=False)
    return network.eval()


def save_network(path: Path, network: LowRankVit, card: ModelCard) -> Model:
    return write_model(path, card, {n: t.cpu().contiguous().numpy() for n, t in _stored_state(network, card).items()})


def own_state(module: nn.Module) -> dict[str, Tensor]:
    """Everything but the frozen parameters."""
    frozen = {name for name, parameter in module.named_parameters() if not parameter.requires_grad}
    return {name: tensor for name, tensor in module.state_dict().items() if name not in frozen}


def torch_device(name: str = "auto") -> torch.device:
    name = best_device() if name == "auto" else name
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if name in available and not available[name]:
        raise SeamlightError(f"the device {name} is not available on this machine")
    return torch.device(name if name in available else "cpu")


def _stored_state(network: LowRankVit, card: ModelCard) -> dict[str, Tensor]:
    return network.state_dict() if card.self_contained else own_state(network)


def _shapes(tensors: dict[str, Tensor]) -> dict[str, torch.Size]:
    return {name: tensor.shape for name, tensor in tensors.items()}
