"""Which copies are grouped, whether strangers are, and how long a large case takes.

python -m tests.benchmarks.grouping DATA [--choosing]
"""

import argparse
import tempfile
import time
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

import numpy as np

from seamlight.cases import audit
from seamlight.cases.case import Case
from seamlight.cases.evidence import to_json
from seamlight.comparison.groups import Member, Signature, find_groups
from seamlight.comparison.signatures import signature_of
from tests.benchmarks.edited_pairs import edited, pairs
from tests.benchmarks.timing import show


@cache
def member(path: Path) -> Member:
    return Member(path, str(path), 1, signature_of(path))


def accuracy(data: Path, choosing: bool) -> None:
    found, tallies = pairs(data, choosing), defaultdict(Counter)
    for kind, altered, original in found:
        source = kind if kind.startswith("current") else "SDFVD and FaceForensics++"
        tallies[f"Altered: {source}"][bool(find_groups([member(altered), member(original)]))] += 1
    for original in dict.fromkeys(pair.original for pair in found):
        for seed in (0,) if choosing else (3, 4, 5):
            copy = edited(original, seed)
            grouped = find_groups([member(copy.path), member(original)])
            tallies["Trimmed and edited, " + ("cropped" if "crop" in copy.edits else "not cropped")][bool(grouped)] += 1
    for measure, tally in tallies.items():
        show(measure, f"{tally[True]} of {tally.total()}")
    # Portraits that are framed alike are the hardest strangers.
    portraits = sorted((data / "train/real" / ("ffhq" if choosing else "congress")).iterdir())
    groups = find_groups(list(map(member, portraits)))
    show(f"Of {len(portraits)} portraits of different people, in a group", str(sum(len(g.members) for g in groups)))


def speed(files: int = 10_000) -> None:
    """Signatures of six frames each. A fifth are from one fixed camera, and the rest are pairs of copies."""
    rng = np.random.default_rng(0)
    scenes = rng.integers(0, 2, (files // 2, 6, 2, 320), np.uint8)
    scenes[: files // 10] = scenes[0, 0]
    with tempfile.TemporaryDirectory() as folder, Case(Path(folder, "a.seamlight")) as case:
        with case._store.transaction() as db:
            for number in range(files):
                bits = np.packbits(scenes[number // 2] ^ (rng.random((6, 2, 320)) < 0.03), axis=2)
                signature = Signature(tuple(tuple(each.tobytes().hex() for each in frame) for frame in bits), 1, 1, "")
                row = audit.insert(db, "evidence", {"sha256": str(number), "size": 1, "taken_in": ""})
                audit.insert(db, "locations", {"evidence": row, "path": f"/{number}"})
                audit.insert(db, "signatures", {"sha256": str(number), "signature": to_json(signature)})
        began = time.process_time()
        groups = case.copies.groups()
    show(f"A case of {files:,} videos", f"{time.process_time() - began:.1f} s, {len(groups):,} groups of 4,001 made")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("--choosing", action="store_true", help="use the files that the settings were chosen on")
    arguments = parser.parse_args()
    accuracy(arguments.data, arguments.choosing)
    speed()
