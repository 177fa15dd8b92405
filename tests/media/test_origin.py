import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from seamlight.media.facts import Tag
from seamlight.media.held import release
from seamlight.media.origin import camera_in, place_in
from seamlight.media.story import tags_of


def test_the_place_and_camera_of_a_photograph(tmp_path):
    exif = Image.Exif()
    exif.update({ExifTags.Base.Make: "Canon", ExifTags.Base.Model: "Canon EOS R5"})
    exif[ExifTags.IFD.GPSInfo] = {1: "S", 2: (33.0, 51.0, 24.5), 3: "W", 4: (70.0, 39.0, 0.0)}
    Image.new("RGB", (8, 8)).save(tmp_path / "a.jpg", exif=exif)
    tags = tags_of(tmp_path / "a.jpg")
    release()
    assert (place_in(tags), camera_in(tags)) == ("33.85681° S, 70.65000° W", "Canon EOS R5")


@pytest.mark.parametrize(
    ("tags", "place"),
    [
        ({"com.apple.quicktime.location.ISO6709": "+51.5007-000.1246+012.000/"}, "51.50070° N, 0.12460° W"),
        ({"location": "-08.5+115.25/"}, "8.50000° S, 115.25000° E"),
        ({"GPSLatitude": "48,51.5N", "GPSLongitude": "2,21.0E"}, "48.85833° N, 2.35000° E"),
        ({"location": "+00.0000+000.0000/"}, ""),
        ({"location": "+4012.22-07500.25/"}, ""),
        ({"GPSLatitude": "48, 51, 0", "GPSLongitude": "2, 21, 0"}, ""),
    ],
)
def test_a_place_is_given_only_where_it_is_beyond_doubt(tags, place):
    assert place_in([Tag("", name, value) for name, value in tags.items()]) == place


@given(st.lists(st.text("0123456789/., NSEW+-", min_size=1), min_size=3, max_size=3))
def test_any_text_gives_a_place_or_none(values):
    place = place_in([Tag("", *each) for each in zip(("GPSLatitude", "GPSLongitude", "location"), values, strict=True)])
    assert place.count("°") in (0, 2)
