"""Telling what a file is from its first bytes. No decoder is involved, so it is quick and safe in any process."""

import re
import zlib
from contextlib import suppress
from enum import Enum, auto
from pathlib import PurePath
from typing import NamedTuple

HEAD_BYTES = 8192


class Family(Enum):
    MEDIA = auto()
    ZIP = auto()
    UNSUPPORTED = auto()  # it holds or may hold pictures, so passing over it is an error
    OTHER = auto()


class Kind(NamedTuple):
    family: Family
    name: str
    start: int = 0  # where the media begins, if something else comes first


_VIDEO = "mp4 m4v mov qt mkv webm avi ts mts m2ts mpg mpeg ps vob m2v flv f4v 3gp 3g2 wmv asf mxf dv gif ogv"
_RECORDER = "264 h264 avc 265 h265 hevc dav mjpeg mjpg mod tod ifv mxg wtv rm rmvb"
_STILL = "jpg jpeg jpe jfif mpo png webp tif tiff bmp heic heif hif avif jp2 psd"
EXTENSIONS = frozenset(f".{name}" for name in f"{_VIDEO} {_RECORDER} {_STILL}".split())
_ALSO_TEXT = {".ts", ".mts", ".ps", ".mod"}  # TypeScript, PostScript, Go

_AT_THE_START = {
    Kind(Family.OTHER, "audio"): rb"....ftypM4[ABP] |OggS.{24}(?:OpusHead|\x01vorbis|\x7fFLAC|Speex)(?!.*\x80theora)"
    rb"|ID3[\x02-\x04]|fLaC|RIFF....WAVE|FORM....AIF|#!AMR|.?#!SILK|caff|MThd|\xff[\xf1\xf3\xf9\xfb]",
    Kind(Family.MEDIA, "still"): rb"\xff\xd8\xff|\x89PNG|RIFF....WEBP|II[*+]\0|MM\0[*+]|8BPS|\0\0\0\x0cjP  "
    rb"|\xff\x4f\xff\x51|BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0|P[56]\s+(?:#[^\n]*\n\s*)*\d+\s+\d+\s",
    Kind(Family.MEDIA, "video"): rb"....(?:ftyp|styp)|[\0-\x08]...(?:moov|moof|mdat|wide|free|skip|pnot|sidx)"
    rb"|\x1a\x45\xdf\xa3|\x1f\x43\xb6\x75|RIFF....(?:AVI|AMV |CDXA)|FLV\x01|GIF8[79]a|OggS|DKIF|YUV4MPEG2"
    rb"|\x30\x26\xb2\x75\x8e\x66\xcf\x11|\x06\x0e\x2b\x34\x02\x05|\x1f\x07\0[\x3f\xbf]|\.RMF|nut/multimedia"
    rb"|\0\0\0\0\x01\xbc|LEITCH|NSV[fs]|\0\nSMJPEG|BBCD|\0\0\x02\x80[\x01-\x03]|\x12\0\x0a|\0\0\x80[\x02\x03]"
    rb"|\0\0\x01[\xb0\xb3\xba]|\0\0\0?\x01(?:\x09.\0\0|\x06\x05|\x46\x01|[\x27\x47\x67][\x42\x4d\x58\x64\x6e\x7a\xf4])"
    rb"|\0\0\0\x01(?:[\x21\x25\x41\x45\x61\x65][\x80-\xff]|[\x02\x26\x40]\x01[\x0c\x80-\xff])",
    Kind(
        Family.MEDIA, "recording"
    ): rb"DHAV|DAHUA|IMKH|HXV[ST]|\x11\xd2\xd3\xab\xba\xa9\xcf\x11|\x01\x01\x03\xb8\x80\x60"
    rb"|\0\0\x01\xa5|luo .{8184} oul|MJPG|SDR\x02|LVFF|\xb7\xd8\0\x20\x37\x49|\xf5\x46\x7a\xbd|NuppelVideo|MythTVVideo"
    rb"|\0\0\0[\0-\x02]\0...\0\0\x01[\xb0\xb3\xb6]|\s*--[^\n]*\n(?:[^\n]+\n)*?(?i:content-type: ?image/jpeg)",
    Kind(Family.ZIP, "ZIP archive"): rb"PK(?:\x03\x04|\x05\x06|\x07\x08|00PK)",
    Kind(Family.UNSUPPORTED, "7z archive"): rb"7z\xbc\xaf\x27\x1c",
    Kind(Family.UNSUPPORTED, "RAR archive"): rb"Rar!\x1a\x07",
    Kind(Family.UNSUPPORTED, "tar archive"): rb".{257}ustar[\0 ]",
    Kind(Family.UNSUPPORTED, "gzip archive"): rb"\x1f\x8b\x08",
    Kind(Family.UNSUPPORTED, "bzip2 archive"): rb"BZh[1-9]1AY&SY",
    Kind(Family.UNSUPPORTED, "xz archive"): rb"\xfd7zXZ\0",
    Kind(Family.UNSUPPORTED, "Zstandard archive"): rb"\x28\xb5\x2f\xfd",
    Kind(Family.UNSUPPORTED, "cabinet archive"): rb"MSCF\0\0\0\0",
    Kind(Family.UNSUPPORTED, "backup archive"): rb"ANDROID BACKUP\n",
    Kind(Family.UNSUPPORTED, "disk image"): rb"[EL]VF[\x092]\r\n|ADSEGMENTEDFILE|KDMV|vhdxfile|conectix|QFI\xfb",
    Kind(Family.UNSUPPORTED, "JPEG XL picture"): rb"\0\0\0\x0cJXL ",
    Kind(Family.UNSUPPORTED, "JPEG XR picture"): rb"II\xbc\x01",
    Kind(Family.UNSUPPORTED, "OpenEXR picture"): rb"\x76\x2f\x31\x01",
    Kind(Family.UNSUPPORTED, "DICOM picture"): rb".{128}DICM",
    Kind(
        Family.UNSUPPORTED, "camera raw file"
    ): rb"FUJIFILMCCD|IIR[OS]\x08\0|IIU\0|FOVb|II.{4}HEAPCCDR|MLVI|.{4}RED[12]",
    Kind(Family.OTHER, "PDF document"): rb"%PDF-",
    Kind(Family.OTHER, "office document"): rb"\xd0\xcf\x11\xe0|\{\\rtf",
    Kind(Family.OTHER, "database"): rb"SQLite format 3\0",
    Kind(Family.OTHER, "program"): rb"\x7fELF|MZ.{58}..\0\0|[\xce\xcf]\xfa\xed\xfe|\xca\xfe\xba\xbe|dex\n",
    Kind(Family.OTHER, "macOS resource fork"): rb"\0\x05\x16\x07",
}
_KINDS = list(_AT_THE_START)
_SIGNATURES = re.compile(b"|".join(b"(%s)" % each for each in _AT_THE_START.values()), re.DOTALL)
# These have no signature in the first bytes, or one so short that other files share it.
_BY_NAME = dict.fromkeys((".iso", ".dmg"), "disk image") | {".jxl": "JPEG XL picture", ".tar": "tar archive"}
_BY_NAME |= {".zip": "ZIP archive", ".swf": "Flash film"} | {
    f".{n.lower()}": f"{n} picture" for n in ("TGA", "PCX", "DDS")
}

