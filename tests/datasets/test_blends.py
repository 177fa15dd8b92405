from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seamlight.datasets import degradations
from seamlight.datasets.blends import BLENDS
from seamlight.datasets.examples import treated
from seamlight.datasets.pairs import BlendedPairs, Pair, Pool
from seamlight.datasets.portraits import cut_portrait
from seamlight.datasets.treatments import TREATMENTS
from tests.footage import portrait


def faces():
    face = cut_portrait(portrait().picture, portrait().landmarks)
    return [face, face.scaled(0.6), face.scaled(0.3)]


@pytest.mark.parametrize("name", BLENDS)
@settings(max_examples=6)
@given(st.integers(0, 2**32 - 1), st.permutations(range(3)))
def test_a_forgery_differs_from_its_genuine_twin_inside_the_mask_alone(name, seed, order):
    face, *donors = (faces()[index] for index in order)
    face = replace(face, twin=degradations.jpeg(face.picture, 20))
    genuine, forged, mask = BLENDS[name](np.random.default_rng(seed), face, donors)
    difference = np.abs(genuine.astype(int) - forged).max(axis=2)
    assert not difference[mask == 0].any()
    assert difference[mask > 0.5].mean() > 0.5


@pytest.mark.parametrize("name", TREATMENTS)
@settings(max_examples=6)
@given(st.integers(0, 2**32 - 1), st.integers(0, 1))
def test_a_treatment_changes_both_faces_of_a_pair_alike(name, seed, index):
    face = faces()[index]
    genuine, forged, _ = treated(seed, Pair(face, face, None), name)
    assert (genuine.picture.shape, genuine.picture.dtype) == (face.picture.shape, np.uint8)
    assert np.array_equal(genuine.picture, forged.picture)
    assert not np.array_equal(genuine.picture, face.picture)


def test_a_sticker_never_hides_most_of_a_forgery():
    pair = BlendedPairs(Pool(faces()), {"lip_sync": 1}).forge(np.random.default_rng(0), 0)
    results = [treated(seed, pair, "sticker") for seed in range(30)]
    assert all(each.mask.sum() > pair.mask.sum() / 2 for each in results)
    assert 0 < sum(each.forged is pair.forged for each in results) < 15


def test_h264_loses_more_at_a_coarser_quantiser():
    picture = portrait().picture[100:301, 150:353]
    fine, coarse = (np.abs(degradations.h264(picture, q) - picture.astype(int)).mean() for q in (18, 40))
    assert 0 < fine < coarse < 15


def test_in_motion_a_head_loses_more_than_it_would_have_at_rest():
    face = portrait()
    x, y, side, _ = map(round, face.region)
    head = np.s_[y - side // 3 : y + side // 3, x - side // 3 : x + side // 3]
    moving, resting = (
        np.abs(degradations.in_motion(np.random.default_rng(0), face.picture, region) - face.picture.astype(int))
        for region in (face.region, face.region._replace(x=-1000))
    )
    assert moving[head].mean() > 1.5 * resting[head].mean()
    assert moving[-60:].mean() == pytest.approx(resting[-60:].mean(), rel=0.1)
