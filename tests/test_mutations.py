"""Damaged copies of the project's own files get a result or a clear error, and nothing else."""

import random
from contextlib import closing, suppress

import pytest

from seamlight.cases.case import Case
from seamlight.errors import CaseError, MediaError, ModelError
from seamlight.media.files import find_media
from seamlight.media.parts import MediaFile
from seamlight.models.file import read_model
from seamlight.runtime.worker import Worker
from tests.footage import numbered, write_pages, write_still, write_streams, write_video, write_zip

ROUNDS = 80


def mutants(original, path, reach=None):
    """`reach` keeps the damage to the start of the file."""
    content = original.read_bytes()
    for seed in range(ROUNDS):
        rng, changed = random.Random(seed), bytearray(content)
        for _ in range(rng.choice((1, 3, 30))):
            at = rng.randrange(reach or rng.choice((min(600, len(changed)), len(changed))))
            noise = rng.randbytes(rng.choice((1, 1, 4)))
            changed[at : at + len(noise)] = noise
        path.write_bytes(changed[: rng.randrange(1, len(changed))] if rng.random() < 0.15 else changed)
        yield path


def read_frames(path):
    for member in find_media([path]):
        file = MediaFile(member)
        for number in range(1, len(file.names) + 1):
            read_part(file, number)


def read_part(file, number):
    with file.open(number) as source:
        count = source.facts.frames
        for wanted in (range(0, count, 3), [count // 2]):
            for frame in source.scan(wanted, watch=True):
                assert frame.picture().shape == (source.facts.height, source.facts.width, 3)
                frame.glimpse()


@pytest.fixture(scope="module")
def worker():
    with closing(Worker()) as opened:
        yield opened


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "avi", "h264", "flv", "jpg", "png", "webp", "tiff", "heic"])
def test_media(worker, tmp_path, suffix):
    import seamlight.media.still  # noqa: F401  (teaches Pillow to write HEIC)

    path = tmp_path / f"a.{suffix}"
    moving = suffix in ("mp4", "mkv", "ts", "avi", "h264", "flv")
    original = write_video(path, numbered(45)) if moving else write_still(path, next(numbered(1)))
    survives(worker, original, tmp_path)


@pytest.mark.parametrize("kind", ["pages.tif", "pictures.mpo", "animated.avif", "streams.mkv", "motion.jpg", "a.zip"])
def test_files_with_several_parts_or_members(worker, tmp_path, kind):
    path, clip = tmp_path / kind, write_video(tmp_path / "clip.mp4", numbered(4))
    still = write_still(tmp_path / "still.jpg", next(numbered(1)))
    if kind == "streams.mkv":
        write_streams(path, clip, clip)
    elif kind == "motion.jpg":
        path.write_bytes(still.read_bytes() + clip.read_bytes())
    elif kind == "a.zip":
        # Damage to a member always fails its checksum, so some must land where it does no harm.
        others = {"other": random.Random(0).randbytes(40_000)}
        write_zip(path, others | {"clip": clip, "inner": write_zip(tmp_path / "inner", {"still": still})})
    else:
        write_pages(path, numbered(2))
    survives(worker, path, tmp_path)


def survives(worker, original, tmp_path):
    refused = 0
    for mutant in mutants(original, tmp_path / "mutant"):
        try:
            worker.call(read_frames, mutant)
        except MediaError:
            refused += 1
    assert refused < ROUNDS


def test_model_files(starter, tmp_path):
    header = int.from_bytes(starter.path.read_bytes()[:8], "little")
    for mutant in mutants(starter.path, tmp_path / "mutant", header):
        with suppress(ModelError):
            model = read_model(mutant)
            assert (model.sha256 == starter.sha256) == (mutant.read_bytes() == starter.path.read_bytes())
            model.network_sha256()


def test_case_files(case_path, tmp_path):
    with Case(case_path, "read") as case:
        sound = everything_in(case)
    for mutant in mutants(case_path, tmp_path / "mutant", 130_000):
        with suppress(CaseError), Case(mutant, "read") as case:
            problems = case.record_problems()
            assert everything_in(case) == sound or problems, "a change to the results went unnoticed"


def everything_in(case):
    return case.items(), [case.runs.load(each, run) for each in case.evidence.all() for run in case.runs.of(each)]
