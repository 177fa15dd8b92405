"""Every tag in a file: EXIF, XMP, IPTC, PNG text and a container's own. This runs in the worker process."""

import re
import warnings
from collections.abc import Iterator, Mapping
from typing import Any
from xml.etree.ElementTree import Element

from av import UnusedOptionWarning
from defusedxml.ElementTree import fromstring
from PIL import ExifTags, Image, IptcImagePlugin, PngImagePlugin

from seamlight.media.container import open_container, packets_of
from seamlight.media.content import Content
from seamlight.media.facts import Tag, legible

_DIRECTORIES = {
    ExifTags.IFD.Exif: ("EXIF", ExifTags.TAGS),
    ExifTags.IFD.GPSInfo: ("GPS", ExifTags.GPSTAGS),
    ExifTags.IFD.Interop: ("EXIF", ExifTags.TAGS),
    ExifTags.IFD.IFD1: ("EXIF thumbnail", ExifTags.TAGS),
}
_WINDOWS_TEXT = range(0x9C9B, 0x9CA0)
_IPTC = {
    0: "RecordVersion", 5: "ObjectName", 15: "Category", 25: "Keywords", 40: "SpecialInstructions",
    55: "DateCreated", 60: "TimeCreated", 62: "DigitalCreationDate", 63: "DigitalCreationTime",
    65: "OriginatingProgram", 70: "ProgramVersion", 80: "By-line", 85: "By-lineTitle", 90: "City",
    92: "Sub-location", 95: "Province-State", 100: "CountryCode", 101: "Country", 103: "TransmissionReference",
    105: "Headline", 110: "Credit", 115: "Source", 116: "CopyrightNotice", 118: "Contact", 120: "Caption",
    122: "Writer-Editor",
}  # fmt: skip
_RDF, _ENVELOPE = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}", "{adobe:ns:meta/}"
_EXTENDED_XMP = b"http://ns.adobe.com/xmp/extension/\0"
_ENCODER_NOTE = re.compile(rb"(?:x264 - core|x265 \(build|Lavc\d|XviD\d)[ -~]*")
_BINARY = re.compile(rb"[\0-\x08\x0e-\x1f]")


def exif_tags(image: Image.Image) -> Iterator[Tag]:
    exif = image.getexif()
    yield from _directory("EXIF", ExifTags.TAGS, exif)
    for pointer, (group, names) in _DIRECTORIES.items():
        if pointer != ExifTags.IFD.Interop or pointer in exif.get_ifd(ExifTags.IFD.Exif):
            yield from _directory(group, names, exif.get_ifd(pointer))


def iptc_tags(image: Any) -> Iterator[Tag]:
    for (record, number), values in (IptcImagePlugin.getiptcinfo(image) or {}).items():
        name = _IPTC[number] if record == 2 and number in _IPTC else f"{record}:{number}"
        yield from (Tag("IPTC", name, _text(value)) for value in (values if isinstance(values, list) else [values]))


def text_tags(image: Image.Image) -> Iterator[Tag]:
    if isinstance(image, PngImagePlugin.PngImageFile):
        yield from (Tag("PNG", name, str(text)) for name, text in image.text.items() if name != "XML:com.adobe.xmp")
    for marker, segment in getattr(image, "applist", ()):
        if marker == "COM":
            yield Tag("JPEG", "Comment", _text(segment))


def xmp_tags(image: Image.Image) -> Iterator[Tag]:
    # What does not fit in one JPEG segment follows in others, each after an identifier, a length and its own offset.
    rest = [
        each[len(_EXTENDED_XMP) + 36 :] for _, each in getattr(image, "applist", ()) if each.startswith(_EXTENDED_XMP)
    ]
    for packet in filter(None, (image.info.get("xmp"), b"".join(piece[4:] for piece in sorted(rest)))):
        yield from _xmp(packet)


def container_tags(content: Content) -> Iterator[Tag]:
    with warnings.catch_warnings(action="ignore", category=UnusedOptionWarning):  # only MOV's demuxer has these
        container = open_container(content, {"export_all": "1", "export_xmp": "1"})
    with container:
        groups = {"Container": dict(container.metadata)}
        groups |= {f"Stream {each.index + 1} ({each.type})": each.metadata for each in container.streams}
        groups |= {f"Chapter {number}": each["metadata"] for number, each in enumerate(container.chapters(), 1)}
        packets = [groups["Container"].pop(name) for name in ("xmp", "XMP_") if name in groups["Container"]]
        for group, tags in groups.items():
            yield from (Tag(group, legible(name), legible(text)) for name, text in tags.items())
        first = next(packets_of(container, *container.streams.video[:1]), None)
        if first and (note := _ENCODER_NOTE.search(bytes(first)[:8192])):
            yield Tag("First frame", "encoder", note[0].decode())
    for packet in dict.fromkeys(packets):
        yield from _xmp(legible(packet).encode())


def _directory(group: str, names: Mapping[int, str], entries: Mapping[int, Any]) -> Iterator[Tag]:
    for number, value in entries.items():
        if number in _DIRECTORIES or number == ExifTags.Base.XMLPacket:
            continue
        if number == ExifTags.Base.UserComment and isinstance(value, bytes):
            value = _user_comment(value)
        elif number in _WINDOWS_TEXT and isinstance(value, bytes):
            value = value.decode("utf-16-le", "replace")
        yield Tag(group, names.get(number, f"0x{number:04X}"), _text(value))


def _user_comment(value: bytes) -> str | bytes:
    """Eight bytes name the character set. Writers disagree on UTF-16's byte order, so the zeros decide."""
    if value.startswith(b"UNICODE\0"):
        return value[8:].decode("utf-16-be" if value[8::2].count(0) > value[9::2].count(0) else "utf-16-le", "replace")
    return value[8:] if value.startswith((b"ASCII\0", b"JIS\0", bytes(8))) else value


def _text(value: object) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(_text, value))
    if not isinstance(value, bytes):
        return str(value).strip("\0 ")
    if _BINARY.search(value.rstrip(b"\0")):
        return value.hex(" ") if len(value) <= 16 else f"({len(value):,} bytes that are not text)"
    return value.rstrip(b"\0").decode(errors="replace").strip()


def _xmp(packet: bytes) -> Iterator[Tag]:
    return _flattened(fromstring(packet[: packet.rfind(b">") + 1].lstrip(b"\0 \r\n")), ())


def _flattened(element: Element, path: tuple[str, ...]) -> Iterator[Tag]:
    """RDF's own wrappers are left out of the names, and a list gives a tag for each entry."""
    if not element.tag.startswith((_RDF, _ENVELOPE)):
        path = (*path, element.tag.rpartition("}")[2])
    for name, value in element.attrib.items():
        if name == f"{_RDF}resource":
            yield Tag("XMP", "/".join(path), value)
        elif not name.startswith((_RDF, "{http://www.w3.org/XML/")):
            yield Tag("XMP", "/".join((*path, name.rpartition("}")[2])), value)
    if text := (element.text or "").strip():
        yield Tag("XMP", "/".join(path), text)
    for child in element:
        yield from _flattened(child, path)
