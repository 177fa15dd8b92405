import cv2
import numpy as np
import pytest

from seamlight.datasets import warps
from seamlight.datasets.demonstration import blended
from seamlight.explain.gradcam import Explainer
from seamlight.explain.settings import WAVELETS, WaveletSettings
from seamlight.explain.wavelets import wavelet_maps
from seamlight.faces import mesh
from seamlight.faces.geometry import crop_face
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
