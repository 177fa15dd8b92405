"""The report's content, as plain data for the template. Nothing here is markup, so no one's text can become any."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from seamlight.analysis.results import Analysis, Finding, Settings, Stretch, Track, Verdict
from seamlight.cases.review import Review, ReviewedFace
from seamlight.core.progress import OnProgress, Progress
from seamlight.errors import MediaError
from seamlight.explain.settings import AVERAGED_FRAMES
from seamlight.media.inventory import OtherFile
from seamlight.media.story import Story
from seamlight.models.card import Lineage, ModelCard
from seamlight.models.file import Model
from seamlight.reports import data, figures, prose, story_wording, wording
from seamlight.reports.comparison_pages import comparison_page
from seamlight.reports.dossier import Dossier
from seamlight.reports.whole_frames import whole_frames
from seamlight.runtime.worker import Worker

Data = dict[str, Any]

_MOST_OTHER_FILES_PRINTED = 300
_MOST_REMARKS_IN_BRIEF = 3
_MOST_TAGS_PRINTED, _LONGEST_TAG_PRINTED = 120, 160


def exhibit_page(
    dossier: Dossier, model: Model | None, folder: Path, worker: Worker, on_progress: OnProgress, same_as: int | None
) -> Data:
    """Also writes the exhibit's figures under `folder`, unless it is the `same_as` an exhibit that has them."""
    exhibit, description = dossier.exhibit, dossier.description
    facts = [("Location", str(exhibit.path)), ("Added to the case", f"{exhibit.taken_in}, {exhibit.size:,} bytes")]
    story = dossier.reported[0].analysis.story if dossier.reported else None
    facts += story_wording.story_facts(story, exhibit.times)
    if len(dossier.locations) > 1:
        facts.append(("Added from", f"{dossier.locations[0]}; since relinked by its SHA-256"))
    if description:
        analysed = dossier.reported[0].analysis if dossier.reported else None
        if not (analysed and analysed.parts):  # each of several parts has its own
            facts += wording.file_facts(analysed.facts if analysed else description.facts)
        facts.append(("Content Credentials", wording.credentials(description.credentials)))
    page: Data = {
        "number": exhibit.id,
        "name": exhibit.path.name,
        "sha256": exhibit.sha256,
        "facts": facts,
        "verdict": {
            "kind": "not_assessed",
            "text": "Not analysed",
            "brief": "Not analysed",
            "score": "–",
            "value": None,
        },
        "meaning": dossier.error or "No analysis of this exhibit was finished.",
        "remarks": [finding.text for finding in dossier.findings],
        "parts": [],
        "part_list": [],
        "lanes": [],
        "findings": _findings(dossier.findings),
        "comparisons": [comparison_page(kept, folder, worker) for kept in dossier.comparisons],
        "lineage": [],
        "tags": None if same_as else _tags(story),
        "same_as": same_as,
        "repeated_as": [],
        "runs": [
            [
                str(run.summary.id),
                run.summary.finished.replace("T", " "),
                f"{run.summary.settings.model_name} ({run.summary.settings.model_sha256[:8]})",
                prose.sampling(run.summary.settings.sampling),
                wording.number(run.analysis.verdict.score),
                wording.brief(run.analysis.verdict),
            ]
            for run, _ in dossier.runs
        ],
        "notes": _notes(dossier),
    }
    if not dossier.reported or not model:
        return page
    run, review = dossier.reported
    parent = _parent_analysis(dossier, model.card.lineage)
    for part in () if same_as else review.each_part:
        about, faces = part.analysis.facts, []
        twin = parent and parent.part(about.part)
        for done, face in enumerate(part.faces):
            on_progress(Progress("Drawing faces", done, len(part.faces)))
            faces.append(_face(dossier, face, part.analysis, twin, model, folder, worker))
        stem = f"{figures.FOLDER}/exhibit-{exhibit.id}-part-{about.part}"
        shown = {"faces": faces, "whole": whole_frames(part, dossier.annotations, folder, stem, worker)}
        image = f"{stem}-lanes.png"
        lanes = about.frames > 1 and worker.call(figures.write_lanes, folder / image, part.analysis.source)
        page["lanes"] += [{"image": image, "title": about.part_name, "caption": lanes}] if lanes else []
        examined = "Examined", wording.examined(part.analysis)
        if review.parts:
            title = wording.part_title(about.part, about.part_name)
            page["parts"].append({"title": title, "facts": [*wording.file_facts(about), examined], **shown})
        else:
            facts.append(examined)
            page["parts"].append({"title": None, **shown})
    found, limits = wording.remarks(run.analysis, _MOST_REMARKS_IN_BRIEF), run.summary.settings.thresholds
    remarks = {
        **dict.fromkeys([*filter(None, [wording.kinds_in_full(review.verdict, limits)]), *found], True),
        "Another run gave a different outcome.": len({each.analysis.verdict.outcome for each, _ in dossier.runs}) > 1,
        f"Before the examiner's corrections: {wording.brief(run.analysis.verdict).lower()}, "
        f"{wording.score(run.analysis.verdict.score)}.": review.verdict != run.analysis.verdict,
        f"It is identical to exhibit {same_as}, whose pages show its faces and tags.": same_as,
        wording.UNVALIDATED: not model.card.thresholds.validated,
        f"The latest attempt to analyse it failed: {dossier.error}.": dossier.error,
    }
    return page | {
        "verdict": _verdict(review.verdict),
        "meaning": wording.meaning(review.verdict),
        "part_list": _part_list(review, run.analysis),
        "remarks": [text for text, applies in remarks.items() if applies],
        "limits": vars(limits),
        "reported_run": run.summary.id,
        "lineage": _lineage(dossier, model.card.lineage, parent),
    }


