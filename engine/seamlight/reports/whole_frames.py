"""Whole frames for the report, which show who each numbered face is and what the examiner bookmarked."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from PIL import Image

from seamlight.cases.records import Annotation
from seamlight.cases.review import Review, ReviewedFace
from seamlight.errors import MediaError
from seamlight.media.facts import MediaFacts, Part
from seamlight.media.held import picture_at
from seamlight.reports import wording
from seamlight.runtime.worker import Worker

_MOST_FOR_FACES, _MOST_BOOKMARKS = 6, 12
_PIXELS = 900


def whole_frames(
    review: Review, notes: Sequence[Annotation], folder: Path, stem: str, worker: Worker
) -> dict[str, Any]:
    """For one part. The template draws the boxes and names, so the pictures are saved with nothing on them."""
    facts, faces = review.analysis.facts, review.faces
    marks = [note for note in notes if note.frame is not None and note.is_in(facts.part)]
    captions = {frame: _place(faces, frame, facts) for frame in _showing_everyone(faces)[:_MOST_FOR_FACES] or [0]}
    for note in marks[:_MOST_BOOKMARKS]:
        assert note.frame is not None
        earlier = captions.get(note.frame, f"Frame {note.frame} at {wording.timecode(note.time or 0)}")
        captions[note.frame] = f"{earlier}. Bookmark" + (f": {note.text[:120]}" if note.text else "")
    frames, remarks = [], []
    for frame, caption in sorted(captions.items()):
        name = f"{stem}-whole-{frame}.jpg"
        try:
            worker.call(_write, folder / name, review.analysis.source, frame)
        except MediaError as error:
            remarks.append(f"Frame {frame} cannot be shown: {error}.")
            continue
        frames.append({"image": name, "caption": caption, "boxes": list(_boxes(faces, frame, facts))})
    if unseen := sum(all(sample.frame not in captions for sample in face.track.samples) for face in faces):
        remarks.append(f"These frames leave out {wording.count(unseen, 'face')}.")
    if len(marks) > _MOST_BOOKMARKS:
        remarks.append(f"The first {_MOST_BOOKMARKS} of {len(marks)} bookmarks are shown.")
    return {"frames": frames, "aspect": facts.width / facts.height, "remarks": remarks}


def _showing_everyone(faces: Sequence[ReviewedFace]) -> list[int]:
    """Few frames that between them show every face, beginning with the highest-scoring."""
    frames: list[int] = []
    for face in sorted(faces, key=lambda face: -(face.track.verdict.score or 0)):
        if {sample.frame for sample in face.track.samples}.isdisjoint(frames):
            frames.append(face.track.key_sample.frame)
    return frames


def _place(faces: Sequence[ReviewedFace], frame: int, facts: MediaFacts) -> str:
    time = next((sample.time for face in faces for sample in face.track.samples if sample.frame == frame), 0.0)
    return f"Frame {frame} at {wording.timecode(time)}" if facts.frames > 1 else "The whole picture"


def _boxes(faces: Sequence[ReviewedFace], frame: int, facts: MediaFacts) -> Iterator[dict[str, Any]]:
    """As shares of the picture's width and height."""
    for face in faces:
        for sample in (each for each in face.track.samples if each.frame == frame):
            shares = [value / side for value, side in zip(sample.box, (facts.width, facts.height) * 2, strict=True)]
            yield {"name": face.name, "kind": face.track.verdict.outcome, "box": shares}


def _write(path: Path, part: Part, frame: int) -> None:
    picture = Image.fromarray(picture_at(part, frame))
    picture.thumbnail((_PIXELS, _PIXELS))
    picture.save(path, quality=88)
