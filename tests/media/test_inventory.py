import gzip
import hashlib
import io
import os
import random
import sqlite3
import tarfile
import zipfile
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seamlight.core.storage import cache
from seamlight.errors import MediaError
from seamlight.media import archives
from seamlight.media.files import files_by_content, hash_evidence, is_present, open_media
from seamlight.media.inventory import take_inventory
from seamlight.media.kinds import Family, kind_of
from tests.footage import number_of, numbered, write_still, write_video, write_zip

PICTURE = list(numbered(38))[37]
VIDEOS = dict.fromkeys(("mp4", "mkv", "avi", "ts", "m2ts", "flv", "h264", "asf", "nut"), "libx264")
VIDEOS |= {"mpg": "mpeg2video", "m2v": "mpeg2video"}


@pytest.fixture
def jpeg(tmp_path_factory):
    return write_still(tmp_path_factory.mktemp("still") / "a.jpg", PICTURE).read_bytes()


def cause(path):
    with pytest.raises(MediaError) as refusal:
        open_media(path)
    return str(refusal.value)


@pytest.mark.parametrize("suffix", [*VIDEOS, "jpg", "png", "webp", "tiff", "bmp", "avif", "jp2", "ppm", "gif"])
@pytest.mark.parametrize("name", ["f_000a1b", "FILE0001.CHK", "notes.txt", "a.jpg"])
def test_media_is_found_and_read_under_any_name(tmp_path, suffix, name):
    made = tmp_path / f"made.{suffix}"
    write_video(made, [PICTURE] * 8, codec=VIDEOS[suffix]) if suffix in VIDEOS else write_still(made, PICTURE)
    path = made.rename(tmp_path / name)
    assert take_inventory([tmp_path]).media == [path]
    with open_media(path) as source:
        assert (source.facts.frames, number_of(source.picture(0))) == (8 if suffix in VIDEOS else 1, 37)


@pytest.mark.parametrize("suffix", ["mpg", "ts", "h264", "png", "jpg"])
def test_media_is_found_behind_a_recorders_or_a_caches_own_header(tmp_path, suffix):
    made = tmp_path / f"made.{suffix}"
    write_video(made, [PICTURE] * 8, codec=VIDEOS[suffix]) if suffix in VIDEOS else write_still(made, PICTURE)
    made.write_bytes(b"\x30\x5c\x72\xa7\x05\0\0\0https://example.org/a" + made.read_bytes())
    path = made.rename(tmp_path / "entry_0")
    assert take_inventory([tmp_path]).media == [path]
    with open_media(path) as source:
        assert number_of(source.picture(0)) == 37


def test_the_shared_media_is_recognised_without_its_names(data):
    for path in (*(data / "media").iterdir(), data / "hard" / "recorder.dav"):
        kind = kind_of(path.read_bytes()[:8192], "")
        assert kind.family is Family.MEDIA or kind.name == "audio", path.name


def test_what_is_not_media_is_listed_with_its_kind(tmp_path):
    with closing(sqlite3.connect(tmp_path / "chat.db")) as connection:
        connection.execute("CREATE TABLE messages (text)")
    os.mkfifo(tmp_path / "pipe")
    files = {
        "code.ts": (b"export const a = 1;\n", "text"),
        "BMW.txt": (b"BMW for sale, good condition", "text"),
        "log.gz": (gzip.compress(b"started\n" * 99), "text"),
        "scan.pdf": (b"%PDF-1.7\n\0\xff\xd8\xff\xe0\0\x10JFIF", "PDF document"),
        "voice.opus": (b"OggS" + bytes(24) + b"OpusHead", "audio"),
        "padding": (b"\0" + b"G" * 3000, "unknown"),
        "nothing": (b"", "empty"),
        **{f"noise{seed}": (b"\x07" + random.Random(seed).randbytes(9000), "unknown") for seed in range(200)},
    }
    for name, (content, _) in files.items():
        (tmp_path / name).write_bytes(content)
    inventory = take_inventory([tmp_path])
    expected = {name: kind for name, (_, kind) in files.items()} | {"chat.db": "database", "pipe": "empty"}
    assert (inventory.media, {each.path.name: each.kind for each in inventory.others}) == ([], expected)
    assert take_inventory([tmp_path / "BMW.txt"]).media == [tmp_path / "BMW.txt"], "it was asked for by name"