def model_page(card: ModelCard, sha256: str, used: Sequence[Settings]) -> Data:
    """`used` holds the settings of every run that this model made."""
    distinct = {(replace(each.sampling, ranges=()), each.rules): each for each in used}
    software = (f"{each.runtime}; " + ", ".join(map(" ".join, each.versions.items())) for each in used)
    facts = [
        ("Description", card.description),
        ("Starts from", f"{card.backbone.hub_id or card.backbone.network} ({card.backbone.sha256[:12]})"),
    ]
    facts.append(("Learned from", "; ".join(f"{s.name} ({s.faces:,}; {s.terms})" for s in card.training_sets)))
    facts += [("Terms", card.terms), *(("Run on", text) for text in dict.fromkeys(software))]
    if card.lineage:
        facts.append(("Adapted from", f"{card.lineage.parent_name}, SHA-256 {card.lineage.parent_sha256}"))
        facts += [("Safety check", "{}: {}. {}".format(*wording.check_row(each))) for each in card.lineage.checks]
    return {
        "name": card.name,
        "sha256": sha256,
        "method": list(dict.fromkeys(text for each in distinct.values() for text in prose.method(each, card))),
        "facts": [row for row in facts if row[1]],
        "validation": [wording.validation_row(result) for result in card.validation],
        "blind_spots": card.blind_spots,
        "adapted_on": sorted([name, digest] for digest, name in card.lineage.adapted_on.items())
        if card.lineage
        else [],
    }


def other_files_page(files: Sequence[OtherFile]) -> Data | None:
    rows = [[str(each.path), f"{each.size:,}", each.kind] for each in files[:_MOST_OTHER_FILES_PRINTED]]
    these = "them all" if len(rows) == len(files) else f"them all, and the first {len(rows)} follow"
    return (
        {"count": wording.other_files(files), "note": f"{data.OTHER_FILES} lists {these}.", "rows": rows}
        if files
        else None
    )


def _tags(story: Story | None) -> Data | None:
    if not story or not story.tags:
        return None
    rows = [
        [f"{tag.group} {tag.name}", story_wording.shortened(" ".join(tag.value.split()), _LONGEST_TAG_PRINTED)]
        for tag in story.tags[:_MOST_TAGS_PRINTED]
    ]
    more = f" These are the first {len(rows)} of {len(story.tags):,}." if len(rows) < len(story.tags) else ""
    return {"note": f"{story_wording.TAGS_CAVEAT}{more} {data.RESULTS} has each in full.", "rows": rows}


def _part_list(review: Review, analysis: Analysis) -> list[list[str]]:
    rows = {each.part: [each.name, f"Not read: {each.error}", "–"] for each in analysis.unread}
    for part in review.parts:
        about = part.analysis.facts
        rows[about.part] = [about.part_name, wording.brief(part.verdict), wording.number(part.verdict.score)]
    return [[str(number), *row] for number, row in sorted(rows.items())]


def _findings(findings: Sequence[Finding]) -> list[list[str]]:
    rows = []
    for each in findings:
        places = [f"part {each.part}" if each.part else "", " to ".join(map(wording.timecode, each.stretch or ()))]
        places += [wording.place(each.box)] if each.box else []
        rows.append([each.text, ", ".join(filter(None, places)) or "the whole file"])
    return rows


