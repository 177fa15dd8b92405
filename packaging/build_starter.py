"""Rebuilds a detector that ships. docs/model-card.md describes the folder DATA.

python packaging/build_starter.py DATA NAME
"""

import sys
from pathlib import Path

from seamlight.evaluation.starter import build
from seamlight.reports import wording
from seamlight_app.cli.terminal import ProgressDisplay, print_table

if __name__ == "__main__":
    with ProgressDisplay() as display:
        model = build(Path(sys.argv[1]), sys.argv[2], display)
    print_table(wording.VALIDATION_COLUMNS, map(wording.validation_row, model.card.validation))
