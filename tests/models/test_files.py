import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.numpy import save_file

from seamlight.errors import BackboneError, ModelError, SeamlightError
from seamlight.models import backbones, library
from seamlight.models.file import read_model, write_model
from seamlight.models.networks import load_network, save_network


def test_the_starter_is_small_and_its_card_is_complete(starter):
    assert starter.path.stat().st_size < 10_000_000
    assert starter.card.thresholds.validated
    assert starter.card.validation
    assert all(each.terms != "not stated" for each in starter.card.training_sets)


def test_foreign_damaged_and_newer_files_are_named(starter, tmp_path):
    save_file({"a": np.zeros(1)}, tmp_path / "foreign")
    (tmp_path / "cut").write_bytes(starter.path.read_bytes()[:-100])
    save_file({}, tmp_path / "newer", {"seamlight": '{"format_version": 99}'})
    save_file({}, tmp_path / "card", {"seamlight": '{"format_version": 1}'})
    for name, cause in {
        "foreign": "not a Seamlight",
        "cut": "damaged",
        "newer": "newer",
        "card": "card is damaged",
    }.items():
        with pytest.raises(ModelError, match=f"{name}: .*{cause}"):
            read_model(tmp_path / name)


def test_a_model_with_a_tensor_missing_never_scores(starter, tmp_path):
    tensors = starter.tensors()
    tensors.popitem()
    with pytest.raises(ModelError, match="do not fit"):
        load_network(write_model(tmp_path / "a", starter.card, tensors))


def test_a_card_cannot_ask_for_any_other_download(starter):
    with pytest.raises(BackboneError, match="does not know"):
        backbones.backbone_file(replace(starter.card.backbone, hub_id="someone/else"))


def test_a_backbone_is_taken_from_a_folder_and_checked_by_hash(starter, tmp_path, home):
    backbone = starter.card.backbone
    with pytest.raises(BackboneError, match="holds no known backbone"):
        backbones.import_backbones(tmp_path)
    (tmp_path / "any name").symlink_to(backbones.backbone_file(backbone))
    assert backbones.import_backbones(tmp_path) == [backbone]
    copy = backbones.backbone_file(backbone)
    assert copy.is_relative_to(home)
    copy.write_bytes(b"other weights")
    with pytest.raises(BackboneError, match="hash differs"):
        backbones.backbone_file(backbone)


def test_a_packed_model_scores_alike_with_no_backbone(starter, tmp_path, home):
    network, crops = load_network(starter), torch.arange(76800).view(1, 160, 160, 3).byte()
    packed = save_network(tmp_path / "packed", network, replace(starter.card, self_contained=True))
    (home / "backbones").mkdir()
    (home / "backbones" / f"{starter.card.backbone.sha256}.safetensors").write_text("would fail its hash check")
    assert torch.equal(load_network(packed)(crops), network(crops))
    packed.path.unlink()


def test_the_library_imports_activates_and_removes_but_never_overwrites(starter, tmp_path):
    mine = write_model(tmp_path / "mine.safetensors", replace(starter.card, name="mine"), starter.tensors())
    library.activate(library.import_model(mine.path))
    assert library.find_model().sha256 == mine.sha256
    with pytest.raises(SeamlightError, match="already exists"):
        library.import_model(shutil.copy(starter.path, mine.path))
    library.remove_model("mine")
    assert library.find_model().sha256 == starter.sha256
