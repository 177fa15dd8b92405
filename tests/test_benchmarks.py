"""The benchmarks are run by hand, so nothing else would notice that one no longer loads."""

from importlib import import_module
from pathlib import Path


def test_every_benchmark_loads_and_says_what_it_measures():
    names = [path.stem for path in Path(__file__).with_name("benchmarks").glob("*.py")]
    assert "analysis" in names
    assert [name for name in names if not import_module(f"tests.benchmarks.{name}").__doc__] == []
