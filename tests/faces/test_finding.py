import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seamlight.faces.geometry import crop_face, crop_transform, transform_points
from seamlight.faces.quality import reason_to_decline
from seamlight.faces.records import Decline, Region
from seamlight.faces.survey import shared_finder
from tests.footage import portrait, scene


def find(picture):
    return shared_finder().find(picture)


@pytest.mark.parametrize("side", [40, 60, 100, 150])
def test_every_face_in_a_1080p_frame_is_found(side):
    rng = np.random.default_rng(side)
    places = [
        (x + rng.integers(-60, 60), y + rng.integers(-60, 60)) for x in (150, 600, 1060, 1750) for y in (200, 560, 900)
    ]
    picture = scene(*((x, y, side, False) for x, y in places), size=(1920, 1080))
    faces = find(picture)
    assert len(faces) == len(places)
    for x, y in places:
        assert min(face.region.distance(Region(x, y, side)) for face in faces) < 0.2
    assert not any(reason_to_decline(picture, face) for face in faces)


def test_a_face_that_fills_the_picture_is_found():
    picture = crop_face(portrait().picture, portrait().region, 224, 0.95)
    (face,) = find(picture)
    assert face.region.side == pytest.approx(224 / 0.95, rel=0.12)
    assert reason_to_decline(picture, face) is None


def test_no_face_is_found_in_texture():
    noise = np.random.default_rng(0).integers(0, 255, (45, 80, 3), np.uint8)
    assert find(cv2.resize(noise, (1280, 720))) == []


def test_the_crop_follows_a_moved_tilted_and_nearer_face():
    still = scene((240, 180, 130, False))
    motion = cv2.getRotationMatrix2D((200, 150), 20, 1.25)
    before, after = (find(picture)[0].region for picture in (still, cv2.warpAffine(still, motion, (480, 360))))
    assert after.distance(Region(*motion @ (before.x, before.y, 1), after.side)) < 0.02
    assert after.side / before.side == pytest.approx(1.25, rel=0.03)
    assert after.angle - before.angle == pytest.approx(-20, abs=1.5)


def test_each_gate_gives_its_reason():
    clear = scene((240, 180, 150, False))
    (face,) = find(clear)
    assert reason_to_decline(clear, face) is None
    assert reason_to_decline(clear // 20, face) is Decline.DARK
    assert reason_to_decline(cv2.GaussianBlur(clear, (0, 0), 9), face) is Decline.BLURRED
    assert reason_to_decline(clear[:, :240], face) is Decline.CUT_OFF
    tiny = scene((100, 80, 26, False), size=(200, 160))
    assert reason_to_decline(tiny, find(tiny)[0]) is Decline.SMALL


@given(st.floats(60, 140), st.floats(60, 140), st.floats(30, 400), st.floats(-180, 180))
def test_the_transform_says_where_the_crop_puts_a_point(x, y, side, angle):
    region, picture = Region(x, y, side, angle), np.zeros((200, 200, 3), np.uint8)
    point = round(x + 6), round(y - 4)
    cv2.circle(picture, point, 4, (255, 255, 255), -1)
    crop = crop_face(picture, region, 96, 1.1)[..., 0].astype(float)
    centroid = [(crop.sum(axis) * np.arange(96)).sum() / crop.sum() for axis in (0, 1)]
    assert centroid == pytest.approx(transform_points(np.array([point]), crop_transform(region, 96, 1.1))[0], abs=0.6)
