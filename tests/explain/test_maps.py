import cv2
import numpy as np
import pytest

from seamlight.datasets import warps
from seamlight.datasets.demonstration import blended
from seamlight.explain.gradcam import Explainer
from seamlight.explain.settings import TEXTURE, WAVELETS, WaveletSettings
from seamlight.explain.texture import averaged_texture
from seamlight.explain.wavelets import detail_map, wavelet_maps
from seamlight.faces import mesh
from seamlight.faces.geometry import crop_face
from seamlight.faces.records import Region
from seamlight.faces.texture import texture_level
from tests.footage import portrait


@pytest.fixture(scope="module")
def heat_of(starter):
    explainer = Explainer(starter)
    return lambda picture: cv2.resize(explainer.grad_cam(crop_face(picture, portrait().region, 160, 1.05)), (160, 160))


def test_a_clean_face_is_cold_and_a_blended_one_hot(heat_of):
    assert heat_of(portrait().picture).mean() < 0.05
    assert heat_of(blended(portrait())).mean() > 0.25


def test_grad_cam_points_at_a_mouth_only_blend(heat_of):
    face = portrait()
    mask = cv2.GaussianBlur(warps.hull_mask(face, mesh.MOUTH), (0, 0), 2)
    mouth = cv2.GaussianBlur(np.roll(face.picture, (3, 4), (0, 1)), (0, 0), 2) * (1.08, 1.0, 0.94)
    heat = heat_of((face.picture + mask[..., None] * (mouth - face.picture)).clip(0, 255).astype(np.uint8))
    inside = crop_face(mask, face.region, 160, 1.05) > 0.5
    assert inside.flat[heat.argmax()]
    assert heat[inside].mean() > 2 * heat[:80].mean()


@pytest.mark.parametrize("wavelet", WAVELETS)
def test_each_band_answers_to_its_own_stripes(wavelet):
    ys, xs = np.indices((37, 51))
    for band, stripes in {"horizontal": ys, "vertical": xs, "diagonal": xs + ys}.items():
        maps = wavelet_maps(np.dstack([100 + 8 * (stripes % 2)] * 3).astype(np.uint8), WaveletSettings(wavelet))
        assert {each.shape for each in maps.values()} == {(37, 51)}
        strength = {name: each[8:-8, 8:-8].mean() for name, each in maps.items()}
        assert strength.pop(band) == pytest.approx(strength.pop("combined")) == pytest.approx(1 / 4, abs=0.01)
        assert max(strength.values()) < 0.01


@pytest.mark.parametrize("level", [1, 2, 3])
def test_detail_shows_where_it_is_and_gain_scales_it(level):
    picture = np.full((60, 70, 3), 90, np.uint8)
    picture[21, 45] = 99
    plain, doubled = (wavelet_maps(picture, WaveletSettings("haar", level, gain))["combined"] for gain in (1, 2))
    assert plain[21, 45] == plain.max() > 0
    assert np.count_nonzero(plain > 1e-4) == 4**level
    assert doubled == pytest.approx(2 * plain)


def test_fine_texture_shows_grain_and_suppresses_an_edge():
    picture = np.full((80, 120), 60.0)
    picture[:, 31:] = 180
    picture[:, 80:] += np.random.default_rng(0).normal(0, 3, (80, 40))
    picture = np.dstack([picture.round().astype(np.uint8)] * 3)
    texture, raw = (detail_map(picture, WaveletSettings(band=band)) for band in (TEXTURE, "combined"))
    assert raw[:, 26:36].max() > raw[:, 90:].max()
    assert texture[:, 26:36].max() < 0.1 < 0.6 < texture[:, 90:].min()


def test_a_face_with_half_the_grain_is_six_decibels_below_its_surroundings():
    region, grain = Region(150, 140, 130), np.random.default_rng(0).normal(0, 6, (300, 300, 1))
    inside = np.hypot(*(np.indices((300, 300, 1))[:2] - np.reshape((140, 150), (2, 1, 1, 1)))) < 65
    even, smooth = ((128 + grain * each).repeat(3, 2).round().astype(np.uint8) for each in (1, 1 - inside / 2))
    assert (texture_level(even, region), texture_level(smooth, region)) == pytest.approx((0, -6), abs=0.4)
    assert texture_level(even[85:195, 95:205], Region(55, 55, 130)) is None


def test_averaging_follows_the_face_and_evens_out_the_noise():
    rng, faces = np.random.default_rng(0), []
    for x in range(60, 140, 8):
        grain = rng.normal(0, 4, (120, 200, 1))
        grain[50:70, x + 10 : x + 30] = 0
        faces.append(((128 + grain).repeat(3, 2).astype(np.uint8), Region(x, 60, 80)))
    one, many = (averaged_texture(each, Region(60, 60, 80), (120, 120), 1) for each in (faces[:1], faces))
    assert many[58:62, 78:82].max() < 0.1
    assert many[10:40, 10:100].std() < one[10:40, 10:100].std() / 2
