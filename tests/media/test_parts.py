import io

import av
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image

from seamlight.errors import MediaError
from seamlight.media import parts
from seamlight.media.facts import Part
from seamlight.media.files import open_media
from seamlight.media.parts import MediaFile
from tests.footage import number_of, numbered, write_pages, write_still, write_streams, write_video

PICTURES = list(numbered(30))


def numbers_in(path):
    """The number on each frame of each part."""
    file, found = MediaFile(path), []
    for number in range(1, len(file.names) + 1):
        with file.open(number) as source:
            found.append([number_of(frame.picture()) for frame in source.scan(range(source.facts.frames))])
    return found


def jpeg(picture, **options):
    encoded = io.BytesIO()
    Image.fromarray(picture).save(encoded, "JPEG", **options)
    return encoded.getvalue()


@pytest.mark.parametrize("suffix", ["tiff", "mpo", "heic"])
def test_each_page_or_picture_is_a_part(tmp_path, suffix):
    path = write_pages(tmp_path / f"a.{suffix}", PICTURES[5:8])
    assert numbers_in(path) == [[5], [6], [7]]
    with open_media(Part(path, legacy=True)) as source:
        assert (source.facts.parts, number_of(source.picture(0))) == (1, 5)


def test_a_heics_primary_picture_comes_first_and_its_thumbnails_are_not_parts(tmp_path):
    heif = pillow_heif.from_pillow(Image.fromarray(PICTURES[5]))
    heif.add_from_pillow(Image.fromarray(PICTURES[6])).info["thumbnails"] = [64]
    heif.save(tmp_path / "a.heic", primary_index=1)
    assert numbers_in(tmp_path / "a.heic") == [[6], [5]]


@pytest.mark.parametrize("suffix", ["mkv", "mp4", "ts"])
def test_each_video_stream_is_a_part(tmp_path, suffix):
    clips = write_video(tmp_path / "1.mp4", PICTURES[:3]), write_video(tmp_path / "2.mp4", PICTURES[9:13])
    assert numbers_in(write_streams(tmp_path / f"a.{suffix}", *clips)) == [[0, 1, 2], [9, 10, 11, 12]]


@pytest.mark.parametrize("suffix", ["jpg", "heic", "png"])
def test_a_motion_photos_video_is_a_part(tmp_path, suffix):
    still, video = write_still(tmp_path / f"a.{suffix}", PICTURES[20]), write_video(tmp_path / "v.mp4", PICTURES[:3])
    clip = video.read_bytes()
    lead = (len(clip) + 8).to_bytes(4) + b"mpvd" if suffix == "heic" else b"MotionPhoto_Data"
    still.write_bytes(still.read_bytes() + lead + clip)
    assert numbers_in(still) == [[20], [0, 1, 2]]


def test_text_after_a_motion_photos_video_hides_no_later_picture(tmp_path):
    clip, path = write_video(tmp_path / "v.mp4", PICTURES[:3]).read_bytes(), tmp_path / "a.jpg"
    path.write_bytes(jpeg(PICTURES[20]) + clip + b"the original photo" + jpeg(PICTURES[9]))
    assert sorted(numbers_in(path)) == [[0, 1, 2], [9], [20]]


def test_thumbnails_depth_maps_and_gain_maps_are_not_parts(tmp_path):
    small, path = PICTURES[29][::2, ::2], tmp_path / "a"
    gain_map = jpeg(PICTURES[2], xmp=b'<rdf:Description hdrgm:Version="1.0"/>')
    path.write_bytes(jpeg(PICTURES[0], exif=b"Exif\0\0" + jpeg(small)) + gain_map + jpeg(small[..., 0]))
    path.write_bytes(path.read_bytes() + jpeg(np.asarray(Image.fromarray(PICTURES[0]).reduce(2))))
    assert numbers_in(path) == [[0]]
    mpo = bytearray(write_pages(tmp_path / "a.mpo", [PICTURES[0], small]).read_bytes())
    assert len(MediaFile(tmp_path / "a.mpo").names) == 2
    second_entry = mpo.index(b"\0\0\x03\0", mpo.index(b"MPF\0") + 50) + 16
    mpo[second_entry : second_entry + 4] = (0x010001).to_bytes(4, "little")  # a large thumbnail
    path.write_bytes(mpo)
    assert numbers_in(path) == [[0]]
    with tifffile.TiffWriter(path) as tiff:
        tiff.write(small, subfiletype=1)
        tiff.write(PICTURES[3])
        tiff.write(PICTURES[4], subfiletype=1)  # only called a thumbnail
    assert numbers_in(path) == [[3], [4]]


def test_raw_mjpeg_and_animated_avif_are_videos(tmp_path):
    (tmp_path / "camera").write_bytes(b"".join(map(jpeg, PICTURES)))
    part = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n"
    (tmp_path / "webcam").write_bytes(b"".join(part % (len(each), each) for each in map(jpeg, PICTURES)))
    for path in (tmp_path / "camera", tmp_path / "webcam"):
        assert numbers_in(path) == [list(range(30))]
        with open_media(path) as source:
            assert [number_of(source.picture(index)) for index in (28, 2, 20)] == [28, 2, 20]
    assert numbers_in(write_pages(tmp_path / "a.avif", PICTURES[:3], duration=100, speed=10)) == [[0, 1, 2]]


