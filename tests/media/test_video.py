import csv
import random
import shutil
import subprocess
from fractions import Fraction
from itertools import accumulate

import av
import numpy as np
import pytest

from seamlight.errors import MediaError
from seamlight.media import held
from seamlight.media.facts import Part
from seamlight.media.files import open_media
from tests.footage import number_of, numbered, write_video

FRAMES = 70
UNEVEN = list(accumulate(random.Random(1).choice((10, 40, 40, 300)) for _ in range(FRAMES)))
QUIET_X265 = {"x265-params": "keyint=20:log-level=none", "preset": "ultrafast"}
KINDS = {
    "a.mp4": {},
    "open-gop.mp4": {"options": {"x264-params": "open-gop=1:bframes=3:b-adapt=0"}},
    "refresh.mkv": {"options": {"x264-params": "intra-refresh=1"}},
    "uneven.mp4": {"times": UNEVEN},
    "uneven.mkv": {"times": UNEVEN},
    "a.ts": {},
    "a.flv": {},
    "b-frames.avi": {},
    "raw.h264": {},
    "raw.hevc": {"codec": "libx265", "options": QUIET_X265},
    "hevc.MOV": {"codec": "libx265", "options": QUIET_X265},
    "a.webm": {"codec": "libvpx-vp9", "options": {"g": "20", "deadline": "realtime"}},
    "a.mpg": {"codec": "mpeg2video", "options": {"bf": "2"}},
    "a.mxf": {"codec": "mpeg2video"},
    "mpeg4.avi": {"codec": "mpeg4", "options": {"bf": "2"}},
    "a.wmv": {"codec": "wmv2"},
    "a.3gp": {"codec": "mpeg4"},
    "a.gif": {"codec": "gif", "pixels": "rgb8"},
}
needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="FFmpeg's command is not installed")


def ffmpeg(*words):
    return subprocess.run(["ffmpeg", "-v", "error", *map(str, words)], capture_output=True, check=True).stdout


def assert_seeking_is_exact(path, seeks=25):
    with open_media(path) as source:
        count = source.facts.frames
        in_order = {frame.index: hash(frame.picture().tobytes()) for frame in source.scan(range(count))}
        assert list(in_order) == list(range(count))
        for index in [count - 1, 0, *random.Random(0).choices(range(count), k=seeks)]:
            assert hash(source.picture(index).tobytes()) == in_order[index], index
        sparse = list(range(0, count, 7))
        for watch in (False, True):
            seen = {frame.index: frame for frame in source.scan(sparse, watch)}
            assert [hash(seen[index].picture().tobytes()) for index in sparse] == [in_order[index] for index in sparse]


@pytest.mark.parametrize("name", KINDS)
def test_frame_n_is_frame_n_however_it_is_reached(tmp_path, name):
    path = write_video(tmp_path / name, numbered(FRAMES), **KINDS[name])
    with open_media(path) as source:
        assert [number_of(frame.picture()) for frame in source.scan(range(source.facts.frames))] == list(range(FRAMES))
        assert source.facts.missing_frames == 0
        expected = (np.array(UNEVEN) - UNEVEN[0]) / 1000 if "uneven" in name else np.arange(FRAMES) / 25
        assert source.times == pytest.approx(expected, abs=0.002)
    assert_seeking_is_exact(path)


def test_stepping_either_way_gives_the_right_frames(tmp_path):
    path = write_video(tmp_path / "a.mp4", numbered(FRAMES))
    walk = [*range(50, 10, -1), *range(10, 45), 69, 0, 33]
    assert [number_of(held.picture_at(Part(path), index)) for index in walk] == walk
    held.release()


@needs_ffmpeg
def test_an_edit_list_hides_the_frames_that_a_player_hides(tmp_path):
    ffmpeg("-ss", 0.4, "-i", write_video(tmp_path / "a.mp4", numbered(FRAMES)), "-c", "copy", tmp_path / "cut.mp4")
    with open_media(tmp_path / "cut.mp4") as source:
        assert (source.facts.frames, number_of(source.picture(0)), source.facts.missing_frames) == (FRAMES - 10, 10, 0)
    assert_seeking_is_exact(tmp_path / "cut.mp4")


