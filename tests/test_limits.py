"""Input past a stated limit is refused before it can take the memory that it asks for."""

import resource
import struct
import zlib
from contextlib import closing
from pathlib import Path

import pytest

from seamlight.errors import MediaError, ModelError
from seamlight.faces import survey
from seamlight.media.facts import Part
from seamlight.media.files import open_media
from seamlight.media.held import probe
from seamlight.models.file import LARGEST_MODEL, read_model
from seamlight.runtime.worker import Worker
from tests import footage


def cap_memory():
    """At 300 MB more than it has now, which is less than any of these files asks for."""
    taken = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (taken + (300 << 20),) * 2)


@pytest.fixture
def capped():
    with closing(Worker()) as worker:
        worker.start("seamlight.media.parts")
        worker.call(cap_memory)
        yield worker


def test_a_huge_still(capped, tmp_path):
    content = bytearray(footage.write_still(tmp_path / "a.png", footage.scene()).read_bytes())
    content[16:24] = struct.pack(">II", 60_000, 60_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "a.png").write_bytes(content)
    with pytest.raises(MediaError, match="60000 × 60000, past the limit"):
        capped.call(probe, Part(tmp_path / "a.png"))


def test_a_huge_video(capped, tmp_path):
    (tmp_path / "a.y4m").write_bytes(b"YUV4MPEG2 W16000 H16000 F25:1 C420\nFRAME\n" + bytes(1000))
    with pytest.raises(MediaError, match="past the limit"):
        capped.call(probe, Part(tmp_path / "a.y4m"))


def test_a_huge_model(capped, tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(LARGEST_MODEL + 1)
    with pytest.raises(ModelError, match="huge: past the limit"):
        capped.call(read_model, tmp_path / "huge")


def test_too_many_faces(exhibits, monkeypatch):
    monkeypatch.setattr(survey, "MOST_FACES", 1)
    with open_media(exhibits / "pair.png") as source, pytest.raises(MediaError, match="limit of 1 faces"):
        list(survey.survey(source, [0], 64, 1.0, False, None))
