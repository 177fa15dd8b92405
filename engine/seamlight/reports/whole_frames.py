"""Whole frames for the report, which show who each numbered face is and what the examiner bookmarked."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from PIL import Image

from seamlight.analysis.positions import position_at
from seamlight.cases.records import Annotation
from seamlight.cases.review import Review, ReviewedFace
from seamlight.errors import MediaError
from seamlight.media.facts import MediaFacts, Part
from seamlight.media.held import picture_at
from seamlight.reports import story_wording, wording
from seamlight.runtime.worker import Worker

_MOST_FOR_FACES, _MOST_BOOKMARKS = 6, 12
_PIXELS, _SMALL_PIXELS = 900, 400
_LONGEST_CAPTION = 120


def whole_frames(
    review: Review, notes: Sequence[Annotation], folder: Path, stem: str, worker: Worker, small: bool = False
) -> dict[str, Any]:
    """For one part. The template draws the boxes and names, so the pictures are saved with nothing on them."""
    facts, faces = review.analysis.facts, review.faces
    marks = [note for note in notes if note.frame is not None and note.is_in(facts.part)]
    times = {0: 0.0} | {sample.frame: sample.time for face in faces for sample in face.track.samples}
    captions = {
        frame: wording.frame_at(frame, times[frame]) if facts.frames > 1 else "The whole picture"
        for frame in _showing_everyone(faces)[: 1 if small else _MOST_FOR_FACES] or [0]
    }
    for note in marks[:_MOST_BOOKMARKS]:
        assert note.frame is not None
        times[note.frame] = note.time or 0
        earlier = captions.get(note.frame) or wording.frame_at(note.frame, note.time or 0)
        text = story_wording.shortened(note.text, _LONGEST_CAPTION)
        drawn = ", with the examiner's drawing" if note.drawings else ""
        captions[note.frame] = f"{earlier}. Bookmark{drawn}" + (f": {text}" if text else "")
    frames, remarks = [], []
    for frame, caption in sorted(captions.items()):
        name = f"{stem}-whole-{frame}.jpg"
        try:
            worker.call(_write, folder / name, review.analysis.source, frame, _SMALL_PIXELS if small else _PIXELS)
        except MediaError as error:
            remarks.append(f"Frame {frame} cannot be shown: {error}.")
            continue
        strokes = (*each.lines for note in marks if note.frame == frame for each in note.drawings)
        drawn_on: dict[str, Any] = {"boxes": list(_boxes(faces, frame, times[frame], facts))}
        drawn_on["strokes"] = [_shares(stroke, facts) for stroke in strokes]
        frames.append({"image": name, "caption": caption, **drawn_on})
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


def _boxes(faces: Sequence[ReviewedFace], frame: int, time: float, facts: MediaFacts) -> Iterator[dict[str, Any]]:
    for face in faces:
        if position := position_at(face.track, frame, time):
            yield {"name": face.name, "kind": face.track.verdict.outcome, "box": _shares(position.box, facts)}


def _shares(values: Sequence[float], facts: MediaFacts) -> list[float]:
    """Of the picture's width and height, by turns."""
    return [value / side for value, side in zip(values, (facts.width, facts.height) * 2, strict=True)]


def _write(path: Path, part: Part, frame: int, pixels: int) -> None:
    picture = Image.fromarray(picture_at(part, frame))
    picture.thumbnail((pixels, pixels))
    picture.save(path, quality=88)