def test_recordings_joined_end_to_end_keep_their_order_and_shape(tmp_path):
    parts = [write_video(tmp_path / f"{n}.ts", numbered(30, size)) for n, size in enumerate([(176, 144), (352, 144)])]
    (tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    with open_media(tmp_path / "joined.ts") as source:
        assert source.facts.frames == 60
        assert np.all(np.diff(source.times) > 0)
        wide = source.picture(45)
    assert wide.shape == (144, 176, 3)
    assert not wide[:30].any(), "a wider picture gets bars; stretching would distort its faces"
    assert wide[72].any()


@pytest.mark.parametrize(("colour_range", "black", "white"), [(1, 16, 235), (2, 0, 255)])
def test_limited_and_full_range_both_reach_black_and_white(tmp_path, colour_range, black, white):
    planes = np.full((96, 64), 128, np.uint8)
    planes[:16], planes[16:32], planes[32:64] = black, white, black + (white - black) // 4
    with av.open(str(tmp_path / "a.mp4"), "w") as container:
        stream = container.add_stream("libx264", 25, {"qp": "0"}, width=64, height=64)
        frame = av.VideoFrame.from_ndarray(planes, format="yuv420p")
        frame.color_range = stream.codec_context.color_range = colour_range
        container.mux([*stream.encode(frame), *stream.encode()])
    with open_media(tmp_path / "a.mp4") as source:
        assert source.picture(0)[[8, 24, 48], 8, 1] == pytest.approx([0, 255, 63], abs=2)


@pytest.mark.parametrize("pixels", ["yuv420p", "yuvj420p", "yuv422p", "yuv444p", "yuv420p10le", "yuv422p10le"])
def test_colours_survive_every_pixel_format(tmp_path, pixels):
    (original,) = numbered(1)
    with open_media(write_video(tmp_path / "a.mp4", [original], options={"crf": "4"}, pixels=pixels)) as source:
        assert np.abs(source.picture(0)[40:] - original[40:].astype(int)).mean() < 3


def test_pixels_are_made_square(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)

    with open_media(write_video(tmp_path / "a.mp4", numbered(2), prepare=widen)) as source:
        assert source.picture(0).shape == (144, 264, 3) == (source.facts.height, source.facts.width, 3)


@needs_ffmpeg
@pytest.mark.parametrize("suffix", ["mkv", "flv", "mp4"])
def test_sound_that_outlasts_the_picture_is_not_damage(tmp_path, suffix):
    clip = write_video(tmp_path / "a.mp4", numbered(25))
    ffmpeg("-i", clip, "-f", "lavfi", "-i", "sine=duration=5", "-c:v", "copy", "-c:a", "aac", tmp_path / f"b.{suffix}")
    with open_media(tmp_path / f"b.{suffix}") as source:
        assert (source.facts.frames, source.facts.missing_frames, source.facts.audio_streams) == (25, 0, 1)


@pytest.mark.parametrize("suffix", ["mkv", "avi", "flv"])
def test_a_file_cut_short_is_read_as_far_as_it_goes(tmp_path, suffix):
    whole = write_video(tmp_path / f"a.{suffix}", numbered(200)).read_bytes()
    (tmp_path / "half").write_bytes(whole[: len(whole) // 2])
    with open_media(tmp_path / "half") as source:
        assert 60 < source.facts.frames < 140
        assert source.facts.frames + source.facts.missing_frames == pytest.approx(200, abs=6)
        assert number_of(source.picture(50)) == 50


def test_damage_marks_frames_until_the_next_key_frame(tmp_path):
    path = write_video(tmp_path / "a.mp4", numbered(FRAMES), options={"bf": "0", "sc_threshold": "0"})
    with av.open(str(path)) as container:
        packet = list(container.demux(video=0))[20]
    content = bytearray(path.read_bytes())
    content[packet.pos + packet.size // 3 : packet.pos + packet.size] = b"\xff" * (packet.size - packet.size // 3)
    path.write_bytes(content)
    with open_media(path) as source:
        sound = {frame.index for frame in source.scan(range(FRAMES)) if not frame.damaged}
    assert not sound & set(range(20, 40))
    assert sound >= {*range(15), *range(40, FRAMES)}


def test_a_playlist_cannot_pull_in_another_file(tmp_path):
    write_video(tmp_path / "other.ts", numbered(5))
    playlists = "ffconcat version 1.0\nfile other.ts\n", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n"
    for text in playlists:
        (tmp_path / "list.mp4").write_text(text)
        with pytest.raises(MediaError, match="not a video"):
            open_media(tmp_path / "list.mp4")


def test_every_shared_file_has_its_expected_frames_and_size(data):
    for row in csv.DictReader((data / "media-expected.tsv").read_text().splitlines(), delimiter="\t"):
        path = data / "media" / row["file"]
        if row["frames"] == "0":
            with pytest.raises(MediaError, match="no video stream: the file holds audio only"):
                open_media(path)
            continue
        with open_media(path) as source:
            facts = source.facts
            assert (facts.frames, facts.width, facts.height) == tuple(
                int(row[k]) for k in ("frames", "width", "height")
            )
            assert source.picture(facts.frames - 1).shape == (facts.height, facts.width, 3), path.name
        if facts.frames > 1 and facts.frames * facts.width * facts.height < 1e8 and not facts.hdr:
            assert_seeking_is_exact(path, seeks=5)


@needs_ffmpeg
@pytest.mark.parametrize(
    "name", ["sample_rotate_and_reflect.mp4", "sideways_movie.mov", "sample_android_slow_motion.mp4"]
)
def test_turned_and_mirrored_video_matches_ffmpeg(data, name):
    with open_media(data / "media" / name) as source:
        ours = source.picture(0)
    theirs = ffmpeg("-i", data / "media" / name, "-frames:v", 1, "-f", "rawvideo", "-pix_fmt", "rgb24", "-")
    assert np.abs(np.frombuffer(theirs, np.uint8).reshape(ours.shape) - ours.astype(int)).mean() < 2.5


def test_hdr_is_mapped_to_standard_range(data):
    path = data / "media" / "hlg10-color-test.mp4"
    with open_media(path) as source, av.open(str(path)) as container:
        mapped, unmapped = source.picture(0), next(container.decode(video=0)).to_ndarray(format="rgb24")
        assert source.facts.hdr
    assert np.ptp(mapped, axis=2).mean() > 1.1 * np.ptp(unmapped, axis=2).mean(), "unmapped HDR looks washed out"
    assert np.corrcoef(mapped[::9, ::9].ravel(), unmapped[::9, ::9].ravel())[0, 1] > 0.95
    assert np.ptp(mapped[860, 300]) < 12, "the chart's white patch stays neutral"


@pytest.mark.parametrize(("transfer", "grey", "white"), [("smpte2084", 0.38, 0.58), ("arib-std-b67", 0.38, 0.75)])
def test_hdr_reference_levels_land_where_they_do_in_ordinary_video(tmp_path, transfer, grey, white):
    """The signal levels are those of ITU-R BT.2408. An 18% grey card reads 125 on an ordinary display."""
    picture = np.zeros((64, 96, 3), np.uint8)
    picture[:, 32:64], picture[:, 64:] = round(255 * grey), round(255 * white)
    options = {"x264-params": f"transfer={transfer}:colorprim=bt2020:colormatrix=bt2020nc"}
    with open_media(write_video(tmp_path / "a.h264", [picture] * 2, options=options, pixels="yuv420p10le")) as source:
        assert source.picture(0)[32, [16, 48, 80], 1] == pytest.approx([0, 118, 220], abs=12)


def test_a_tag_in_an_old_encoding_is_kept_as_far_as_it_can_be_read(tmp_path):
    def name_it(stream):
        stream.container.metadata["title"] = "Caf?"

    path = write_video(tmp_path / "old.avi", numbered(3), prepare=name_it)
    path.write_bytes(path.read_bytes().replace(b"Caf?", "Café".encode("latin-1")))
    with open_media(path) as video:
        assert video.facts.tags["title"] == "Caf\N{REPLACEMENT CHARACTER}"


def test_after_reading_ahead_the_steps_past_the_kept_frames_do_not_begin_at_the_key_frame(tmp_path, monkeypatch):
    with open_media(
        write_video(tmp_path / "a.mp4", numbered(FRAMES), options={"g": "35", "sc_threshold": "0"})
    ) as video:
        reader = held.Reader(video)
        for index in (69, 30, 68, 58, 25):
            reader.frame(index)
        reader.read_ahead(25)
        monkeypatch.delattr(type(video), "_enter")
        assert [number_of(reader.picture(index)) for index in range(26, 35)] == [*range(26, 35)]


def test_stepping_slowly_through_a_video_keeps_no_more_frames_than_there_is_room_for(tmp_path):
    with open_media(write_video(tmp_path / "a.mp4", numbered(FRAMES))) as video:
        reader = held.Reader(video, kept_pixels=8 * video.facts.width * video.facts.height)
        for index in range(40):
            assert number_of(reader.picture(index)) == index
            reader.read_ahead(index)
        assert len(reader._recent) == 8
