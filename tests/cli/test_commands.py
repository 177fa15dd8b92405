import json
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from seamlight.cases.case import Case
from seamlight.datasets.labelled import SPLITS
from seamlight.models.devices import DEVICES
from seamlight.models.file import read_model
from seamlight_app.cli.main import build_parser
from tests import footage
from tests.programs import SEAMLIGHT

DOCS = Path(__file__).parents[2] / "docs"


def test_analyze_gives_a_json_line_for_each_file_and_goes_past_a_broken_one(run, exhibits, tmp_path):
    (tmp_path / "a broken.mp4").write_text("not a video")
    shutil.copy(exhibits / "pair.png", tmp_path / "é.PNG")
    status, out, _ = run("analyze", tmp_path, exhibits / "wall.jpg", "--json")
    broken, pair, wall = map(json.loads, out.splitlines())
    assert (status, set(broken)) == (1, {"path", "error"})
    assert (pair["frames"], pair["width"], pair["height"], pair["outcome"]) == (1, 800, 420, "flagged")
    assert pair["score"] == max(track["score"] for track in pair["tracks"])
    sample = pair["tracks"][0]["samples"][0]
    assert (sample["frame"], sample["time"]) == (0, 0)
    assert sample["box"] == pytest.approx([125, 115, 150, 170], abs=15)
    assert (wall["outcome"], wall["score"], wall["tracks"]) == ("not_assessed", None, [])


def test_the_table_is_readable_and_inert(run, exhibits, tmp_path):
    status, out, _ = run("analyze", shutil.copy(exhibits / "wall.jpg", tmp_path / "[red]\x1b[2J.jpg"))
    assert status == 0
    assert re.search(r"^Not assessed: no face found .*\[red\]\\x1b\[2J\.jpg$", out, re.MULTILINE)


@pytest.mark.parametrize("words", [["analyze"], ["analyse", "x"], ["evaluate", "x", "--set-thresholds"]])
def test_wrong_usage_exits_with_2(run, words):
    with pytest.raises(SystemExit, match="2"):
        run(*words)


def test_a_killed_batch_resumes_to_the_same_results(run, exhibits, tmp_path):
    words = ["analyze", *(str(exhibits / name) for name in ("pair.png", "stretch.mp4")), "--json"]
    case = tmp_path / "a.seamlight"
    with subprocess.Popen([SEAMLIGHT, *words, "--case", case], stdout=subprocess.PIPE) as batch:
        batch.stdout.readline()
        batch.send_signal(signal.SIGKILL)
    with Case(case) as opened:
        assert sum(item.verdict is not None for item in opened.items()) == 1
    assert run(*words, "--case", case)[:2] == run(*words)[:2]
    assert run("verify", case)[0] == 0
    with Case(case) as opened:
        assert [len(opened.runs.of(exhibit)) for exhibit in opened.evidence.all()] == [1, 1]


def test_verify_fails_on_missing_evidence_and_relink_mends_it(run, case_path, exhibits, tmp_path):
    with Case(case_path) as case:
        path = case.evidence.take_in(Path(shutil.copy(exhibits / "wall.jpg", tmp_path / "a.jpg"))).path
    path.rename(tmp_path / "b.jpg")
    status, out, _ = run("verify", case_path)
    assert (status, "a.jpg: the file is missing" in out) == (1, True)
    assert run("relink", case_path, tmp_path)[0] == run("verify", case_path)[0] == 0
    assert run("verify", tmp_path / "typo.seamlight")[0] == 1
    assert not (tmp_path / "typo.seamlight").exists()


def test_train_then_evaluate_and_record(run, tmp_path):
    for number in range(6):
        for folder, forged in (("real", False), ("fake/blend", True)):
            (tmp_path / "set" / folder).mkdir(parents=True, exist_ok=True)
            picture = footage.scene((240, 180, 130 + 10 * number, forged))
            footage.write_still(tmp_path / "set" / folder / f"{number}.png", picture)
    recipe = "steps = 40\npairs = 2\ndepth = 2\nfrozen = 0\npixels = 96\nlearning_rate = 3e-3\ndegrade = false\n"
    mix = '[heads.mine]\n[[mix]]\nhead = "mine"\nshare = 1\nforged.blend = 1\ngenuine.set = 1\n'
    (tmp_path / "tiny.toml").write_text(recipe + mix)
    model, copy = tmp_path / "tiny.safetensors", tmp_path / "validated.safetensors"
    assert run("train", tmp_path / "set", "--out", model, "--recipe", tmp_path / "tiny.toml")[0] == 0
    card = read_model(model).card
    assert (card.architecture.heads, card.thresholds.validated, card.recipe["steps"]) == (("mine",), False, 40)
    words = "evaluate", tmp_path / "set", "--model", model, "--device", "torch"
    status, out, _ = run(*words, "--json", "--out", copy, "--plots", tmp_path / "plots")
    result = json.loads(out)
    assert (status, result["coverage"], len(result["files"])) == (0, {"genuine": 1, "forged": 1}, 12)
    assert result["auc"] > 0.8
    assert [each.auc for each in read_model(copy).card.validation] == [result["auc"]]
    assert {path.name for path in (tmp_path / "plots").iterdir()} == {"roc.png", "scores.png", "t-sne.png"}
    status, _, err = run(*words, "--set-thresholds", "--out", tmp_path / "other")
    assert (status, "need 49 scored genuine files" in err) == (1, True)


def test_models_and_doctor(run, starter):
    assert starter.sha256[:12] in run("models", "list")[1]
    assert json.loads(run("models", "show")[1])["thresholds"]["upper"] == starter.card.thresholds.upper
    assert run("models", "remove", "starter")[0] == 1
    status, out, _ = run("doctor")
    assert (status, "Known answer: passed" in out) == (0, True)


def test_scoring_on_a_cpu_never_loads_torch_and_help_loads_nothing(analyzer, exhibits):
    def modules(*words):
        script = "import sys, atexit; atexit.register(lambda: print(*sys.modules))\n"
        script += "from seamlight_app.cli.main import main; main()"
        return subprocess.run([sys.executable, "-c", script, *words], capture_output=True, text=True).stdout.split()

    assert "numpy" not in modules("--help")
    loaded = modules("analyze", exhibits / "wall.jpg", "--device", "cpu")
    assert ("openvino" in loaded, "torch" in loaded, "av" in loaded) == (True, False, False)


def test_every_command_and_option_is_documented():
    manual = (DOCS / "commands.md").read_text()
    for name, parser in build_parser()[1].items():
        assert f"seamlight {name}" in manual
        for option in re.findall(r"--[a-z-]+", parser.format_usage()):
            assert option in manual
    for choices in (DEVICES, SPLITS):  # the parser spells them out, so that --help imports nothing
        assert ",".join(choices) in build_parser()[1]["train"].format_usage()


def test_the_python_example_runs(exhibits, tmp_path):
    (example,) = re.findall(r"```python\n(.*?)```", (DOCS / "python.md").read_text(), re.DOTALL)
    (tmp_path / "example.py").write_text(example)
    shutil.copy(exhibits / "stretch.mp4", tmp_path / "interview.mp4")
    done = subprocess.run([sys.executable, "example.py"], cwd=tmp_path, capture_output=True, text=True)
    assert "flagged" in done.stdout, done.stderr
    assert (tmp_path / "report" / "report.pdf").exists()
