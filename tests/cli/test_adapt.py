import json
import shutil

import pytest

from seamlight.adaptation.job import adapt
from seamlight.adaptation.plan import Plan
from seamlight.analysis.analyzer import Analyzer
from seamlight.cases.case import Case
from seamlight.cases.tags import KNOWN_ALTERED, KNOWN_GENUINE
from seamlight.errors import Cancelled
from seamlight.models.backbones import AUTOENCODER, backbone_file
from seamlight.models.file import read_model
from tests import footage


def test_adapt_writes_a_new_model_with_its_lineage_and_no_error_rates(run, unlabelled, starter, exhibits, tmp_path):
    folder, out = shutil.copytree(unlabelled, tmp_path / "seized"), tmp_path / "ours.safetensors"
    shutil.copy(folder / "0a.png", folder / "again.PNG")
    shutil.copy(exhibits / "wall.jpg", folder)
    (folder / "broken.mp4").write_text("not a video")
    with Case(tmp_path / "case") as case:
        for name, tag in (("1a", KNOWN_GENUINE), ("1b", KNOWN_ALTERED), ("2b", KNOWN_ALTERED), ("3b", "reviewed")):
            case.tags.add([case.evidence.take_in(unlabelled / f"{name}.png")], tag)
    status, printed, errors = run("adapt", folder, "--out", out, "--case", case.path, "--json")
    result, card = json.loads(printed), read_model(out).card
    assert (status, "broken.mp4" in errors) == (1, True)
    assert result["found"] == {"files": 35, "used": 32, "faces": 32, "duplicates": 1, "without_face": 1, "left_out": 0}
    assert all(check["passed"] for check in result["checks"])
    assert "of 2 files tagged known altered" in printed
    assert card.description.endswith("but for 3 that the examiner labelled.")
    assert card.lineage.parent_sha256 == starter.sha256 == read_model(starter.path).sha256
    assert (len(card.lineage.adapted_on), card.validation, card.thresholds.validated) == (32, (), False)
    with Analyzer(read_model(out), "torch") as analyzer:
        genuine, forged = analyzer.analyze(exhibits / "pair.png").tracks
    assert (genuine.verdict.outcome != "flagged", forged.verdict.outcome) == (True, "flagged")


def test_a_folder_of_genuine_files_is_rejected_with_the_reason(run, tmp_path):
    folder = footage.originals_and_copies(tmp_path / "genuine", 22, forged=False)
    status, printed, _ = run("adapt", folder, "--out", tmp_path / "ours", "--json")
    assert (status, list(json.loads(printed))) == (1, ["rejected"])
    assert "known-genuine footage" in printed
    assert not (tmp_path / "ours").exists()


def test_too_little_is_refused_and_nothing_is_overwritten(run, exhibits, starter, tmp_path):
    status, printed, _ = run("adapt", exhibits, "--out", tmp_path / "ours")
    assert (status, "Too little to adapt to" in printed) == (1, True)
    status, _, errors = run("adapt", exhibits, "--out", starter.path)
    assert (status, "already exists" in errors) == (1, True)
    status, _, errors = run("adapt", tmp_path / "typo", "--out", tmp_path / "ours")
    assert (status, "typo is not a folder" in errors) == (1, True)


def test_tuning_on_a_labelled_source_carries_on_after_a_stop(unlabelled, small_model, tmp_path):
    source = footage.originals_and_copies(tmp_path / "source" / "real", 8, seed=1).parent
    (source / "fake").mkdir()
    for path in source.glob("real/*b.png"):
        path.rename(source / "fake" / path.name)
    (tmp_path / "r.toml").write_text('method = "domainforensics"\nsteps = 24\npairs = 2\nadaptation.backward_steps = 2')
    plan, steps = Plan(unlabelled, small_model, source=source, recipe=str(tmp_path / "r.toml")), []

    def stop_once(progress):
        if "alignment" in progress.curves:
            steps.append(progress.done)
            if len(steps) == 22:
                raise Cancelled

    with pytest.raises(Cancelled):
        adapt(plan, tmp_path / "ours", stop_once)
    assert not (tmp_path / "ours").exists()
    result = adapt(plan, tmp_path / "ours", stop_once)
    assert steps[22:] == [21, 22, 23, 24, 1, 2]
    tuning, parents = result.checks[0], small_model.tensors()
    changed = result.model and any((result.model.tensors()[name] != parents[name]).any() for name in parents)
    assert (tuning.name, tuning.passed) == ("Tuning the network's weights", bool(changed))


def test_tuning_makes_its_own_source_and_is_not_tried_where_nothing_could_vouch_for_it(
    unlabelled, small_model, tmp_path
):
    untried = adapt(Plan(unlabelled, small_model, thorough=True), tmp_path / "plain").checks[0]
    assert "was not tried: it takes genuine footage" in untried.finding
    stages = "[adaptation]\nbackward_steps = 2\nreconstructions = 1"
    (tmp_path / "r.toml").write_text(f'extends = "thorough"\nsteps = 2\n{stages}')
    seen = {}
    plan = Plan(unlabelled, small_model, recipe=str(tmp_path / "r.toml"))
    result = adapt(plan, tmp_path / "ours", lambda progress: seen.update({progress.stage: set(progress.curves)}))
    assert seen["Forward adaptation"] == {"source", "alignment", "discriminator"}
    assert seen["Backward adaptation"] == {"distillation", "alignment", "discriminator"}
    assert result.checks[0].name == "Tuning the network's weights"


def test_the_autoencoder_can_be_carried_to_a_machine_with_no_network(run, small_model, tmp_path, home):
    carried = tmp_path / "autoencoder"
    assert run("models", "pack", small_model.path, "--out", tmp_path / "packed", "--autoencoder", carried)[0] == 0
    assert run("models", "import", carried)[:2] == (0, "Imported stabilityai/sd-vae-ft-mse\n")
    (imported,) = (home / "backbones").iterdir()
    assert backbone_file(AUTOENCODER) == imported
    for path in (carried, imported):
        path.unlink()
