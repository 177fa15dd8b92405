"""Real processes, traced, in a network namespace with no route out."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.programs import SEAMLIGHT

SEALED = ["unshare", "--map-root-user", "--net"]
TRACED = ["strace", "--seccomp-bpf", "-f", "-e", "trace=connect,sendto,sendmmsg,execve"]
WINDOW = """
import sys
from pathlib import Path
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from seamlight_app.gui.window import Window

application, window = QApplication([]), Window()
window.inspection.changed.connect(lambda: (seen := window.inspection.current) and seen.heat_layer and window.close())
window.show()
window.open_paths([Path(sys.argv[1])])
QTimer.singleShot(240_000, lambda: application.exit(1))  # killing the tracer would leave this window waiting
status = application.exec()
window.close()
sys.exit(status)
"""


@pytest.fixture
def traced(tmp_path):
    """Runs a command, and gives how it ended and whether it opened any internet socket."""
    if not shutil.which("strace") or not shutil.which("unshare") or subprocess.run([*SEALED, "true"]).returncode:
        pytest.skip("it takes strace and a network namespace")
    # OpenVINO's telemetry goes quiet when it sees these, which would make the tests pass for the wrong reason.
    environment = {name: value for name, value in os.environ.items() if name not in ("CI", "PYTEST_CURRENT_TEST")}

    def traced(*words, **variables):
        words = *SEALED, *TRACED, "-o", tmp_path / "calls", *words
        done = subprocess.run(words, env=environment | variables, capture_output=True, text=True, timeout=300)
        calls = (tmp_path / "calls").read_text()
        assert "seamlight.runtime.child" in calls or "models" in words, "the workers were traced too"
        return done, "AF_INET" in calls

    return traced


def test_from_evidence_to_an_adapted_model_and_a_reproduced_report(traced, analyzer, unlabelled, data, tmp_path):
    case, report, still = tmp_path / "a.seamlight", tmp_path / "report", unlabelled / "0b.png"
    for words in (
        [SEAMLIGHT, "adapt", unlabelled, "--out", tmp_path / "ours"],
        [sys.executable, "-c", WINDOW, still],
        [SEAMLIGHT, "analyze", still, data / "c2pa" / "cloud.jpg", "--case", case, "--model", tmp_path / "ours"],
        [SEAMLIGHT, "report", case, "--out", report],
        [SEAMLIGHT, "verify", report, "--rerun"],
    ):
        done, connected = traced(*words)
        assert (done.returncode, connected) == (0, False), done.stderr
    assert done.stdout.count("Reproduced") == 4
    assert case.stat().st_mode & 0o077 == report.stat().st_mode & 0o077 == 0


def test_a_laboratory_with_no_network_is_told_what_to_do_and_can_do_it(traced, run, exhibits, tmp_path, home):
    bare = dict.fromkeys(("HF_HOME", "HF_HUB_CACHE", "SEAMLIGHT_CACHE"), str(tmp_path / "empty"))
    analyze = SEAMLIGHT, "analyze", exhibits / "pair.png", "--json"
    done, connected = traced(*analyze, **bare)
    assert (done.returncode, connected) == (1, True), "the trace does see an attempt to connect"
    assert "Downloading" in done.stderr
    assert "seamlight models import" in done.stderr
    assert run("models", "pack", "starter", "--out", tmp_path / "packed.safetensors")[0] == 0
    for words in ((SEAMLIGHT, "models", "import", tmp_path / "packed.safetensors"), (*analyze, "--model", "packed")):
        done, connected = traced(*words, **bare)
        assert (done.returncode, connected) == (0, False), done.stderr
    assert json.loads(done.stdout)["outcome"] == "flagged"
    for folder in (tmp_path, home):
        shutil.rmtree(folder)
