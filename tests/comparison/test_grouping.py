import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seamlight.analysis.examination import Watcher
from seamlight.comparison.groups import Member, Signature, find_groups
from seamlight.media.facts import Tag
from seamlight.media.origin import earliest_date
from tests import footage
from tests.comparison.copies import shot


def members(*files):
    """Each file is its frames' hashes, as rows of 320 bits."""
    signatures = (Signature(tuple((np.packbits(row).tobytes().hex(),) * 2 for row in each), 1, 1, "") for each in files)
    return [Member(Path(str(number)), str(number), 1, each) for number, each in enumerate(signatures)]


def test_the_command_groups_copies_and_names_the_best_and_the_earliest(run, tmp_path):
    footage.write_video(tmp_path / "a.mp4", map(shot, range(12)))
    smaller = (cv2.resize(shot(index, altered=True), (240, 180))[:, ::-1] for index in range(12))
    barred = (cv2.copyMakeBorder(each, 90, 90, 0, 0, cv2.BORDER_CONSTANT) for each in smaller)
    date = {"creation_time": "2021-03-04T05:06:07Z"}
    footage.write_video(tmp_path / "b.mp4", barred, prepare=lambda stream: stream.container.metadata.update(date))
    shutil.copy(footage.write_still(tmp_path / "c.jpg", shot(0, seed=1)), tmp_path / "d.jpg")
    for name, level in (("blank.png", 0), ("blank too.png", 1)):
        footage.write_still(tmp_path / name, np.full((90, 90, 3), level, np.uint8))
    (tmp_path / "e.mp4").write_text("not a video")
    status, out, errors = run("group", tmp_path, "--json")
    versions, identical = map(json.loads, out.replace(f"{tmp_path}/", "").splitlines())
    assert (status, "e.mp4: not a video" in errors) == (1, True)
    assert (identical["files"], identical["identical"], identical["earliest"]) == (["c.jpg", "d.jpg"], True, None)
    assert versions == {
        "files": ["a.mp4", "b.mp4"],
        "identical": False,
        "best_quality": "a.mp4",
        "earliest": "b.mp4",
        "earliest_date": "2021-03-04 05:06:07",
    }


@given(st.sets(st.integers(0, 63), max_size=7), st.sets(st.integers(64, 319), max_size=40))
def test_a_near_copy_is_always_found_among_strangers(key_bits, other_bits):
    stills = np.random.default_rng(0).random((200, 1, 320)) < 0.5
    copy = stills[7] ^ np.isin(np.arange(320), [*key_bits, *other_bits])
    assert [group.as_json()["files"] for group in find_groups(members(*stills, copy))] == [["7", "200"]]


def test_one_shared_title_card_does_not_join_two_videos():
    first, second = np.random.default_rng(0).random((2, 6, 320)) < 0.5
    second[0] = first[0]
    assert find_groups(members(first, second)) == find_groups([]) == []
    second[1] = first[4]
    assert len(find_groups(members(first, second))) == 1


@pytest.mark.parametrize("unset", ["1970-01-01T00:00:00Z", "0000:00:00 00:00:00", "soon"])
def test_an_unset_clock_is_not_the_earliest_date(unset):
    dates = {"DateTime": "2020:05:06 07:08:09", "DateTimeOriginal": "2019:01:02 03:04:05", "creation_time": unset}
    assert earliest_date(Tag("EXIF", *each) for each in dates.items()) == "2019-01-02 03:04:05"


def test_identical_files_in_a_batch_are_scored_once(analyzer, exhibits, tmp_path):
    paths, stages = [Path(shutil.copy(exhibits / "pair.png", tmp_path / name)) for name in "abc"], []
    results = list(analyzer.analyze_all(paths, watcher=Watcher(lambda step: stages.append((step.stage, step.done)))))
    assert ([each.path for each in results], stages.count(("Scoring", 0))) == (paths, 1)
    assert results[0].tracks == results[2].tracks != ()
