"""Two pictures whose scores under the starter are known, to catch an update that shifts them."""

import json
import tempfile
from pathlib import Path

from PIL import Image

from seamlight.analysis.analyzer import Analyzer
from seamlight.core.log_odds import to_log_odds
from seamlight.datasets.demonstration import blended, portrait
from seamlight_resources import FOLDER

ANSWERS = FOLDER / "known-answer.json"
TOLERANCE = 0.15  # in log-odds, where a shift shows even in a score close to 0 or 1


def measure(analyzer: Analyzer) -> dict[str, float]:
    """Each picture's log-odds, through the whole pipeline. A lost face counts as even odds."""
    with analyzer.worker() as worker:
        face = worker.call(portrait)
    answers = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, picture in (("unaltered", face.picture), ("blended", blended(face))):
            path = Path(folder, f"{name}.png")
            Image.fromarray(picture).save(path)
            answers[name] = round(to_log_odds(analyzer.analyze(path).verdict.score or 0.5), 4)
    return answers


def largest_shift(analyzer: Analyzer) -> float:
    expected: dict[str, float] = json.loads(ANSWERS.read_bytes())
    return max(abs(value - expected[name]) for name, value in measure(analyzer).items())
