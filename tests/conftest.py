import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from seamlight.analysis.analyzer import Analyzer
from seamlight.cases.case import Case
from seamlight.cases.casework import analyze_into
from seamlight.models.library import find_model
from seamlight_app.cli.main import main
from tests import footage

os.environ["QT_QPA_PLATFORM"] = "offscreen"
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_folders(tmp_path_factory, pytestconfig):
    """The compiled starter is kept between test runs, but apart from the user's own cache."""
    os.environ["SEAMLIGHT_CACHE"] = str(pytestconfig.cache.mkdir("seamlight"))
    os.environ["SEAMLIGHT_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("SEAMLIGHT_HOME", str(folder))
    return folder


@pytest.fixture
def run(capsys):
    """Runs a command in this process, and gives its exit status, output and errors."""

    def run(*words):
        status = main([str(word) for word in words])
        return status, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the third-party data is not beside the checkout")
    return folder


@pytest.fixture(scope="session")
def starter():
    return find_model("starter")


@pytest.fixture(scope="session")
def small_model():
    """Quick to run, and no good at detecting."""
    return find_model(Path(__file__).with_name("fixtures") / "format-1.safetensors")


@pytest.fixture(scope="session")
def analyzer(starter):
    with Analyzer(starter) as opened:
        yield opened


@pytest.fixture(scope="session")
def exhibits(tmp_path_factory):
    """Read-only by convention: a test that changes or moves a file copies it first."""
    folder = tmp_path_factory.mktemp("exhibits")
    footage.write_video(folder / "stretch.mp4", footage.talking_head(80, forged=range(30, 60)), rate=10)
    footage.write_still(
        folder / "pair.png", footage.scene((200, 200, 170, False), (560, 200, 170, True), size=(800, 420))
    )
    footage.write_still(folder / "wall.jpg", footage.scene())
    return folder


@pytest.fixture(scope="session")
def unlabelled(tmp_path_factory):
    """Sixteen originals, named like 3a.png, and a blended copy of each, named like 3b.png."""
    return footage.originals_and_copies(tmp_path_factory.mktemp("unlabelled") / "seized", 16)


@pytest.fixture(scope="session")
def _analysed_case(tmp_path_factory, analyzer, exhibits):
    path = tmp_path_factory.mktemp("case") / "analysed.seamlight"
    with Case(path) as case:
        for name in ("stretch.mp4", "pair.png", "wall.jpg"):
            analyze_into(case, analyzer, exhibits / name)
    return path


@pytest.fixture
def case_path(_analysed_case, tmp_path):
    """Exhibit 1 is a video with a forged stretch, 2 a genuine face left of a forged one, and 3 has no face."""
    return Path(shutil.copy(_analysed_case, tmp_path / "case.seamlight"))


@pytest.fixture
def case(case_path):
    with Case(case_path) as opened:
        yield opened
