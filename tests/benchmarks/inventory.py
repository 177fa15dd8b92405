"""How fast files are told apart by their content: `python -m tests.benchmarks.inventory [FOLDER...]`."""

import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from seamlight.cases.case import Case
from seamlight.media.inventory import take_inventory
from tests.footage import write_zip

FILES = 20_000


def measure(name, folder, case):
    began = time.perf_counter()
    inventory = take_inventory([folder])
    case.other_files.add(inventory.others)
    files, seconds = len(inventory.media) + len(inventory.others), time.perf_counter() - began
    print(f"{name}: {files:,} files, {files / seconds:,.0f} a second; {len(inventory.media):,} to analyse")
    print("   ", Counter(each.kind for each in inventory.others).most_common())


def main():
    rng = random.Random(0)
    contents = {f"f_{n:06x}": rng.randbytes(9000) if n % 2 else b"a line of a log\n" * 600 for n in range(FILES)}
    with tempfile.TemporaryDirectory() as scratch, Case(Path(scratch, "a.seamlight")) as case:
        folder = Path(scratch, "files")
        folder.mkdir()
        for name, content in contents.items():
            (folder / name).write_bytes(content)
        measure("Half text, half random bytes", folder, case)
        measure("The same in a ZIP", write_zip(Path(scratch, "a.zip"), contents), case)
        for name in sys.argv[1:]:
            measure(name, Path(name), case)


if __name__ == "__main__":
    main()
