import cv2
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from seamlight.analysis.results import Outcome, Rules
from seamlight.faces.finder import Search
from seamlight.faces.geometry import crop_face
from seamlight.faces.records import Region
from seamlight.faces.survey import shared_finder
from seamlight.media.files import open_media
from tests import footage
from tests.faces.rotating import degrees_between, rotated, rotated_region


def regions(picture, any_angle=True):
    return [face.region for face in shared_finder(any_angle).find(picture)]


def assert_same(found, expected):
    assert found.distance(expected) < 0.04
    assert found.side == pytest.approx(expected.side, rel=0.05)
    assert degrees_between(found.angle, expected.angle) < 3


@settings(max_examples=25)
@given(st.floats(0, 360), st.integers(50, 200))
@example(90, 50)
@example(180, 50)
@example(270, 200)
def test_a_face_at_any_angle_gets_the_region_that_it_gets_upright(angle, side):
    picture = footage.scene((200, 190, side, False))
    turned, matrix = rotated(picture, angle)
    upright, found = regions(picture), regions(turned)
    expected = rotated_region(min(upright, key=Region(200, 190, side).distance), matrix, angle)
    assert_same(min(found, key=expected.distance), expected)
    assert len(found) <= len(upright)


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_a_rotated_face_that_fills_the_picture_is_found(angle):
    picture = crop_face(footage.portrait().picture, footage.portrait().region, 224, 0.95)
    (found,) = regions(rotated(picture, angle)[0])
    assert degrees_between(found.angle, angle) < 5


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_one_small_rotated_face_among_upright_ones_moves_no_other(quarters):
    picture = footage.scene((200, 300, 120, False), (1050, 400, 70, False), size=(1280, 720))
    picture[200:500, 500:800] = np.rot90(footage.scene((150, 150, 60, False), size=(300, 300)), -quarters)
    left, middle, right = regions(picture)
    assert degrees_between(middle.angle, 90 * quarters + left.angle) < 5
    assert {left, right} <= set(regions(picture, any_angle=False))


def test_an_upright_fit_to_an_upside_down_face_is_not_followed():
    picture = rotated(footage.scene((240, 180, 150, False)), 180)[0]
    (true,) = regions(picture)
    (followed,) = shared_finder().find(picture, [true._replace(angle=0)], Search.NONE)
    assert_same(followed.region, true)


def test_trying_other_angles_changes_nothing_in_upright_pictures(data):
    """Masks, profiles, old film and tiny faces leave the mesh unsure, which is when other angles are tried."""
    paths = sorted((data / "current/stills/test/real").rglob("*.jpg"))[::2] + sorted(data.glob("videos/genuine/*"))
    unsure = 0
    for path in paths:
        with open_media(path) as source:
            picture = source.picture(0)
        for version in (picture, cv2.GaussianBlur(picture, (0, 0), 3) // 3):
            before = shared_finder(any_angle=False).find(version)
            assert regions(version) == [face.region for face in before], path
            unsure += sum(face.presence < 16 for face in before)
    assert unsure >= 10


def test_a_rolling_camera_gives_one_level_track(analyzer, tmp_path):
    still = footage.scene((200, 200, 130, False), size=(400, 400))
    pictures = (cv2.warpAffine(still, cv2.getRotationMatrix2D((200, 200), -5 * n, 1), (400, 400)) for n in range(72))
    (track,) = analyzer.analyze(footage.write_video(tmp_path / "roll.mp4", pictures, rate=12)).tracks
    tilt = track.samples[0].region.angle
    assert len(track.scored) == len(track.samples) >= 16
    for each in track.samples:
        # Within 45° of upright a followed face is not levelled again, and lags a little behind so fast a roll.
        assert degrees_between(each.region.angle, tilt + 5 * each.frame) < (4 if abs(each.region.angle) > 45 else 8)


@pytest.mark.parametrize("forged", [False, True])
def test_a_rotated_still_is_flagged_only_as_when_upright(analyzer, tmp_path, forged):
    picture = footage.scene((240, 180, 170, forged))
    paths = [footage.write_still(tmp_path / f"{n}.png", np.rot90(picture, n)) for n in range(4)]
    upright, *others = (each.verdict for each in analyzer.analyze_all(paths))
    assert (upright.outcome is Outcome.FLAGGED) == forged
    for verdict in others:
        assert (verdict.outcome is Outcome.FLAGGED) == forged
        assert verdict.score == pytest.approx(upright.score, abs=0.1)


@pytest.mark.parametrize(
    ("name", "angle"),
    [
        ("forged-upside-down.jpg", 180),
        ("genuine-upside-down.jpg", 180),
        ("genuine-upside-down.mp4", 180),
        ("genuine-sideways.jpg", 90),
        ("forged-sideways.mp4", 90),
    ],
)
def test_real_rotated_footage_gets_its_upright_region(data, name, angle):
    with open_media(data / "hard" / name) as source:
        picture = source.picture(0)
    (found,) = regions(picture)
    turn = min((angle, -angle), key=lambda each: degrees_between(each, found.angle))
    upright, matrix = rotated(picture, -turn)
    (expected,) = regions(upright, any_angle=False)
    assert_same(rotated_region(found, matrix, -turn), expected)


def test_the_first_rules_take_every_face_to_be_upright(analyzer, tmp_path):
    path = footage.write_still(tmp_path / "a.png", np.rot90(footage.scene((240, 180, 170, False)), 2))
    for rules, rotates in ((Rules.FIRST, False), (Rules.CURRENT, True)):
        angles = [track.samples[0].region.angle for track in analyzer.analyze(path, rules=rules).tracks]
        assert any(degrees_between(angle, 180) < 10 for angle in angles) == rotates
