import os
import ssl

import numpy as np
import pytest
from PIL import Image

from seamlight.errors import MediaError, TrustListError
from seamlight.media import credentials
from seamlight.media.credentials import Credentials, Standing, read_credentials, trust_anchors
from seamlight.media.files import find_media, open_media
from tests.footage import number_of, numbered, write_still

PICTURE = list(numbered(38))[37]
# What a camera stores, for each EXIF orientation, when the upright picture is `p`.
STORED = {
    2: lambda p: p[:, ::-1],
    3: lambda p: p[::-1, ::-1],
    5: lambda p: p.transpose(1, 0, 2),
    6: np.rot90,
    8: lambda p: np.rot90(p, -1),
}


def picture_in(path):
    with open_media(path) as source:
        return source.picture(0)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tiff", "heic"])
@pytest.mark.parametrize("orientation", STORED)
def test_stills_come_out_upright(tmp_path, suffix, orientation):
    import seamlight.media.still  # noqa: F401  (teaches Pillow to write HEIC)

    exif = Image.Exif()
    exif[0x0112] = orientation
    path = write_still(tmp_path / f"a.{suffix}", STORED[orientation](PICTURE).copy(), exif=exif.tobytes())
    assert picture_in(path).shape == PICTURE.shape
    assert number_of(picture_in(path)) == 37


def test_sixteen_bit_grey_keeps_its_tones(tmp_path):
    path = write_still(tmp_path / "deep.png", np.array([[0, 0x8000, 0xFFFF]], np.uint16))
    assert picture_in(path)[0, :, 0].tolist() == [0, 128, 255]


def test_an_animated_webp_is_a_video(tmp_path):
    first, *rest = map(Image.fromarray, numbered(5))
    first.save(tmp_path / "a.webp", save_all=True, append_images=rest, duration=200)
    with open_media(tmp_path / "a.webp") as source:
        assert (source.facts.duration, number_of(source.picture(3))) == (pytest.approx(1), 3)


def test_content_decides_not_the_name(tmp_path):
    write_still(tmp_path / "a.png", PICTURE).rename(tmp_path / "ré: sumé.MP4")
    assert np.array_equal(picture_in(tmp_path / "ré: sumé.MP4"), PICTURE)


def test_bad_files_get_their_cause(tmp_path):
    whole = write_still(tmp_path / "a.jpg", PICTURE).read_bytes()
    Image.new("1", (16000, 16000)).save(tmp_path / "huge.png")
    os.mkfifo(tmp_path / "pipe.mp4")
    for name, content in {"empty.mp4": b"", "cut.jpg": whole[:-900], "text.mp4": b"hello" * 99}.items():
        (tmp_path / name).write_bytes(content)
    causes = {"empty.mp4": "empty", "cut.jpg": "damaged", "text.mp4": "not a video", "gone.mp4": "No such file"}
    for name, cause in (causes | {"huge.png": "past the limit", "pipe.mp4": "not an ordinary file"}).items():
        with pytest.raises(MediaError, match=cause):
            open_media(tmp_path / name)


def test_folders_are_walked_once_despite_link_loops(tmp_path):
    (tmp_path / "deep").mkdir()
    for name in ("b.MOV", "deep/a.jpeg", "notes.txt", "._b.MOV"):
        (tmp_path / name).touch()
    (tmp_path / "deep" / "loop").symlink_to(tmp_path)
    assert find_media([tmp_path, tmp_path / "b.MOV"]) == [tmp_path / "b.MOV", tmp_path / "deep" / "a.jpeg"]


def standing_of(path):
    with open_media(path) as source:
        return read_credentials(path, source.facts.container).standing


@pytest.mark.parametrize(
    ("name", "standing"),
    [
        ("adobe-20220124-A.jpg", Standing.NONE),
        ("adobe-20220124-C.jpg", Standing.UNTRUSTED),
        ("video1.mp4", Standing.UNTRUSTED),
        ("adobe-20220124-E-dat-CA.jpg", Standing.ALTERED),
        ("adobe-20220124-E-sig-CA.jpg", Standing.ALTERED),
        ("adobe-20220124-E-uri-CA.jpg", Standing.ALTERED),
        ("C_with_CAWG_data.jpg", Standing.UNTRUSTED),
        ("cloud.jpg", Standing.REMOTE),
    ],
)
def test_content_credentials(data, name, standing):
    assert standing_of(data / "c2pa" / name) is standing


def chain_in(signed):
    content = signed.read_bytes()
    starts = [at for at in range(len(content) - 6) if content[at : at + 2] == content[at + 4 : at + 6] == b"\x30\x82"]
    chain = [
        content[at : at + 4 + int.from_bytes(content[at + 2 : at + 4])] for at in starts if content[at + 8] == 0xA0
    ]
    return "".join(map(ssl.DER_cert_to_PEM_cert, chain))


@pytest.mark.parametrize("encoding", ["ascii", "utf-8-sig", "utf-16"])
def test_credentials_are_valid_once_their_issuer_is_trusted(data, encoding):
    signed = data / "c2pa" / "adobe-20220124-C.jpg"
    trust_anchors().write_text(chain_in(signed), encoding, newline="\r\n")
    assert standing_of(signed) is Standing.VALID
    assert standing_of(data / "c2pa" / "adobe-20220124-E-dat-CA.jpg") is Standing.ALTERED


def test_a_signer_on_the_shipped_list_is_trusted(data, tmp_path, monkeypatch):
    """No test file is signed under the official list, so the test certificates join it."""
    official, signed = credentials.SIGNERS.read_text(), data / "c2pa" / "adobe-20220124-C.jpg"
    assert "Google C2PA" in official
    monkeypatch.setattr(credentials, "SIGNERS", tmp_path / "list.pem")
    credentials.SIGNERS.write_text(official + chain_in(signed))
    assert standing_of(signed) is Standing.VALID


def test_a_trust_list_without_certificates_is_named(tmp_path):
    trust_anchors().write_text("to do")
    with pytest.raises(TrustListError, match=r"anchors\.pem holds no certificate"):
        standing_of(write_still(tmp_path / "a.jpg", PICTURE))


def test_an_intact_file_that_an_earlier_release_called_altered_is_not_reported_so():
    signer, pixels = ("cawg.x509.credential.untrusted", "signingCredential.untrusted"), ("assertion.dataHash.mismatch",)
    stored = [Credentials(Standing.ALTERED, "", problems) for problems in (signer, signer + pixels)]
    assert [credentials.as_now_understood(each).standing for each in stored] == [Standing.UNTRUSTED, Standing.ALTERED]
