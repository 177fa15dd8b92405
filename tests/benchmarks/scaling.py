"""Each command at a usual size and at ten times that. Run on an idle machine."""

import shutil
import tempfile
from functools import partial
from pathlib import Path

from tests.benchmarks import clips
from tests.benchmarks.timing import command, seconds, show


def on_stills(count, scratch):
    stills, case = clips.stills(count), scratch / f"{count}.seamlight"
    archive = shutil.make_archive(scratch / str(count), "zip", stills)
    return {
        "Stills: metadata": ("metadata", stills),
        "Stills: group": ("group", stills),
        "Stills: analyze, in a ZIP and into a case": ("analyze", archive, "--case", case),
        "Stills: the same again, read back": ("analyze", archive, "--case", case),
        "Stills: report": ("report", case, "--out", scratch / f"{count} reported"),
        "Stills: verify the case": ("verify", case),
    }


def on_video(times, scratch):
    video, case = clips.looped(clips.talking_head(30, (640, 360)), times), scratch / f"x{times}.seamlight"
    return {
        "Video: analyze --quick": ("analyze", video, "--quick"),
        "Video: analyze, into a case": ("analyze", video, "--case", case),
        "Video: report --clips": ("report", case, "--clips", "--out", scratch / f"x{times} reported"),
        "Video: compare": ("compare", video, shutil.copy(video, scratch / f"x{times}.mp4")),
    }


def main(scratch):
    for commands, sizes in ((on_stills, (100, 1000)), (on_video, (2, 20))):
        usual, large = (commands(size, scratch) for size in sizes)
        for name in usual:
            show(name, " | ".join(f"{seconds(partial(command, *each[name])):.1f} s" for each in (usual, large)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
