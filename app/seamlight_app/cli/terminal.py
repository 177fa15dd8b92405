"""Results go to standard output, progress to standard error."""

import re
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self, TextIO

from rich import progress as bars
from rich.console import Console
from rich.table import Table

from seamlight.core.progress import Progress
from seamlight.errors import SeamlightError
from seamlight.media.inventory import Inventory, take_inventory
from seamlight.reports import wording

_LOG_EVERY = 10  # seconds


class ProgressDisplay:
    """A bar on a terminal. In a log file, a line now and then, and every download announced."""

    def __init__(self) -> None:
        console = Console(stderr=True)
        label = bars.TextColumn("{task.description}", markup=False)
        columns = label, bars.BarColumn(), bars.TaskProgressColumn(), bars.TimeElapsedColumn()
        self._live = console.is_terminal
        self._bar = bars.Progress(
            *columns, console=console, transient=True, redirect_stdout=False, disable=not self._live
        )
        self._task = self._bar.add_task("Starting", total=None)
        self._logged_at, self._stage = time.monotonic(), ""

    def __call__(self, progress: Progress) -> None:
        stage = plain(progress.stage)
        self._bar.update(self._task, description=stage, completed=progress.done, total=progress.total or None)
        announcement = stage != self._stage and stage.endswith("once)")
        if not self._live and (announcement or time.monotonic() - self._logged_at > _LOG_EVERY):
            print(f"{stage}: {progress.done / (progress.total or 1):.0%}", file=sys.stderr)
            self._logged_at = time.monotonic()
        self._stage = stage

    def say(self, line: str, stream: TextIO | None = None) -> None:
        """Prints a result without tearing the bar."""
        if self._live:
            self._bar.stop()
        print(line, file=stream, flush=True)
        self._bar.start()

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._live:
            self._bar.stop()


def media_in(paths: Sequence[Path], display: ProgressDisplay, listed: str = "") -> Inventory:
    """Says what else is there. `listed` tells where those files are recorded."""
    inventory = take_inventory(paths, display)
    if inventory.others:
        display.say(f"{wording.other_files(inventory.others)} {listed if inventory.media else ''}".strip(), sys.stderr)
    if not inventory.media:
        raise SeamlightError(f"no videos or stills in {', '.join(map(str, paths))}")
    return inventory


def plain(text: object) -> str:
    """A file name may hold control characters, which a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], str(text))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(*header, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(plain, row))
    Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200).print(table)
