"""Saving a frame or a face as a PNG that says where it came from."""

from importlib.metadata import version
from pathlib import Path

from PIL import Image, PngImagePlugin

from seamlight.cases import audit
from seamlight.cases.case import Case
from seamlight.cases.evidence import check_unchanged
from seamlight.cases.records import Exhibit
from seamlight.core.storage import require_new_file, sha256_of, staged
from seamlight.explain.settings import WaveletSettings
from seamlight.explain.views import face_view
from seamlight.faces.records import Region
from seamlight.media.facts import Part
from seamlight.media.held import picture_at, probe
from seamlight.runtime.worker import Worker


def export_picture(
    case: Case,
    exhibit: Exhibit,
    frame: int,
    face: Region | None,
    destination: Path,
    worker: Worker,
    part: Part | None = None,
) -> None:
    """The decoded pixels, with nothing drawn on them. The provenance goes in the PNG's text and in the audit log."""
    require_new_file(destination)
    case.require_writable()
    check_unchanged(exhibit)
    part = part or Part(exhibit.path)
    facts, times = worker.call(probe, part)
    if face:
        view = worker.call(face_view, part, frame, face, WaveletSettings())
        picture, left, top = view.untouched, view.left, view.top
    else:
        picture, left, top = worker.call(picture_at, part, frame), 0, 0
    provenance = {
        "Source": exhibit.path.name.encode(errors="replace").decode(),
        "Source SHA-256": exhibit.sha256,
        **({"Part": f"{facts.part}, {facts.part_name}"} if facts.parts > 1 else {}),
        "Frame": str(frame),
        "Time": f"{times[frame]:.6f}",
        "Box": f"{left}, {top}, {picture.shape[1]}, {picture.shape[0]}",
        "Software": f"Seamlight {version('seamlight')}",
        "Creation Time": audit.now(),
    }
    text = PngImagePlugin.PngInfo()
    for key, value in provenance.items():
        text.add_text(key, value)
    with staged(destination) as draft:
        Image.fromarray(picture).save(draft, "PNG", pnginfo=text)
        case.log("exported a picture", provenance | {"path": str(destination), "sha256": sha256_of(draft)})
