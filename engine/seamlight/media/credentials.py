"""Content Credentials (C2PA), read without touching the network."""

import json
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from seamlight.core.storage import home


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
    """A PEM file of the certificates that the laboratory trusts. Without it, no signer is trusted."""
    return home() / "c2pa-trust-anchors.pem"


def read_credentials(path: Path, container: str) -> Credentials:
    import c2pa

    media_type = _MEDIA_TYPES.get(container.partition(" ")[0])
    if media_type is None:
        return Credentials(Standing.UNREAD)
    settings: dict[str, dict[str, object]] = {"verify": {"remote_manifest_fetch": False, "ocsp_fetch": False}}
    settings["core"] = {"allowed_network_hosts": []}
    if trust_anchors().exists():
        settings["trust"] = {"trust_anchors": trust_anchors().read_text("ascii")}
    try:
        with (
            c2pa.Context.from_dict(settings) as context,
            path.open("rb") as file,
            c2pa.Reader(media_type, file, context=context) as reader,
        ):
            store = json.loads(reader.json())
    except c2pa.C2paError.ManifestNotFound:
        return Credentials(Standing.NONE)
    except c2pa.C2paError as error:
        return Credentials(Standing.REMOTE if str(error).startswith("Remote") else Standing.UNREAD)
    signature = store["manifests"].get(store.get("active_manifest"), {}).get("signature_info", {})
    problems = tuple(sorted({status["code"] for status in store.get("validation_status", ())}))
    # An expired or unknown certificate casts doubt on the signer. It does not show that anything was changed.
    if any(not code.startswith(("signingCredential.", "timeStamp.")) for code in problems):
        standing = Standing.ALTERED
    else:
        standing = Standing.VALID if store.get("validation_state") == "Trusted" else Standing.UNTRUSTED
    return Credentials(standing, signature.get("issuer") or "", problems)
