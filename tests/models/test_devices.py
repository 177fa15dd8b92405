"""GPUs that are there but cannot be used. The failures are simulated, with the texts that PyTorch gives."""

import json

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from seamlight.errors import ModelError
from seamlight.models import devices, runtimes, torch_scorer
from seamlight.models.resampling import bicubic, pooled

NO_KERNELS = RuntimeError("CUDA error: no kernel image is available for execution on the device\nCUDA kernel errors…")


def raising(error):
    def fail(*args, **options):
        raise error

    return fail


@pytest.fixture
def nvidia(monkeypatch):
    monkeypatch.setattr(devices, "_has_cuda_driver", lambda: True)
    devices.best_device.cache_clear()
    yield monkeypatch
    devices.best_device.cache_clear()


@pytest.mark.parametrize(("cuda", "cause"), [(None, "built without CUDA"), ("13.2", "a driver for CUDA 13.2")])
def test_a_card_that_this_pytorch_cannot_see_is_explained(nvidia, run, exhibits, small_model, cuda, cause):
    nvidia.setattr(torch.cuda, "is_available", lambda: False)
    nvidia.setattr(torch.version, "cuda", cuda)
    status, out, errors = run("analyze", exhibits / "pair.png", "--model", small_model.path, "--json")
    assert (status, len(json.loads(out)["tracks"]), cause in errors, "--torch-backend" in errors) == (0, 2, True, True)


def test_a_card_older_than_the_kernels_is_left_out(nvidia):
    nvidia.setattr(torch.cuda, "is_available", lambda: True)
    nvidia.setattr(torch, "ones", raising(NO_KERNELS))
    device, why = devices.best_device()
    assert (device, "no kernel image" in why, "\n" in why) == ("cpu", True, False)


@pytest.mark.parametrize(
    ("method", "fault", "cause"),
    [
        ("to", raising(torch.OutOfMemoryError()), "no memory left"),
        ("forward", raising(NO_KERNELS), "no kernel image"),
        ("forward", lambda self, crops, motion: torch.full((1, 4), torch.nan), "not a number"),
    ],
)
def test_the_processor_takes_over_from_a_gpu_that_fails(monkeypatch, small_model, method, fault, cause):
    monkeypatch.setattr(runtimes, "best_device", lambda: devices.Choice("torch"))  # it stands in for the GPU
    monkeypatch.setattr(torch_scorer.Scoring, method, fault)
    scorer = runtimes.open_scorer(small_model)
    scorer.close()
    assert (scorer.runtime.name, cause in scorer.unused_gpu) == ("OpenVINO", True)


def test_a_full_gpu_that_was_asked_for_by_name_is_an_error(monkeypatch, small_model):
    monkeypatch.setattr(torch_scorer.Scoring, "to", raising(torch.OutOfMemoryError()))
    with pytest.raises(ModelError, match="--device cpu"):
        runtimes.open_scorer(small_model, "torch")


@given(st.integers(1, 40), st.integers(1, 16))
def test_pooling_is_torchs_own(size, side):
    maps = torch.randn(2, size, size, generator=torch.Generator().manual_seed(size))
    assert torch.allclose(pooled(maps, side), torch.nn.functional.adaptive_avg_pool2d(maps, side), atol=1e-5)


@given(st.integers(1, 40), st.integers(1, 40))
def test_enlarging_by_matrices_is_bicubic_interpolation(size, side):
    maps = torch.rand(2, 3, size, size, generator=torch.Generator().manual_seed(size))
    assert torch.allclose(bicubic(maps, side), torch.nn.functional.interpolate(maps, side, mode="bicubic"), atol=1e-5)