def test_what_may_hold_pictures_but_cannot_be_read_is_an_error(tmp_path, jpeg):
    with tarfile.open(tmp_path / "packed", "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a"), io.BytesIO())
    whole = write_zip(tmp_path / "cut", {"a.jpg": jpeg}).read_bytes()
    contents = {"cut": whole[:-30], "half": jpeg[:900], "seven": b"7z\xbc\xaf\x27\x1c" + bytes(40), "a.mp4": bytes(99)}
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / "link").symlink_to(tmp_path / "gone")
    causes = {"a.mp4": "not a video", "cut": "ZIP archive is damaged", "half": "image is damaged"}
    causes |= {"link": "No such file", "packed": "gzip archive", "seven": "7z archive"}
    assert [path.name for path in take_inventory([tmp_path]).media] == list(causes)
    for name, expected in causes.items():
        assert expected in cause(tmp_path / name)


def test_members_are_files_like_any_other_and_leave_no_copy(tmp_path, jpeg):
    video = write_video(tmp_path / "v.mp4", numbered(45)).read_bytes()
    inner = write_zip(tmp_path / "inner", {"deep/clip": video})
    (tmp_path / "seized").mkdir()
    outer = write_zip(tmp_path / "seized" / "chat.zip", {"a.jpg": jpeg, "chat.txt": b"hello", "old.zip": inner})
    inventory, before = take_inventory([outer.parent]), set(cache().iterdir())
    assert inventory.media == [outer / "a.jpg", outer / "old.zip" / "deep" / "clip"]
    assert inventory.others == [(outer / "chat.txt", 5, "text")]
    clip, digest = inventory.media[1], hashlib.sha256(video).hexdigest()
    with open_media(clip) as source:
        assert [number_of(source.picture(index)) for index in (44, 3, 25)] == [44, 3, 25]
        assert set(cache().iterdir()) == before
    assert list(files_by_content(outer.parent, {digest: len(video)})) == [(clip, digest)]
    assert (is_present(clip), is_present(outer / "b.jpg")) == (True, False)
    write_zip(outer, {"a.jpg": b"replaced"})
    assert (hash_evidence(outer / "a.jpg"), is_present(clip)) == (hashlib.sha256(b"replaced").hexdigest(), False)


@pytest.mark.filterwarnings("ignore:Duplicate name")
@given(st.lists(st.text("a./\\ (2)", min_size=1, max_size=7), min_size=1, max_size=6))
def test_every_member_gets_a_path_of_its_own_inside_the_archive(tmp_path_factory, names):
    path = tmp_path_factory.mktemp("names") / "a.zip"
    names = [*names, names[0], f"{names[0]}/a"]
    with zipfile.ZipFile(path, "w") as archive:
        for number, name in enumerate(names):
            archive.writestr(zipfile.ZipInfo(name), f"text {number}")
    found = [each.path for each in take_inventory([path]).others]
    assert all(os.path.normpath(each).startswith(f"{path}/") for each in found)
    assert list(map(hash_evidence, found)) == [hashlib.sha256(b"text %d" % n).hexdigest() for n in range(len(names))]


def test_archives_past_a_limit_are_errors(tmp_path, jpeg, monkeypatch):
    nested = write_zip(tmp_path / "0", {"a.jpg": jpeg})
    for depth in range(1, archives.DEEPEST + 1):
        assert hash_evidence(*take_inventory([nested]).media) == hashlib.sha256(jpeg).hexdigest()
        nested = write_zip(tmp_path / str(depth), {"inner.zip": nested})
    assert "nested past the limit" in cause(*take_inventory([nested]).media)
    monkeypatch.setattr(archives, "ALWAYS_UNPACKED", 10**6)
    bomb = write_zip(tmp_path / "bomb", {"big.jpg": jpeg + bytes(10**7), "small.jpg": jpeg})
    assert "times its size" in cause(bomb / "big.jpg")
    assert hash_evidence(bomb / "small.jpg")
    monkeypatch.setattr(archives, "LARGEST_MEMBER", len(jpeg) - 1)
    assert "limit of 0 GB" in cause(bomb / "small.jpg")
    monkeypatch.setattr(archives, "MOST_MEMBERS", 1)
    assert "2 members" in cause(write_zip(tmp_path / "many", {"a": b"1", "b": b"2"}))


def test_a_member_that_cannot_be_unpacked_fails_alone(tmp_path, jpeg):
    path = write_zip(tmp_path / "a.zip", {"locked": b"text", "flipped": jpeg, "sound": jpeg}, zipfile.ZIP_STORED)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("bzip", jpeg, zipfile.ZIP_BZIP2)
    content = bytearray(path.read_bytes())
    content[content.index(b"PK\x01\x02") + 8] |= 1
    content[content.index(jpeg) + 2000] ^= 1
    path.write_bytes(content)
    locked, flipped, sound, bzip = take_inventory([path]).media
    for member, expected in {locked: "encrypted", flipped: "damaged inside", bzip: "other than Deflate"}.items():
        assert expected in cause(member)
    assert hash_evidence(sound) == hashlib.sha256(jpeg).hexdigest()