def test_what_cannot_be_read_is_still_a_part(tmp_path, monkeypatch):
    (tmp_path / "photo").write_bytes(jpeg(PICTURES[0]) + write_video(tmp_path / "v.mp4", PICTURES).read_bytes()[:2000])
    pages = write_pages(tmp_path / "a.tif", PICTURES[:3]).read_bytes()
    (tmp_path / "cut").write_bytes(pages[: len(pages) // 3 - 1] + bytes(1))
    monkeypatch.setattr(parts, "MOST_PARTS", 2)
    for name, number, cause in (("photo", 2, "damaged"), ("cut", 2, "damaged"), ("a.tif", 3, "limit of 2 parts")):
        file = MediaFile(tmp_path / name)
        file.open(1).close()
        with pytest.raises(MediaError, match=cause):
            file.open(number)


@pytest.mark.parametrize("colours", [slice(None), 1])
@pytest.mark.parametrize(
    ("stored", "white"), [("f4", 1), ("f4", 255), ("f8", 1), ("u2", 4095), ("u2", 65535), ("u4", 2**32 - 1)]
)
def test_a_deep_tiff_looks_as_its_eight_bit_copy_does(tmp_path, stored, white, colours):
    picture = PICTURES[7][..., colours]
    turned, photometric = (np.rot90(picture) / 255 * white).astype(stored), "minisblack" if colours == 1 else "rgb"
    tifffile.imwrite(tmp_path / "a.tif", turned, photometric=photometric, extratags=[(274, 3, 1, 6)])
    with open_media(tmp_path / "a.tif") as source:
        assert np.abs(source.picture(0)[..., colours] - picture.astype(int)).max() <= 1


def test_a_packed_twelve_bit_tiff_keeps_its_tones(data):
    path = data / "hard" / "twelve-bit.tif"
    with open_media(path) as source, Image.open(path) as image:
        assert np.abs(source.picture(0)[..., 0] - np.asarray(image) * (255 / 4095)).max() <= 1


SKIN = np.array([200, 140, 110])


def ycbcr(red, blue):
    luma = SKIN @ (red, 1 - red - blue, blue)
    return luma, (SKIN[2] - luma) / (2 - 2 * blue), (SKIN[0] - luma) / (2 - 2 * red)


BT601, BT709, BT2020 = ycbcr(0.299, 0.114), ycbcr(0.2126, 0.0722), ycbcr(0.2627, 0.0593)
YCGCO = SKIN @ (0.25, 0.5, 0.25), SKIN @ (-0.25, 0.5, -0.25), SKIN @ (0.5, 0, -0.5)
SAMPLES = {1: BT709, 2: BT601, 3: BT601, 4: BT601, 5: BT601, 6: BT601, 7: BT709, 8: YCGCO, 9: BT2020, 10: BT2020}
SAMPLES |= {11: (140, -15.7, 30.6), 12: BT709, 13: BT709, 14: (154.7, -28.9, 75.1)}


def flat_video(path, samples, tag, size=(64, 64)):
    planes = np.empty((3, size[1], size[0]), np.uint8)
    planes[:] = np.round(np.array(samples) * (219, 224, 224) / 255 + (16, 128, 128))[:, None, None]
    with av.open(str(path), "w") as container:
        stream = container.add_stream("ffv1", 25, width=size[0], height=size[1], pix_fmt="yuv444p")
        frame = av.VideoFrame.from_ndarray(planes, format="yuv444p")
        frame.colorspace = stream.codec_context.colorspace = tag
        container.mux([*stream.encode(frame), *stream.encode()])
    return path


def colour_of(part):
    with open_media(part) as source:
        next(source.scan([0])).glimpse()
        return source.picture(0)[9, 9]


@pytest.mark.parametrize("tag", range(18))
def test_every_colour_matrix_is_read(tmp_path, tag):
    colour = colour_of(flat_video(tmp_path / "a.mkv", SAMPLES.get(tag, (60, 0, 0)), tag))
    assert colour == pytest.approx(SKIN, abs=3) if tag in SAMPLES else np.ptp(colour) <= 3


def test_untagged_hd_is_bt709_except_to_repeat_an_old_run(tmp_path):
    path = flat_video(tmp_path / "a.mkv", BT709, 2, (1280, 720))
    assert colour_of(path) == pytest.approx(SKIN, abs=1)
    assert colour_of(flat_video(tmp_path / "b.mkv", BT601, 5, (1280, 720))) == pytest.approx(SKIN, abs=1)
    assert list(colour_of(Part(path, legacy=True))) == list(colour_of(flat_video(tmp_path / "c.mkv", BT709, 5)))
