"""Scoring and a training step against eager fp32, on the best device that this machine has. It is meant for a GPU."""

import tempfile
from itertools import islice
from pathlib import Path

import torch

from seamlight.faces.records import NO_MOTION
from seamlight.models.backbones import backbone_file
from seamlight.models.library import find_model
from seamlight.models.networks import build_network, load_network, torch_device
from seamlight.training.methods.paired import Paired
from seamlight.training.recipes import read_recipe
from seamlight.training.trainer import Schedule, fit
from tests.benchmarks.analysis import bare_rate
from tests.benchmarks.timing import seconds, show


def scoring(model, device, count):
    network = load_network(model).to(device)
    crop = torch.zeros(1, model.card.crop.pixels, model.card.crop.pixels, 3, dtype=torch.uint8)
    motion = NO_MOTION + 0.01
    moving = torch.tensor(motion[None], device=device)
    with torch.no_grad():
        plain = 16 / seconds(lambda: [network(crop.to(device), moving).item() for _ in range(16)], 2)
    ours = bare_rate(model, motion, count)
    show(f"The network on {device}", f"{ours:.1f} faces a second against {plain:.1f} at batch 1: {ours / plain:.1f}×")


def training(model, device, crops, steps, checkpoint):
    shape = crops, model.card.crop.pixels, model.card.crop.pixels
    batch = {"crops": torch.randint(255, (*shape, 3), dtype=torch.uint8), "masks": torch.zeros(shape)}
    batch |= {"mask_known": torch.ones(crops), "labels": torch.arange(2.0).repeat_interleave(crops // 2)}
    batch |= {"kinds": torch.zeros(crops // 2, dtype=torch.long), "seed": torch.tensor(0)}
    backbone = model.card.backbone
    network = build_network(read_recipe("starter").network(), backbone, model.card.crop, backbone_file(backbone))
    method = Paired(network).to(device).train()
    optimiser = torch.optim.AdamW([each for each in method.parameters() if each.requires_grad], 1e-5)

    def plain_step():
        optimiser.zero_grad()
        loss = sum(method({name: tensor.to(device) for name, tensor in batch.items()}).values())
        loss.backward()
        optimiser.step()
        return loss.item()

    plain = seconds(lambda: [plain_step() for _ in range(steps)], 2) / steps
    run = fit(method, lambda step: batch, Schedule(2 * steps + 1, 1e-5), device, checkpoint)
    ours = seconds(lambda: list(islice(run, steps)), 2) / steps
    show(f"A training step of {crops} crops", f"{ours:.3f} s against {plain:.3f} s: {plain / ours:.1f}×")


def main():
    model, device = find_model("starter"), torch_device()
    faces, crops, steps = (32, 4, 1) if device.type == "cpu" else (2048, 64, 9)
    scoring(model, device, faces)
    with tempfile.TemporaryDirectory() as scratch:
        training(model, device, crops, steps, Path(scratch, "checkpoint"))


if __name__ == "__main__":
    main()
