"""The peak memory of analysis, over the command and its workers. Linux only."""

import subprocess
import threading
from contextlib import contextmanager, suppress

import psutil

from seamlight.core.storage import cache
from tests import footage
from tests.benchmarks import clips
from tests.benchmarks.timing import show
from tests.programs import SEAMLIGHT


@contextmanager
def peak_of_children(measure):
    """Shared pages are counted once."""
    totals, done = [0], threading.Event()

    def watch():
        while not done.wait(0.25):
            with suppress(psutil.Error):
                totals.append(sum(each.memory_full_info().pss for each in psutil.Process().children(recursive=True)))

    threading.Thread(target=watch, daemon=True).start()
    yield
    done.set()
    show(f"Peak memory: {measure}", f"{max(totals) / 1e9:.2f} GB")


def one_minute():
    """360p, with a face for the first five seconds, which keeps an hour of it bearable on a CPU."""
    path = cache("benchmarks") / "minute.mp4"
    frames = [*footage.talking_head(50, size=(640, 360)), *[footage.scene(size=(640, 360))] * 550]
    return path if path.exists() else footage.write_video(path, frames, 10)


def main():
    videos = {"a minute of 360p": one_minute(), "an hour of it": clips.looped(one_minute(), 60)}
    videos |= {"30 s of 1080p": clips.talking_head(30), "2 s of 4K": clips.talking_head(2, (3840, 2160))}
    for name, path in videos.items():
        with peak_of_children(name):
            subprocess.run([SEAMLIGHT, "analyze", path], check=True, capture_output=True)


if __name__ == "__main__":
    main()
