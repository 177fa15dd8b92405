"""The papers' formulas, against other libraries and against cases worked by hand."""

import math

import cv2
import numpy as np
import pytest
import pywt
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.fft import dctn
from scipy.stats import entropy
from torch.nn import functional

from seamlight.models.frequency import block_dct_kernels
from seamlight.training.methods.difld import distribution_loss, haar_details, high_frequency_loss
from seamlight.training.methods.domainforensics import Discriminator, distillation_loss, entropy_loss, mmd_loss

SEEDS = st.integers(0, 10**6)


def noise(seed, *shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed))


@given(SEEDS, st.integers(1, 6), st.integers(1, 6))
def test_haar_matches_pywavelets(seed, rows, columns):
    maps = noise(seed, 2, 3, 2 * rows, 2 * columns)
    assert haar_details(maps).numpy() == pytest.approx(np.array(pywt.dwt2(maps.numpy(), "haar")[1]), abs=1e-5)


def test_the_block_dct_matches_scipy_on_opencvs_colours():
    picture = np.random.default_rng(0).random((16, 24, 3), np.float32)
    ycbcr = cv2.cvtColor(picture, cv2.COLOR_RGB2YCrCb)[..., (0, 2, 1)] - (0, 0.5, 0.5)
    expected = dctn(ycbcr.reshape(2, 8, 3, 8, 3), axes=(1, 3), norm="ortho").transpose(4, 1, 3, 0, 2)
    found = functional.conv2d(torch.from_numpy(picture).permute(2, 0, 1), block_dct_kernels(), stride=8)
    assert found.numpy() == pytest.approx(expected.reshape(192, 2, 3), abs=2e-3)


def test_the_high_frequency_loss_sees_lost_detail_but_not_scale_or_coarse_change():
    clean = noise(0, 2, 4, 8, 8)
    coarse = functional.interpolate(functional.avg_pool2d(clean, 2), scale_factor=2)
    assert high_frequency_loss(clean, 3 * clean).item() == pytest.approx(0, abs=1e-8)
    assert high_frequency_loss(clean, clean - 2 * coarse).item() == pytest.approx(0, abs=1e-8)
    assert high_frequency_loss(clean, coarse) > 2 * high_frequency_loss(clean, (clean + coarse) / 2) > 0


def test_the_high_frequency_loss_of_stripes_against_a_flat_map():
    stripes = torch.tensor([1.0, -1.0]).repeat(1, 1, 4, 2)  # one band, with a detail of 2 everywhere
    assert high_frequency_loss(stripes, torch.ones(1, 1, 4, 4)).item() == pytest.approx(0.01 * 4 * math.exp(4))


@given(SEEDS)
def test_the_distribution_loss_is_the_divergence_of_the_neighbourhoods(seed):
    def neighbours(points):
        nearness = 1 / (1 + torch.cdist(points, points).numpy() ** 2)
        return nearness[~np.eye(5, dtype=bool)].reshape(5, 4)

    clean, compressed = noise(seed, 2, 5, 3)
    expected = entropy(neighbours(clean), neighbours(compressed), axis=1).mean()
    assert distribution_loss(clean, compressed).item() == pytest.approx(expected, abs=1e-5)


@given(SEEDS)
def test_distillation_and_entropy_are_the_two_class_formulas(seed):
    student, teacher = noise(seed, 2, 6)
    classes = [torch.stack([torch.zeros(6), each], 1) for each in (student, teacher)]
    expected = functional.cross_entropy(classes[0] / 0.5, (classes[1] / 0.5).softmax(1))
    assert distillation_loss(student, teacher, 0.5).item() == pytest.approx(expected.item(), abs=1e-5)
    assert entropy_loss(student).item() == pytest.approx(entropy(classes[0].softmax(1), axis=1).mean(), abs=1e-5)


def test_mmd_is_zero_for_one_sample_and_grows_with_the_shift():
    source, target = noise(0, 2, 64, 4)
    assert mmd_loss(source, source).item() == pytest.approx(0, abs=1e-5)
    assert mmd_loss(source, target) < mmd_loss(source, target + 0.5) < mmd_loss(source, target + 2)


def test_the_discriminator_and_the_network_never_move_each_other():
    discriminator, features = Discriminator(4), noise(0, 2, 8, 4).requires_grad_()
    discriminator.loss_to_pass(features[1], as_source=True).backward()
    assert features.grad[1].any()
    assert all(parameter.grad is None for parameter in discriminator.parameters())
    features.grad = None
    discriminator.own_loss(*features).backward()
    assert features.grad is None
    assert all(parameter.grad.any() for parameter in discriminator.parameters())
