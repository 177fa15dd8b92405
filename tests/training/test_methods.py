"""The methods on a problem of two numbers, where it is known what each should do."""

from itertools import islice

import pytest
import torch
from torch import nn

from seamlight.models.detector import Outputs
from seamlight.training.methods.difld import Difld
from seamlight.training.methods.domainforensics import Backward, Discriminator, Forward, mmd_loss
from seamlight.training.trainer import Schedule, fit

CPU = torch.device("cpu")


class Toy(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.embed, self.head = nn.Linear(2, 4), nn.Linear(4, 1)

    def outputs(self, points):
        embedding = self.embed(points).tanh()
        heads = self.head(embedding)
        return Outputs([embedding.view(-1, 1, 2, 2)], embedding, heads, heads[:, 0], embedding)

    def forward(self, points):
        return self.outputs(points).log_odds


def batch_at(step):
    """The source's forgeries show along the first axis, and the target's mostly along the second."""
    labels = torch.arange(2.0).repeat_interleave(16)
    source, target = 0.1 * torch.randn(2, 32, 2, generator=torch.Generator().manual_seed(step))
    source[:, 0] += 2 * labels
    target += torch.tensor([0.6, 1.0]) * labels[:, None]
    return {"crops": source, "labels": labels, "target": target, "compressed": source + torch.tensor([0, 1.0])}


def accuracy(network, domain):
    batch = batch_at(10**6)
    return ((network(batch[domain]) > 0) == batch["labels"]).float().mean().item()


def forward(alignment, checkpoint):
    method = Forward(Toy(), Discriminator(4), alignment, 1.0)
    list(fit(method, batch_at, Schedule(150, 0.01), CPU, checkpoint))
    return method


@pytest.mark.parametrize("alignment", ["adversarial", "mmd"])
def test_alignment_carries_the_detector_over_to_the_target(alignment, tmp_path):
    plain, aligned = (forward(each, tmp_path / each).network for each in ("none", alignment))
    assert accuracy(plain, "target") < 0.6 < 0.9 < accuracy(aligned, "target")
    assert min(accuracy(plain, "crops"), accuracy(aligned, "crops")) > 0.9


@pytest.mark.parametrize("stage", ["adversarial", "reversal", "backward"])
def test_the_discriminator_learns_the_domains_and_the_network_learns_to_confuse_it(stage):
    parts, batch = (Toy(), Discriminator(4)), batch_at(0)
    method = Backward(*parts, 1.0, 0.5, epoch=1) if stage == "backward" else Forward(*parts, stage, 1.0)
    confusion = [method(batch)["discriminator"].item()]
    for loss in ("discriminator", "alignment"):
        optimiser = torch.optim.Adam(method.parameters(), 0.003)
        for _ in range(60):
            optimiser.zero_grad()
            method(batch)[loss].backward()
            optimiser.step()
        confusion.append(method(batch)["discriminator"].item())
    assert confusion[1] < 0.8 * min(confusion[0], confusion[2])


@pytest.mark.parametrize(("weight", "temperature"), [(1.0, 0.5), (0.0, 0.5), (0.0, None)])
def test_the_backward_stage_needs_no_label_and_resumes_with_its_teacher(weight, temperature, tmp_path):
    def begun(checkpoint):
        start = forward("mmd", tmp_path / "forward")
        method = Backward(start.network, start.discriminator, weight, temperature, epoch=7)
        return method.network, fit(method, unlabelled, Schedule(30, 1e-3), CPU, tmp_path / checkpoint)

    def unlabelled(step):
        return {name: batch_at(step)[name] for name in ("crops", "target")}

    whole, steps = begun("whole")
    names = set(list(steps)[-1].losses)
    assert names == {"distillation" if temperature else "entropy"} | (
        {"alignment", "discriminator"} if weight else set()
    )
    list(islice(begun("broken")[1], 23))
    resumed, steps = begun("broken")
    assert [step.done for step in steps] == list(range(21, 31))
    assert torch.equal(resumed.embed.weight, whole.embed.weight)


def test_each_part_of_the_backward_stage_changes_what_the_forward_stage_left(tmp_path):
    batch = batch_at(10**6)

    def after(weight, temperature, steps=300):
        """The gap between the domains' features, and the target's log-odds."""
        start = forward("none", tmp_path / "forward")
        method = Backward(start.network, start.discriminator, weight, temperature, epoch=1000)
        list(fit(method, batch_at, Schedule(steps, 5e-3), CPU, tmp_path / f"{weight} {temperature} {steps}"))
        with torch.no_grad():
            source, target = (method.network.outputs(batch[domain]) for domain in ("crops", "target"))
            return mmd_loss(source.embedding, target.embedding), target.log_odds

    (gap, before), (aligned, distilled), (_, sharpened) = after(0, 0.5, steps=0), after(1, 0.5), after(0, None)
    assert aligned < 0.7 * gap <= 0.8 * after(0, 0.5)[0]
    assert torch.equal(distilled.sign(), before.sign())
    assert sharpened.abs().mean() > 1.5 * before.abs().mean()


def test_rehearsal_relearns_a_source_that_distillation_alone_would_not(tmp_path):
    def source_accuracy(rehearsal):
        start = forward("mmd", tmp_path / "forward")
        for parameter in start.network.head.parameters():
            parameter.data.neg_()
        method = Backward(start.network, start.discriminator, 0, 0.5, epoch=1, rehearsal=rehearsal)
        list(fit(method, batch_at, Schedule(150, 0.03), CPU, tmp_path / str(rehearsal)))
        return accuracy(method.network, "crops")

    assert source_accuracy(0) < 0.5 < 0.9 < source_accuracy(4)


def test_the_teacher_stands_still_until_the_epoch_ends():
    network, batch = Toy(), batch_at(0)
    method = Backward(network, Discriminator(4), 0, 0.5, epoch=2)

    def pull():
        return torch.autograd.grad(method(batch)["distillation"], network.head.bias)[0].abs().item()

    assert pull() < 1e-6
    network.head.bias.data += 1
    assert pull() > 0.1
    assert pull() < 1e-6


@pytest.mark.parametrize(
    ("weights", "names"),
    [((0, 0), set()), ((16, 0), {"high frequency"}), ((0, 1), {"distribution"})],
)
def test_each_of_diflds_losses_can_be_switched_off(weights, names):
    assert set(Difld(Toy(), 4, *weights, (1.0,))(batch_at(0))) == {"source", *names}


def test_difld_makes_a_face_and_its_twin_alike_inside_the_network(tmp_path):
    gaps = []
    for weight in (0, 160):
        method, batch = Difld(Toy(), 4, weight, weight, (1.0,)), batch_at(0)
        list(fit(method, batch_at, Schedule(200, 0.02), CPU, tmp_path / str(weight)))
        gaps.append(torch.dist(*(method.network.outputs(batch[name]).embedding for name in ("crops", "compressed"))))
    assert gaps[1] < gaps[0] / 2


def test_diflds_distribution_loss_falls_only_as_the_network_changes(tmp_path):
    def fall(network):
        method = Difld(network, 4, 0, 100, (1.0,))
        method.idle = nn.Parameter(torch.zeros(()))  # so that there is something to train
        losses = method.forward
        method.forward = lambda batch: {"distribution": losses(batch)["distribution"] + 0 * method.idle}
        steps = list(fit(method, lambda step: batch_at(0), Schedule(60, 0.02), CPU, tmp_path / str(id(network))))
        return steps[-1].losses["distribution"] / steps[0].losses["distribution"]

    free, frozen = Toy(), Toy().requires_grad_(False)
    assert fall(free) < 0.1
    assert fall(frozen) == pytest.approx(1)
