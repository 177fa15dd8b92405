"""What a file states of itself, and the findings that follow."""

import hashlib
import json
import shutil

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, PngImagePlugin

from seamlight.analysis.findings.stated import findings_in
from seamlight.media.coding import coding_of, frame_types
from seamlight.media.facts import Part
from seamlight.media.held import release
from seamlight.media.story import story_of
from seamlight.media.trailing import trailing_data
from tests import footage

PICTURE = next(footage.numbered(1))
WEIGHTY = {"credentials_altered", "declared_generated", "generator_named"}
SOURCE_TYPE = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:e="http://iptc.org/std/Iptc4xmpExt/2008-02-29/"
 e:DigitalSourceType="http://cv.iptc.org/newscodes/digitalsourcetype/{}"/></rdf:RDF></x:xmpmeta>"""


@pytest.fixture(autouse=True)
def _released():
    yield
    release()


def kinds(path):
    return {finding.kind for finding in findings_in(story_of(path))}


def with_exif(path, **tags):
    exif = Image.Exif()
    exif.update({ExifTags.Base[name]: value for name, value in tags.items()})
    return footage.write_still(path, PICTURE, exif=exif)


def with_text(path, **texts):
    chunks = PngImagePlugin.PngInfo()
    for name, text in texts.items():
        chunks.add_text(name, text)
    return footage.write_still(path, PICTURE, pnginfo=chunks)


def with_tags(path, **tags):
    return footage.write_video(path, footage.numbered(3), prepare=lambda stream: stream.container.metadata.update(tags))


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({"Software": "FaceFusion 3.1"}, {"generator_named"}),
        ({"ImageDescription": "Made with Roop"}, {"generator_named"}),
        ({"Software": "Adobe Photoshop 25.0"}, {"editor_named"}),
        ({"ImageDescription": "A rope bridge by the runway, near the reactor"}, set()),
        ({"Artist": "Sora Midjourney", "Make": "Canon", "Software": "Firmware 1.0"}, set()),
    ],
)
def test_a_name_counts_only_where_it_names_a_program(tmp_path, tags, expected):
    assert kinds(with_exif(tmp_path / "a.jpg", **tags)) == expected


@pytest.mark.parametrize("suffix", ["jpg", "webp", "heic"])
def test_a_digital_source_type_declares_generation_only_if_it_says_so(tmp_path, suffix):
    story_of(with_exif(tmp_path / "first.jpg"))  # registers the HEIC plug-in
    for name, expected in {"trainedAlgorithmicMedia": {"declared_generated"}, "digitalCapture": set()}.items():
        path = footage.write_still(tmp_path / f"{name}.{suffix}", PICTURE, xmp=SOURCE_TYPE.format(name).encode())
        assert kinds(path) == expected


def test_prompt_blocks_and_the_aigc_label_are_declarations(tmp_path):
    label = json.dumps({"Label": "1", "ContentProducer": "0011", "ProduceID": "7"})
    for path in (
        with_text(tmp_path / "a.png", parameters="a portrait\nSteps: 20, Sampler: Euler a, Seed: 1"),
        with_text(tmp_path / "b.png", prompt='{"3": {"class_type": "KSampler"}}'),
        with_tags(tmp_path / "c.mkv", AIGC=label),
    ):
        assert "declared_generated" in kinds(path)
    assert kinds(with_text(tmp_path / "d.png", Comment="Steps: 20, then turn left")) == set()


def test_a_videos_tags_name_its_tool_and_its_encoder(tmp_path):
    generator, editor = findings_in(story_of(with_tags(tmp_path / "a.mp4", comment="Made with FaceFusion")))
    assert (generator.kind, "“Made with FaceFusion”" in generator.text) == ("generator_named", True)
    assert (editor.kind, "FFmpeg" in editor.text, "x264" in editor.text) == ("editor_named", True, True)


def test_damaged_xmp_is_reported_and_hides_no_other_tag(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Make] = "Canon"
    story = story_of(footage.write_still(tmp_path / "a.jpg", PICTURE, exif=exif, xmp=b"<a><b></a>"))
    assert ([tag.value for tag in story.tags], "XMP" in story.unread[0]) == (["Canon"], True)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "bmp", "mp4", "mkv", "avi"])
def test_data_after_the_end_is_found_at_its_offset_and_padding_is_not(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    moving = suffix in ("mp4", "mkv", "avi")
    whole = (
        footage.write_video(path, footage.numbered(3)) if moving else footage.write_still(path, PICTURE)
    ).read_bytes()
    assert trailing_data(memoryview(whole)) is trailing_data(memoryview(whole + bytes(99))) is None
    hidden = footage.write_zip(tmp_path / "a.zip", {"a": b"hello"}).read_bytes()
    found = trailing_data(memoryview(whole + hidden))
    assert (found.offset, found.size) == (len(whole), len(hidden))


@given(
    st.sampled_from([b"\xff\xd8\xff", b"\x89PNG", b"RIFF", b"\x1a\x45\xdf\xa3", b"BM", b"\0\0\0\x08ftyp"]), st.binary()
)
def test_trailing_data_always_lies_inside_the_file(head, rest):
    found = trailing_data(memoryview(head + rest))
    assert found is None or 0 <= found.offset < found.offset + found.size <= len(head + rest)


def test_frame_sizes_and_types_are_the_decoders_own(tmp_path):
    part = Part(footage.write_video(tmp_path / "a.mp4", footage.numbered(30), options={"b_strategy": "0"}))
    with av.open(str(part.path)) as container:
        sizes = [size for _, size in sorted((each.pts, each.size) for each in container.demux(video=0) if each.size)]
    coding, (types,) = coding_of(part), frame_types(part)
    assert (coding.sizes.tolist(), set(types.values())) == (sizes, set("IPB"))
    assert np.flatnonzero(coding.types == "I").tolist() == [frame for frame in types if types[frame] == "I"]


def test_no_ordinary_camera_file_raises_a_weighty_finding(data):
    files = [*(data / "media").iterdir(), *(data / "videos" / "genuine").iterdir()]
    assert [path.name for path in files if "audio_only" not in path.name and kinds(path) & WEIGHTY] == []
    assert len(story_of(data / "media" / "IMG_5195.HEIC").tags) >= 44


def test_only_altered_credentials_raise_their_finding(data):
    altered = {path.name for path in (data / "c2pa").glob("*.jpg") if "credentials_altered" in kinds(path)}
    assert altered == {f"adobe-20220124-E-{how}-CA.jpg" for how in ("dat", "sig", "uri")}


def test_the_metadata_command_gives_digests_and_inert_tags(run, tmp_path):
    path = with_exif(tmp_path / "a.jpg", Software="FaceFusion \x1b[2J")
    shutil.copy(__file__, tmp_path / "b.mp4")
    status, out, _ = run("metadata", tmp_path, "--json")
    line, broken = map(json.loads, out.splitlines())
    assert [line[name] for name in ("md5", "sha1")] == [
        hashlib.new(n, path.read_bytes()).hexdigest() for n in ("md5", "sha1")
    ]
    assert (status, line["findings"][0]["kind"], "error" in broken) == (1, "generator_named", True)
    assert r"FaceFusion \x1b[2J" in run("metadata", path)[1]
