from contextlib import closing
from functools import partial

import numpy as np
import pytest
import torch

from seamlight.core.log_odds import to_score
from seamlight.datasets.demonstration import blended
from seamlight.errors import ModelError
from seamlight.evaluation import known_answer
from seamlight.faces.geometry import crop_face
from seamlight.models.batching import within_memory
from seamlight.models.networks import load_network
from seamlight.models.runtimes import open_scorer
from seamlight.models.scorer import TOLERANCE
from tests.footage import portrait

GPUS = [
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")),
    pytest.param("mps", marks=pytest.mark.skipif(not torch.backends.mps.is_available(), reason="no Apple GPU")),
]


@pytest.fixture(scope="module")
def reference(starter):
    """Crops that fade from genuine to forged, so that some score mid-range, where an error shows most."""
    face, crop = portrait(), starter.card.crop
    ends = [crop_face(picture, face.region, crop.pixels, crop.margin) for picture in (face.picture, blended(face))]
    shares = np.linspace(0, 1, 16)[:, None, None, None] ** 2  # the score rises early in the fade
    crops = (ends[0] * (1 - shares) + ends[1] * shares).round().astype(np.uint8)
    with torch.no_grad():
        scores = [to_score(value) for value in load_network(starter)(torch.from_numpy(crops)).tolist()]
    assert any(0.3 < score < 0.7 for score in scores)
    return crops, scores


@pytest.mark.parametrize("device", ["cpu", "torch", *GPUS])
def test_runtimes_agree_with_plain_fp32(starter, reference, device):
    crops, expected = reference
    with closing(open_scorer(starter, device)) as scorer:
        futures = [scorer.submit(crop) for crop in crops]
        assert [to_score(future.result().fused) for future in futures] == pytest.approx(expected, abs=TOLERANCE)


@pytest.mark.parametrize("error", [torch.OutOfMemoryError(), RuntimeError("MPS backend out of memory")])
def test_a_batch_too_large_for_the_gpu_is_split_and_keeps_its_order(error):
    def run(crops, room):
        if len(crops) > room:
            raise error
        return crops

    assert within_memory(partial(run, room=3), [*range(7)]) == [[0, 1, 2], [3, 4], [5, 6]]
    with pytest.raises(ModelError, match="even one face"):
        within_memory(partial(run, room=0), [*range(7)])


def test_known_answer(analyzer):
    assert known_answer.largest_shift(analyzer) <= known_answer.TOLERANCE
