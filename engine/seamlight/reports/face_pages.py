"""What the report says and shows of one face."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from seamlight.analysis.results import Analysis, Stretch, Track, Verdict
from seamlight.cases.review import ReviewedFace
from seamlight.errors import MediaError
from seamlight.explain.settings import AVERAGED_FRAMES
from seamlight.models.file import Model
from seamlight.reports import figures, wording
from seamlight.reports.dossier import Dossier
from seamlight.reports.heat_maps import HeatMaps
from seamlight.runtime.worker import Worker


def verdict_page(verdict: Verdict) -> Mapping[str, Any]:
    texts = {"text": wording.outcome(verdict), "brief": wording.brief(verdict), "score": wording.number(verdict.score)}
    return {"kind": verdict.outcome, "value": verdict.score, **texts}


def face_page(
    dossier: Dossier,
    face: ReviewedFace,
    analysis: Analysis,
    parent: Analysis | None,
    model: Model,
    folder: Path,
    worker: Worker,
    heat: HeatMaps,
) -> dict[str, Any]:
    """Also writes its figures under `folder`."""
    track, moving = face.track, analysis.facts.frames > 1
    stem, lines = f"{figures.FOLDER}/{face_stem(dossier, face, analysis)}", _lines(face, analysis, parent)
    timeline = f"{stem}-timeline.png" if moving and track.scored else None
    if timeline:
        marks = [note.time for note in dossier.annotations if note.time is not None and note.is_in(analysis.facts.part)]
        duration, limits = analysis.facts.duration, analysis.settings.thresholds
        worker.call(figures.write_timeline, folder / timeline, track, duration, limits, marks)
    frames = []
    for sample in figures.key_samples(track):
        name, explained = f"{stem}-frame-{sample.frame}", model if sample.score is not None else None
        around = track.scored_around(sample.frame, AVERAGED_FRAMES)
        try:
            pictures, view, given = worker.call(
                figures.write_key_frame, folder, name, analysis.source, sample, explained, around
            )
            if given:
                figures.save(heat.over_face(view, given, model), folder / f"{name}-grad-cam.png")
                pictures.insert(1, "grad-cam")
        except MediaError as error:
            lines.append(f"Frame {sample.frame} cannot be shown: {error}.")
            continue
        place = wording.frame_at(sample.frame, sample.time) if moving else "The picture"
        frames.append({"caption": f"{place}: {wording.sample(sample)}", "stem": name, "pictures": pictures})
    return {
        "name": face.name,
        "verdict": verdict_page(track.verdict),
        "scored": bool(track.scored),
        "lines": lines,
        "timeline": timeline,
        "stretches": [_stretch_row(track, each) for each in (track.stretches if moving else ())],
        "frames": frames,
    }


def face_stem(dossier: Dossier, face: ReviewedFace, analysis: Analysis) -> str:
    part = f"-part-{analysis.facts.part}" if analysis.facts.parts > 1 else ""
    return f"exhibit-{dossier.exhibit.id}{part}-face-{face.track.id}"


def _lines(face: ReviewedFace, analysis: Analysis, parent: Analysis | None) -> list[str]:
    track, lines = face.track, []
    if face.joined:
        tracks = (f"Face {each.id} ({_seen(each)}, {wording.score(each.verdict.score)})" for each in face.joined)
        lines.append(f"The examiner joined as one person {', '.join(tracks)}. The outcome is the highest of theirs.")
    elif analysis.facts.frames > 1:
        lines.append(f"Seen from {_seen(track)}.")
    lines.append(f"{wording.quality(track)}.")
    if track.texture is not None:
        lines.append(f"{wording.texture(track.texture)}. {wording.TEXTURE_CAVEAT}")
    if kinds := wording.kinds_in_full(track.verdict, analysis.settings.thresholds):
        lines.append(kinds)
    if face.excluded_because:
        lines.append(f"Excluded by the examiner: {face.excluded_because}")
    twins = [twin.verdict for each in face.joined or [track] if parent and (twin := parent.same_face(each))]
    if highest := max(twins, key=lambda verdict: verdict.score or 0, default=None):
        lines.append(f"Parent model: {wording.brief(highest).lower()}, {wording.score(highest.score)}.")
    return lines


def _seen(track: Track) -> str:
    return f"{wording.timecode(track.samples[0].start)} to {wording.timecode(track.samples[-1].end)}"


def _stretch_row(track: Track, stretch: Stretch) -> list[str]:
    times = {sample.frame: sample.time for sample in track.samples}
    return [
        *(wording.timecode(times[frame]) for frame in (stretch.first_frame, stretch.last_frame)),
        f"{stretch.first_frame} to {stretch.last_frame}",
        f"{wording.timecode(stretch.start)} to {wording.timecode(stretch.end)}",
        wording.number(stretch.score),
    ]
