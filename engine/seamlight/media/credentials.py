"""Content Credentials (C2PA), read without touching the network."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import lru_cache
from pathlib import Path
from typing import Any

lazy import c2pa

from seamlight.core.storage import home
from seamlight.errors import TrustListError
from seamlight.media.content import Content
from seamlight.media.facts import Tag
from seamlight_resources import FOLDER

SIGNERS, TIME_STAMPERS = (FOLDER / "trust" / f"C2PA-{name}.pem" for name in ("TRUST-LIST", "TSA-TRUST-LIST"))

_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----.+?-----END CERTIFICATE-----", re.DOTALL)
# An expired or unknown certificate casts doubt on the signer. It does not show that anything was changed.
_ABOUT_THE_SIGNER = re.compile(r"signingCredential\.|timeStamp\.|cawg\..*untrusted")


class Standing(StrEnum):
    NONE = "none"
    VALID = "valid"
    UNTRUSTED = "untrusted_signer"
    ALTERED = "altered"
    REMOTE = "remote_not_fetched"
    UNREAD = "not_read"


@dataclass(frozen=True)
class Credentials:
    standing: Standing
    signer: str = ""
    problems: tuple[str, ...] = ()  # the C2PA status codes that failed


# By what the file was found to be, since its name may mislead.
_MEDIA_TYPES = {
    "JPEG": "image/jpeg",
    "MPO": "image/jpeg",
    "PNG": "image/png",
    "WEBP": "image/webp",
    "TIFF": "image/tiff",
    "HEIF": "image/heif",
    "AVIF": "image/avif",
    "QuickTime": "video/mp4",
    "AVI": "video/avi",
    "CompuServe": "image/gif",
}


def trust_anchors() -> Path:
    """A PEM file of certificates that the laboratory trusts, beside those on the official list."""
    return home() / "c2pa-trust-anchors.pem"


def read_credentials(content: Content, container: str) -> Credentials:
    return read_manifests(content, container)[0]


def read_manifests(content: Content, container: str) -> tuple[Credentials, list[Tag]]:
    """Also gives what they claim, whether or not they are intact."""
    media_type = _MEDIA_TYPES.get(container.partition(" ")[0])
    if media_type is None:
        return Credentials(Standing.UNREAD), []
    context = _context(*(_certificates([listed, *_own_anchors()]) for listed in (SIGNERS, TIME_STAMPERS)))
    try:
        with content.open("rb") as file, c2pa.Reader(media_type, file, context=context) as reader:
            store = json.loads(reader.json())
    except c2pa.C2paError.ManifestNotFound:
        return Credentials(Standing.NONE), []
    except c2pa.C2paError as error:
        return Credentials(Standing.REMOTE if str(error).startswith("Remote") else Standing.UNREAD), []
    signature = store["manifests"].get(store.get("active_manifest"), {}).get("signature_info", {})
    problems = tuple(sorted({status["code"] for status in store.get("validation_status", ())}))
    standing = {"Trusted": Standing.VALID, "Valid": Standing.UNTRUSTED}.get(store.get("validation_state"))
    manifests = sorted(store["manifests"].items(), key=lambda each: (each[0] != store.get("active_manifest"), each[0]))
    claims = [
        tag
        for position, (_, manifest) in enumerate(manifests)
        for tag in _claims("C2PA ingredient" if position else "C2PA", manifest)
    ]
    return Credentials(standing or _when_invalid(problems), signature.get("issuer") or "", problems), claims


def as_now_understood(stored: Credentials) -> Credentials:
    """Releases up to 0.3.0 recorded an intact file as altered if an identity in it was untrusted."""
    return replace(stored, standing=_when_invalid(stored.problems)) if stored.standing is Standing.ALTERED else stored


def _claims(group: str, manifest: dict[str, Any]) -> Iterator[Tag]:
    for generator in (manifest.get("claim_generator"), *(manifest.get("claim_generator_info") or ())):
        if generator:
            yield Tag(group, "claim_generator", _name(generator))
    if signed := manifest.get("signature_info", {}).get("time"):
        yield Tag(group, "signed", signed)
    for assertion in manifest.get("assertions", ()):
        data = assertion.get("data")
        if assertion["label"].startswith("c2pa.actions") and isinstance(data, dict):
            for action in (each for each in data.get("actions") or () if isinstance(each, dict)):
                yield Tag(group, "action", str(action.get("action")))
                for name in ("digitalSourceType", "softwareAgent", "when", "description"):
                    if action.get(name):
                        yield Tag(group, f"{action.get('action')}/{name}", _name(action[name]))


def _name(program: object) -> str:
    """Version 1 of the standard gives a program as text, and version 2 as a record."""
    return (
        f"{program.get('name', '')} {program.get('version', '')}".strip() if isinstance(program, dict) else str(program)
    )


def _when_invalid(problems: tuple[str, ...]) -> Standing:
    return Standing.UNTRUSTED if problems and all(map(_ABOUT_THE_SIGNER.match, problems)) else Standing.ALTERED


@lru_cache(1)
def _context(signers: str, time_stampers: str) -> c2pa.Context:
    """Parsing the trust lists takes longer than reading most files."""
    lists = {"manifest": signers, "tsa": time_stampers}
    settings = {
        "verify": {"remote_manifest_fetch": False, "ocsp_fetch": False},
        "core": {"allowed_network_hosts": []},
        "trust": {"anchors": [{"trust_kind": kind, "trust_anchors": text} for kind, text in lists.items()]},
    }
    try:
        return c2pa.Context.from_dict(settings)
    except c2pa.C2paError as error:
        raise TrustListError(f"{trust_anchors()} holds a damaged certificate: mend or remove it") from error


def _own_anchors() -> list[Path]:
    return [trust_anchors()] if trust_anchors().exists() else []


def _certificates(paths: Iterable[Path]) -> str:
    """Whatever surrounds them: Windows tools add a byte-order mark, or write UTF-16."""
    found = []
    for path in paths:
        if not (listed := _CERTIFICATE.findall(path.read_bytes().replace(b"\0", b"").decode("ascii", "ignore"))):
            raise TrustListError(f"{path} holds no certificate in PEM form: mend or remove it")
        found += listed
    return "\n".join(found) + "\n"