# A recorder's own header, or a cut in mid-stream, may precede these. FFmpeg finds its way past it.
_STREAMS = [
    re.compile(each, re.DOTALL)
    for each in (
        rb"\0\0\x01\xba(?:[\x21-\x2f].{7}|[\x44-\x7f].{8}[\xf8-\xff].{0,7})\0\0\x01[\xbb-\xef]",
        rb"\0\0\x01[\x27\x47\x67][\x42\x4d\x58\x64\x6e\x7a\xf4].{4,200}?\0\0\x01[\x28\x48\x68]",
        rb"\0\0\x01\x40\x01\x0c.\xff\xff",
        rb"DHAV[\xf0\xf1\xfc\xfd]",
    )
]
_TRANSPORT_STREAM = re.compile(
    b"|".join(rb"(?:G..[\x10-\xff].{%d}){7}" % (size - 4) for size in (188, 192, 204)), re.DOTALL
)
# As in a browser's cache, where the address comes before the picture. Each pattern, and how far into the file it lies.
_WRAPPED = [
    (re.compile(pattern, re.DOTALL), offset)
    for pattern, offset in (
        (rb"\xff\xd8\xff(?:\xe0\0\x10JFIF|\xe1..Exif|\xdb\0[\x43\x84][\0\x01]|\xfe\0.Lavc)", 0),
        (rb"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", 0),
        (rb"RIFF....WEBPVP8", 0),
        (rb"ftyp(?<=\0\0\0.ftyp)", 4),
    )
]
_NOT_TEXT = re.compile(rb"[\0-\x08\x0e-\x1a]")


def kind_of(head: bytes, name: str) -> Kind:
    """The name counts only where the content says nothing: a damaged `a.mp4` must be an error, not another file."""
    kind, suffix = _by_content(head), PurePath(name).suffix.lower()
    if kind.family is not Family.OTHER or name.startswith("._"):
        return kind
    if suffix in EXTENSIONS and not (kind.name == "text" and suffix in _ALSO_TEXT):
        return Kind(Family.MEDIA, kind.name)
    if suffix in _BY_NAME:
        return Kind(Family.ZIP if suffix == ".zip" else Family.UNSUPPORTED, _BY_NAME[suffix])
    return kind


def _by_content(head: bytes, unpack: bool = True) -> Kind:
    if not head:
        return Kind(Family.OTHER, "empty")
    if match := _SIGNATURES.match(head):
        kind = _KINDS[(match.lastindex or 1) - 1]
        return _gzipped(head, kind) if kind.name == "gzip archive" and unpack else kind
    if head.startswith((b"\xff\xfe", b"\xfe\xff")) or not _NOT_TEXT.search(head):
        return Kind(Family.OTHER, "text")
    if _is_transport_stream(head) or any(pattern.search(head) for pattern in _STREAMS):
        return Kind(Family.MEDIA, "recording")
    starts = [found.start() - offset for pattern, offset in _WRAPPED if (found := pattern.search(head))]
    return Kind(Family.MEDIA, "wrapped", min(starts)) if starts else Kind(Family.OTHER, "unknown")


def _is_transport_stream(head: bytes) -> bool:
    """Its packets each begin with G. So would those of a file that is full of that byte."""
    found = _TRANSPORT_STREAM.search(head, 0, 2048)
    return found is not None and found[0].count(b"G") < 100


def _gzipped(head: bytes, archive: Kind) -> Kind:
    """Caches and logs are full of compressed text, which hides no picture."""
    with suppress(zlib.error):
        if _by_content(zlib.decompressobj(31).decompress(head, HEAD_BYTES), unpack=False).name == "text":
            return Kind(Family.OTHER, "text")
    return archive
