import math
import subprocess
from itertools import islice

import pytest
import torch
from torch import nn

from seamlight.training.methods.paired import pair_loss, patch_loss
from seamlight.training.stopping import EarlyStopping
from seamlight.training.trainer import Schedule, fit
from tests.programs import TORCHRUN


class Line(nn.Linear):
    def forward(self, batch):
        return {"error": (super().forward(batch["x"]) - 3 * batch["x"] + 1).square().mean()}


def steps(checkpoint, patience=0):
    torch.manual_seed(0)
    line = Line(1, 1)

    def batch_at(step):
        return {"x": torch.randn(16, 1, generator=torch.Generator().manual_seed(step))}

    # The held-out data wants a slope of 1.5, which training passes on its way to 3.
    stopping = (
        EarlyStopping(lambda: 1 - (line.weight.detach() - 1.5).abs().sum() / 9, 2, patience) if patience else None
    )
    return line, fit(line, batch_at, Schedule(90, 0.2), torch.device("cpu"), checkpoint, stopping)


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path):
    whole, run = steps(tmp_path / "whole")
    list(run)
    assert (whole.weight.item(), whole.bias.item()) == pytest.approx((3, -1), abs=0.05)
    list(islice(steps(tmp_path / "broken")[1], 47))
    resumed, run = steps(tmp_path / "broken")
    assert next(run).done == 41
    list(run)
    assert torch.equal(resumed.weight, whole.weight)


def test_early_stopping_keeps_the_best_weights_across_an_interruption(tmp_path):
    whole, run = steps(tmp_path / "whole", patience=10)
    done = len(list(run))
    assert 24 < done < 40
    assert whole.weight.item() == pytest.approx(1.5, abs=0.2)
    list(islice(steps(tmp_path / "broken", patience=10)[1], 23))
    resumed, run = steps(tmp_path / "broken", patience=10)
    assert [step.done for step in run] == list(range(21, done + 1))
    assert torch.equal(resumed.weight, whole.weight)


TWO_PROCESSES = """
import os, pathlib, torch
from seamlight.training.trainer import Schedule, fit

class Mean(torch.nn.Linear):
    def forward(self, batch):
        return {"error": (self.bias - batch["x"]).square().sum()}

mean, name = Mean(1, 1), os.environ["RANK"]
batch_at = lambda step: {"x": torch.tensor(10.0 * (step % 2))}  # one process sees only 0, and the other only 10
list(fit(mean, batch_at, Schedule(60, 0.05, 0, optimiser="sgd"), torch.device("cpu"), pathlib.Path("checkpoint")))
pathlib.Path(name).write_text(str(mean.bias.item()))
"""


def test_two_processes_learn_from_each_others_batches(tmp_path):
    (tmp_path / "script.py").write_text(TWO_PROCESSES)
    loopback = "--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"
    subprocess.run([TORCHRUN, "--nproc-per-node=2", *loopback, "script.py"], cwd=tmp_path, check=True, timeout=200)
    first, second = (float((tmp_path / rank).read_text()) for rank in "01")
    assert first == second == pytest.approx(5, abs=0.1)


def test_the_pair_loss_ignores_what_both_crops_share():
    genuine, forged = torch.tensor([0.0, 5.0]), torch.tensor([1.0, 6.0])
    assert pair_loss(genuine, forged).item() == pytest.approx(math.log(1 + math.exp(-1)))


def test_the_patch_loss_follows_the_mask_and_skips_unknown_ones():
    masks, right = torch.tensor([[1.0, 1.0, 0.0, 0.0]]), torch.tensor([[9.0, 9.0, -9.0, -9.0]])
    assert patch_loss(right, masks, torch.ones(1)) < 0.001
    assert patch_loss(-right, masks, torch.ones(1)).item() == pytest.approx(9, abs=0.01)
    assert patch_loss(-right, masks, torch.zeros(1)) == 0
