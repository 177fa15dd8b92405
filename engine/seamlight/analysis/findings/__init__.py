"""Findings: facts about an exhibit that stand beside the detector's score and never change it.

Each module of this package defines `find(analysis, worker)`, which yields its kinds of `Finding`; the worker still
holds the file, for anything that must be read from it. The case, the window and the report treat all kinds alike.
"""

import importlib
import pkgutil

from seamlight.analysis.results import Analysis, Finding
from seamlight.runtime.worker import Worker


def find_all(analysis: Analysis, worker: Worker) -> tuple[Finding, ...]:
    kinds = (importlib.import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__))
    return tuple(finding for kind in kinds for finding in kind.find(analysis, worker))
