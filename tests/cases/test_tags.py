import getpass
import shutil
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seamlight.cases import tags
from seamlight.cases.case import Case
from seamlight.errors import SeamlightError

STEPS = st.lists(
    st.tuples(st.booleans(), st.sampled_from([*tags.STANDARD, "'; DROP TABLE tags --"]), st.integers(1, 3))
)


@given(STEPS)
def test_tags_follow_every_change_and_none_is_both_genuine_and_altered(_analysed_case, tmp_path_factory, steps):
    expected = {1: set(), 2: set(), 3: set()}
    with Case(shutil.copy(_analysed_case, tmp_path_factory.mktemp("tags"))) as case:
        for adding, name, number in steps:
            (case.tags.add if adding else case.tags.remove)([case.evidence.get(number)], name)
            expected[number] -= {tags.KNOWN_GENUINE, tags.KNOWN_ALTERED} if adding and "known" in name else {name}
            expected[number] |= {name} if adding else set()
        assert {item.exhibit.id: set(item.tags) for item in case.items()} == expected
        assert case.items() == [case.item(exhibit.path) for exhibit in case.evidence.all()]


def test_tags_and_references_are_logged_with_their_author_and_cannot_be_changed_unseen(case_path):
    with Case(case_path) as case:
        video = case.evidence.get(1)
        case.tags.add([video, video], " Of  Interest ")
        for text in ("AB/1", "AB/1", "AB/2"):
            case.tags.set_reference(video, text)
        for refused in (" ", "x" * 201):
            with pytest.raises(SeamlightError):
                case.tags.add([video], refused)
        assert case.tags.of(video) == (("of interest",), "AB/2")
        assert [entry.author for entry in case.tags.history(video)] == [getpass.getuser()] * 3
        assert [entry["about"] for entry in case.described_log()[-3:]] == [
            f"Exhibit 1, stretch.mp4: {text}" for text in ("of interest", "AB/1", "AB/2")
        ]
    with closing(sqlite3.connect(case_path)) as db:
        db.executescript("DROP TRIGGER tags_no_update; UPDATE tags SET author = 'another'")
    with Case(case_path, "read") as case:
        assert "record 1 of tags was altered" in case.record_problems()[0]
