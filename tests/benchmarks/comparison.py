"""How often a comparison finds an alteration, and how often it invents one. It needs FFmpeg's command.

python -m tests.benchmarks.comparison DATA [--choosing] [--speed]
"""

import argparse
import random
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

from seamlight.comparison.compare import compare
from seamlight.comparison.examination import examine
from seamlight.core.storage import cache
from seamlight.media.facts import Part
from tests.benchmarks import clips
from tests.benchmarks.analysis import decode
from tests.benchmarks.edited_pairs import edited, pairs
from tests.benchmarks.timing import seconds, show


def accuracy(data: Path, choosing: bool) -> None:
    found, tallies = pairs(data, choosing), defaultdict(Counter)

    def count(measure: str, happened: object, note: object = "") -> None:
        tallies[measure][bool(happened)] += 1
        if note:
            print(f"{measure}: {note}", flush=True)

    for kind, altered, original in found:
        copy = edited(altered, 3)
        result = examine(Part(copy.path), Part(original))
        hit = any(change.in_face for change in result.changes)
        count(f"{kind}: a change in the face", hit, not hit and (copy.path.name, copy.edits, result.same_scene))
        count("Altered: said not to move alike", result.same_movement is False)
        if "c40" in kind:  # the other publishers' copies do not all begin with their original
            count("Aligned within a frame", result.same_scene and abs(result.offset - copy.offset) <= copy.frame)
    originals = list(dict.fromkeys(pair.original for pair in found))
    for original in originals:
        for seed in range(3, 6):
            copy = edited(original, seed)
            result = examine(Part(copy.path), Part(original))
            count("Encoded again: any change", result.changes, result.changes and (copy.path.name, result.changes))
            count("Encoded again: said not to move alike", result.same_movement is False)
            aligned = result.same_scene and abs(result.offset - copy.offset) <= copy.frame + 1e-3
            count("Aligned within a frame", aligned, not aligned and (copy.path.name, copy.edits, result.offset))
    rng = random.Random(0)
    for original in originals:
        other = rng.choice([each for each in originals if each.parent == original.parent and each != original])
        related = examine(Part(edited(original, 3).path), Part(other)).same_scene
        count("Another clip of the same set: said to be the same scene", related, related and (original, other))
    for measure, tally in tallies.items():
        show(measure, f"{tally[True]} of {tally.total()}")


def speed() -> None:
    """The copy differs throughout, which costs the most."""
    source, copy = clips.talking_head(30), cache("benchmarks") / "head-30s-blotted.mp4"
    if not copy.exists():
        blot = "-vf", "drawbox=900:500:120:80:gray:fill", "-preset", "veryfast"
        subprocess.run(["ffmpeg", "-v", "error", "-i", source, *blot, copy], check=True)
    files, results = [clips.looped(each, 4) for each in (copy, source)], []
    decoding, comparing = seconds(lambda: list(map(decode, files))), seconds(lambda: results.append(compare(*files)))
    (result,) = results
    show("Two minutes of 1080p", f"{comparing:.0f} s, {comparing / decoding:.1f} × decoding both ({decoding:.0f} s)")
    show("Frames compared, and changes", f"{result.frames_compared}, {len(result.changes)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("--choosing", action="store_true", help="use the files that the settings were chosen on")
    parser.add_argument("--speed", action="store_true", help="time it instead")
    arguments = parser.parse_args()
    speed() if arguments.speed else accuracy(arguments.data, arguments.choosing)