def _stretch_row(track: Track, stretch: Stretch) -> list[str]:
    times = {sample.frame: sample.time for sample in track.samples}
    return [
        *(wording.timecode(times[frame]) for frame in (stretch.first_frame, stretch.last_frame)),
        f"{stretch.first_frame} to {stretch.last_frame}",
        f"{wording.timecode(stretch.start)} to {wording.timecode(stretch.end)}",
        wording.number(stretch.score),
    ]


def _verdict(verdict: Verdict) -> Mapping[str, Any]:
    texts = {"text": wording.outcome(verdict), "brief": wording.brief(verdict), "score": wording.number(verdict.score)}
    return {"kind": verdict.outcome, "value": verdict.score, **texts}


def _face(
    dossier: Dossier,
    face: ReviewedFace,
    analysis: Analysis,
    parent: Analysis | None,
    model: Model,
    folder: Path,
    worker: Worker,
) -> Data:
    track, moving = face.track, analysis.facts.frames > 1
    part = f"-part-{analysis.facts.part}" if analysis.facts.parts > 1 else ""
    stem = f"{figures.FOLDER}/exhibit-{dossier.exhibit.id}{part}-face-{track.id}"
    first, last = track.samples[0], track.samples[-1]
    lines = [f"Seen from {wording.timecode(first.start)} to {wording.timecode(last.end)}."] if moving else []
    lines.append(f"{wording.quality(track)}.")
    if track.texture is not None:
        lines.append(f"{wording.texture(track.texture)}. {wording.TEXTURE_CAVEAT}")
    if kinds := wording.kinds_in_full(track.verdict, analysis.settings.thresholds):
        lines.append(kinds)
    if face.excluded_because:
        lines.append(f"Excluded by the examiner: {face.excluded_because}")
    if parent and (twin := parent.same_face(track)):
        lines.append(f"Parent model: {wording.brief(twin.verdict).lower()}, {wording.score(twin.verdict.score)}.")
    timeline = f"{stem}-timeline.png" if moving and track.scored else None
    if timeline:
        marks = [note.time for note in dossier.annotations if note.time is not None and note.is_in(analysis.facts.part)]
        figures.write_timeline(folder / timeline, track, analysis.facts.duration, analysis.settings.thresholds, marks)
    frames = []
    for sample in figures.key_samples(track):
        name, explained = f"{stem}-frame-{sample.frame}", model if sample.score is not None else None
        around = track.scored_around(sample.frame, AVERAGED_FRAMES)
        try:
            pictures = worker.call(figures.write_key_frame, folder, name, analysis.source, sample, explained, around)
        except MediaError as error:
            lines.append(f"Frame {sample.frame} cannot be shown: {error}.")
            continue
        place = f"Frame {sample.frame} at {wording.timecode(sample.time)}" if moving else "The picture"
        frames.append({"caption": f"{place}: {wording.sample(sample)}", "stem": name, "pictures": pictures})
    return {
        "name": face.name,
        "verdict": _verdict(track.verdict),
        "lines": lines,
        "timeline": timeline,
        "stretches": [_stretch_row(track, each) for each in (track.stretches if moving else ())],
        "frames": frames,
    }


def _notes(dossier: Dossier) -> list[list[str]]:
    notes = []
    for note in dossier.annotations:
        part = f"part {note.part}, " if note.part else ""
        kind = "Note" if note.time is None else f"Bookmark, {part}{wording.timecode(note.time)}"
        notes.append([note.made, kind, note.text])
    # A run inherits the corrections of the one that it extends, so each is listed under the first.
    corrections: dict[int, list[str]] = {}
    for run, review in dossier.runs:
        for correction, words in review.history:
            corrections.setdefault(correction.id, [correction.made, f"Correction, run {run.summary.id}", words])[2] = (
                words
            )
    return [[made.replace("T", " "), *rest] for made, *rest in (*notes, *corrections.values())]


def _parent_analysis(dossier: Dossier, lineage: Lineage | None) -> Analysis | None:
    parents = [run for run, _ in dossier.runs if lineage and run.summary.settings.model_sha256 == lineage.parent_sha256]
    return parents[-1].analysis if parents else None


def _lineage(dossier: Dossier, lineage: Lineage | None, parent: Analysis | None) -> list[str]:
    if not lineage:
        return []
    among = "was" if dossier.exhibit.sha256 in lineage.adapted_on else "was not"
    return [
        f"The model was adapted from {lineage.parent_name} on {wording.count(len(lineage.adapted_on), 'file')}. "
        f"This exhibit {among} among them.",
        f"The parent model gave: {wording.outcome(parent.verdict).lower()}, {wording.score(parent.verdict.score)}."
        if parent
        else "The parent model is not on this machine, so its scores cannot be shown.",
    ]
