import numpy as np
import pytest

from seamlight.errors import ModelError
from seamlight.faces.weights import MESH
from seamlight.runtime.compiled import Compilation, processor_abilities
from seamlight.runtime.quiet_openvino import ov

SETTINGS = {"INFERENCE_PRECISION_HINT": "f32"}


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.setenv("SEAMLIGHT_CACHE", str(tmp_path))
    compilation = Compilation("shelf", b"mesh", SETTINGS)
    compilation.store(MESH)
    return compilation


def test_a_kept_network_answers_as_a_freshly_compiled_one_does(stored):
    view = np.random.default_rng(0).random((1, 192, 192, 3), np.float32)
    kept, fresh = stored.load()(view), ov.Core().compile_model(MESH, "CPU", SETTINGS)(view)
    assert all(np.array_equal(a, b) for a, b in zip(kept.values(), fresh.values(), strict=True))
    assert not Compilation("shelf", b"mesh", {"INFERENCE_PRECISION_HINT": "bf16"}).is_stored()


@pytest.mark.parametrize("share", [0, 0.5])
def test_a_file_that_was_cut_short_is_named_and_can_be_made_again(stored, tmp_path, share):
    (file,) = tmp_path.glob("shelf/*/network")
    file.write_bytes(file.read_bytes()[: int(share * file.stat().st_size)])
    with pytest.raises(ModelError, match="network is damaged"):
        stored.load()
    file.unlink()
    stored.store(MESH)
    assert stored.load().inputs


def test_the_network_that_was_used_longest_ago_makes_room(stored):
    others = [Compilation("shelf", bytes([number]), SETTINGS) for number in range(4)]
    for other in others:
        stored.load()
        other.store(MESH)
    assert [each.is_stored() for each in (stored, *others)] == [True, False, True, True, True]


def test_a_processor_that_is_held_to_avx2_has_no_bf16_and_networks_of_its_own(stored, monkeypatch):
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "avx2")
    assert "BF16" not in processor_abilities()
    assert not Compilation("shelf", b"mesh", SETTINGS).is_stored()
