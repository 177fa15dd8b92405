"""Bi-directional adaptation, from Lv et al., "DomainForensics: Exposing Face Forgery across Domains".

A batch holds `crops` and their `labels` from the source, and unlabelled `target` crops. Both domains go through the
network together, so that batch normalisation cannot tell them apart.
"""

from typing import Literal

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional

from seamlight.models.detector import Detector
from seamlight.models.networks import own_state
from seamlight.training.trainer import Batch, Losses

_BANDWIDTHS = (0.25, 0.5, 1.0, 2.0, 4.0)


def cross_entropy(log_odds: Tensor, label: Tensor | float) -> Tensor:
    return functional.binary_cross_entropy_with_logits(log_odds, torch.zeros_like(log_odds) + label)


def distillation_loss(student: Tensor, teacher: Tensor, temperature: float) -> Tensor:
    """Equations 4 and 5 for two classes: the cross-entropy of the sigmoids of student / τ and teacher / τ."""
    return cross_entropy(student / temperature, torch.sigmoid(teacher.detach() / temperature))


def entropy_loss(log_odds: Tensor) -> Tensor:
    """The mean entropy of the predictions."""
    return (functional.softplus(log_odds) - log_odds * log_odds.sigmoid()).mean()


def mmd_loss(source: Tensor, target: Tensor) -> Tensor:
    """Squared maximum mean discrepancy of N × D and M × D, with Gaussian kernels around the mean squared distance."""
    both = torch.cat([source, target]).float()
    squared = (both[:, None] - both).square().sum(2)
    kernel = torch.stack([torch.exp(-squared / (width * squared.detach().mean() + 1e-8)) for width in _BANDWIDTHS])
    sides = torch.cat([both.new_full((len(source),), 1 / len(source)), both.new_full((len(target),), -1 / len(target))])
    return sides @ kernel.sum(0) @ sides


class Discriminator(nn.Sequential):
    """The log-odds that features come from the source.

    Its own loss sees the features as fixed, and the network's loss sees it as fixed. So one step on their sum makes
    the two alternating steps of the paper's algorithm 1.
    """

    def __init__(self, width: int, gain: float = 1.0) -> None:
        super().__init__(nn.Linear(width, 512), nn.ReLU(), nn.Linear(512, 512), nn.ReLU(), nn.Linear(512, 1))
        self._gain = gain

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features * self._gain)

    def own_loss(self, source: Tensor, target: Tensor) -> Tensor:
        return (cross_entropy(self(source.detach()), 1) + cross_entropy(self(target.detach()), 0)) / 2

    def loss_to_pass(self, features: Tensor, as_source: bool) -> Tensor:
        fixed = {name: parameter.detach() for name, parameter in self.named_parameters()}
        return cross_entropy(functional_call(self, fixed, features), float(as_source))


class Forward(nn.Module):
    """Equation 3: the source is classified, and the target is pushed to pass as source."""

    def __init__(
        self,
        network: Detector,
        discriminator: Discriminator,
        alignment: Literal["adversarial", "reversal", "mmd", "none"],
        weight: float,
    ) -> None:
        super().__init__()
        self.network, self.discriminator, self._alignment, self._weight = network, discriminator, alignment, weight

    def forward(self, batch: Batch) -> Losses:
        if self._alignment == "none":
            return {"source": cross_entropy(self.network(batch["crops"]), batch["labels"])}
        outputs, count = self.network.outputs(torch.cat([batch["crops"], batch["target"]])), len(batch["crops"])
        source, target = outputs.embedding[:count], outputs.embedding[count:]
        losses = {"source": cross_entropy(outputs.log_odds[:count], batch["labels"])}
        if self._alignment == "mmd":
            return losses | {"alignment": self._weight * mmd_loss(source, target)}
        to_pass = self.discriminator.loss_to_pass
        # Reversing the discriminator's gradient is the same as climbing its loss.
        reversal = self._alignment == "reversal"
        alignment = -(to_pass(source, True) + to_pass(target, False)) / 2 if reversal else to_pass(target, True)
        return losses | {
            "alignment": self._weight * alignment,
            "discriminator": self.discriminator.own_loss(source, target),
        }


class Backward(nn.Module):
    """Equations 6 and 7: a student learns the target from its teacher, and the source is pushed to pass as target.

    Without a `temperature`, entropy minimisation takes the place of the teacher. `rehearsal` is not in the paper: it
    is the weight of the source's own loss, without which the student can forget the source.
    """

    _steps_done: Tensor

    def __init__(
        self,
        network: Detector,
        discriminator: Discriminator,
        weight: float,
        temperature: float | None,
        epoch: int,
        rehearsal: float = 0,
    ) -> None:
        super().__init__()
        self.network, self.discriminator = network, discriminator
        self._weight, self._temperature, self._epoch, self._rehearsal = weight, temperature, epoch, rehearsal
        # The teacher is a copy of only the tensors that change. As buffers, they go into checkpoints.
        self._teacher = nn.Module()
        for number, tensor in enumerate(own_state(network).values()):
            self._teacher.register_buffer(str(number), tensor.clone())
        self.register_buffer("_steps_done", torch.tensor(0))

    def forward(self, batch: Batch) -> Losses:
        teacher = self._teach(batch["target"]) if self._temperature else None
        outputs, count = self.network.outputs(torch.cat([batch["crops"], batch["target"]])), len(batch["crops"])
        student, source, target = outputs.log_odds[count:], outputs.embedding[:count], outputs.embedding[count:]
        if teacher is not None and self._temperature:
            losses = {"distillation": distillation_loss(student, teacher, self._temperature)}
        else:
            losses = {"entropy": entropy_loss(student)}
        if self._rehearsal:
            losses["source"] = self._rehearsal * cross_entropy(outputs.log_odds[:count], batch["labels"])
        if self._weight:
            losses["alignment"] = self._weight * self.discriminator.loss_to_pass(source, as_source=False)
            losses["discriminator"] = self.discriminator.own_loss(source, target)
        return losses

    @torch.no_grad()
    def _teach(self, crops: Tensor) -> Tensor:
        student = own_state(self.network)
        teacher = dict(zip(student, self._teacher.buffers(), strict=True))
        if self._steps_done % self._epoch == 0:
            for name, tensor in student.items():
                teacher[name].copy_(tensor)
        self._steps_done += 1
        log_odds: Tensor = functional_call(self.network.eval(), teacher, crops)
        self.network.train()
        return log_odds
