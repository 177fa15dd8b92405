"""What the report says and shows of one exhibit, as plain data: in full, or as a short entry."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from seamlight.analysis.results import Analysis, Finding
from seamlight.cases.review import Review
from seamlight.core.progress import OnProgress, Progress
from seamlight.media.story import Story
from seamlight.models.card import Lineage
from seamlight.models.file import Model
from seamlight.reports import data, figures, prose, story_wording, wording
from seamlight.reports.clips import Clip, write_clip
from seamlight.reports.comparison_pages import comparison_page
from seamlight.reports.dossier import Dossier
from seamlight.reports.face_pages import face_page, face_stem, verdict_page
from seamlight.reports.heat_maps import HeatMaps
from seamlight.reports.whole_frames import whole_frames
from seamlight.runtime.worker import Worker

Data = dict[str, Any]

CLIPS = "illustrations"
_MOST_REMARKS_IN_BRIEF, _MOST_FACES_IN_BRIEF = 3, 6
_MOST_TAGS_PRINTED, _LONGEST_TAG_PRINTED = 120, 160
_LONGEST_CLIP = 60  # seconds
_NOT_ANALYSED = {"kind": "not_assessed", "text": "Not analysed", "brief": "Not analysed", "score": "–", "value": None}


@dataclass(frozen=True)
class ExhibitPages:
    """Writes each exhibit's figures under `folder`, unless it is the `same_as` an exhibit that has them."""

    folder: Path
    worker: Worker
    heat: HeatMaps
    clips: bool = False

    def in_brief(self, dossier: Dossier, model: Model | None, same_as: int | None) -> Data:
        exhibit, lines, whole = dossier.exhibit, [], None
        analysed, description = dossier.reported and dossier.reported[0].analysis, dossier.description
        facts = analysed.facts if analysed else description.facts if description else None
        about = [value for name, value in wording.file_facts(facts) if name in ("Picture", "Length")] if facts else []
        lines.append(" · ".join([str(exhibit.path), f"{exhibit.size:,} bytes", *about]))
        lines += [" ".join(f"{name}: {value}." for name, value in story_wording.stated(_story(dossier)))]
        if dossier.reported and not same_as:
            run, review = dossier.reported
            part = review.part(run.analysis.facts.part) or review
            whole = whole_frames(part, (), self.folder, _stem(dossier, part), self.worker, small=True)
            lines.append(_faces_in_brief(review))
        return _heading(dossier, model, same_as) | {"brief": True, "lines": [*filter(None, lines)], "whole": whole}

    def in_full(self, dossier: Dossier, model: Model | None, same_as: int | None, on_progress: OnProgress) -> Data:
        page = _heading(dossier, model, same_as) | {
            "brief": False,
            "facts": _facts(dossier),
            "parts": [],
            "part_list": _part_list(dossier.reported[1], dossier.reported[0].analysis) if dossier.reported else [],
            "lanes": [],
            "clips": [],
            "findings": _findings(dossier.findings),
            "comparisons": [comparison_page(kept, self.folder, self.worker) for kept in dossier.comparisons],
            "tags": None if same_as else _tags(_story(dossier)),
            "runs": _runs(dossier),
            "notes": _notes(dossier),
        }
        if dossier.reported and model and not same_as:
            for part in dossier.reported[1].each_part:
                self._add_part(page, dossier, part, model, on_progress)
        return page

    def _add_part(self, page: Data, dossier: Dossier, part: Review, model: Model, on_progress: OnProgress) -> None:
        about, faces, parent = part.analysis.facts, [], _parent_analysis(dossier, model.card.lineage)
        twin, stem = parent and parent.part(about.part), _stem(dossier, part)
        for done, face in enumerate(part.faces):
            on_progress(Progress("Drawing faces", done, len(part.faces)))
            faces.append(face_page(dossier, face, part.analysis, twin, model, self.folder, self.worker, self.heat))
        shown = {"faces": faces, "whole": whole_frames(part, dossier.annotations, self.folder, stem, self.worker)}
        if about.frames > 1:
            image = f"{stem}-lanes.png"
            if caption := self.worker.call(figures.write_lanes, self.folder / image, part.analysis.source):
                page["lanes"].append({"image": image, "title": about.part_name, "caption": caption})
            page["clips"] += self._write_clips(dossier, part, on_progress) if self.clips else []
        examined = "Examined", wording.examined(part.analysis)
        if page["part_list"]:
            title = wording.part_title(about.part, about.part_name)
            page["parts"].append({"title": title, "facts": [*wording.file_facts(about), examined], **shown})
        else:
            page["facts"].append(examined)
            page["parts"].append({"title": None, **shown})

    def _write_clips(self, dossier: Dossier, part: Review, on_progress: OnProgress) -> list[list[str]]:
        rows, most = [], round(_LONGEST_CLIP * part.analysis.facts.frame_rate)
        for face in part.faces:
            for first, end, *_ in figures.strongest_stretches(face.track):
                last = min(end, first + most)
                name = f"{CLIPS}/{face_stem(dossier, face, part.analysis)}-frames-{first}-{last}.mp4"
                (self.folder / CLIPS).mkdir(exist_ok=True)
                clip = Clip(dossier.exhibit, part, first, last, dossier.annotations)
                for progress in self.worker.stream(write_clip, self.folder / name, clip):
                    on_progress(progress)
                cut = f": the first {_LONGEST_CLIP} seconds of the stretch" if last < end else ""
                rows.append([name, f"{face.name}, frames {first} to {last}{cut}"])
        return rows


def _heading(dossier: Dossier, model: Model | None, same_as: int | None) -> Data:
    """What both forms, and the list of exhibits, have."""
    exhibit = dossier.exhibit
    page: Data = {
        "number": exhibit.id,
        "name": exhibit.path.name,
        "sha256": exhibit.sha256,
        "reference": dossier.labels.reference,
        "labels": dossier.labels.tags,
        "analysed": bool(dossier.reported),
        "verdict": _NOT_ANALYSED,
        "meaning": dossier.error or "No analysis of this exhibit was finished.",
        "kinds": "",
        "remarks": [finding.text for finding in dossier.findings],
        "lineage": [],
        "same_as": same_as,
        "repeated_as": [],
    }
    if not dossier.reported or not model:
        return page
    run, review = dossier.reported
    remarks = {
        **dict.fromkeys(wording.remarks(run.analysis, _MOST_REMARKS_IN_BRIEF), True),
        "Another run gave a different outcome.": len({each.analysis.verdict.outcome for each, _ in dossier.runs}) > 1,
        f"Before the examiner's corrections: {wording.brief(run.analysis.verdict).lower()}, "
        f"{wording.score(run.analysis.verdict.score)}.": review.verdict != run.analysis.verdict,
        f"It is identical to exhibit {same_as}, where its faces are shown.": same_as,
        wording.UNVALIDATED: not model.card.thresholds.validated,
        f"The latest attempt to analyse it failed: {dossier.error}.": dossier.error,
    }
    limits = run.summary.settings.thresholds
    return page | {
        "verdict": verdict_page(review.verdict),
        "meaning": wording.meaning(review.verdict),
        "kinds": wording.kinds_in_full(review.verdict, limits),
        "remarks": [text for text, applies in remarks.items() if applies],
        "limits": vars(limits),
        "reported_run": run.summary.id,
        "lineage": _lineage(dossier, model.card.lineage),
    }


def _stem(dossier: Dossier, part: Review) -> str:
    return f"{figures.FOLDER}/exhibit-{dossier.exhibit.id}-part-{part.analysis.facts.part}"


def _story(dossier: Dossier) -> Story | None:
    return dossier.reported[0].analysis.story if dossier.reported else None


def _faces_in_brief(review: Review) -> str:
    faces = [face for part in review.each_part for face in part.faces]
    faces.sort(key=lambda face: -(face.track.verdict.score or 0))
    phrases = [
        f"{face.name}: {wording.brief(verdict).lower()}"
        + ("" if verdict.score is None else f", {wording.number(verdict.score)}")
        for face in faces[:_MOST_FACES_IN_BRIEF]
        for verdict in [face.track.verdict]
    ]
    phrases += [f"And {len(faces) - len(phrases):,} more, none higher"] if len(faces) > len(phrases) else []
    return " ".join(f"{phrase}." for phrase in phrases) if len(faces) > 1 else ""


def _facts(dossier: Dossier) -> list[tuple[str, str]]:
    exhibit, description, story = dossier.exhibit, dossier.description, _story(dossier)
    facts = [("Location", str(exhibit.path)), ("Added to the case", wording.added(exhibit.taken_in, exhibit.size))]
    facts += story_wording.story_facts(story, exhibit.times)
    if len(dossier.locations) > 1:
        facts.append(("Added from", f"{dossier.locations[0]}; since relinked by its SHA-256"))
    if description:
        analysed = dossier.reported[0].analysis if dossier.reported else None
        if not (analysed and analysed.parts):  # each of several parts has its own
            facts += wording.file_facts(analysed.facts if analysed else description.facts)
        facts.append(("Content Credentials", wording.credentials(description.credentials)))
    return facts


def _runs(dossier: Dossier) -> list[list[str]]:
    return [
        [
            str(run.summary.id),
            run.summary.finished.replace("T", " "),
            f"{run.summary.settings.model_name} ({run.summary.settings.model_sha256[:8]})",
            prose.sampling(run.summary.settings.sampling),
            wording.number(run.analysis.verdict.score),
            wording.brief(run.analysis.verdict),
        ]
        for run, _ in dossier.runs
    ]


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


def _notes(dossier: Dossier) -> list[list[str]]:
    notes = []
    for note in dossier.annotations:
        part = f"part {note.part}, " if note.part else ""
        kind = "Note" if note.time is None else f"Bookmark, {part}{wording.timecode(note.time)}"
        notes.append([note.made, kind, note.text])
    notes += [[entry.made, f"By {entry.author}", entry.action] for entry in dossier.label_history]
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


def _lineage(dossier: Dossier, lineage: Lineage | None) -> list[str]:
    if not lineage:
        return []
    parent = _parent_analysis(dossier, lineage)
    among = "was" if dossier.exhibit.sha256 in lineage.adapted_on else "was not"
    return [
        f"The model was adapted from {lineage.parent_name} on {wording.count(len(lineage.adapted_on), 'file')}. "
        f"This exhibit {among} among them.",
        f"The parent model gave: {wording.outcome(parent.verdict).lower()}, {wording.score(parent.verdict.score)}."
        if parent
        else "The parent model is not on this machine, so its scores cannot be shown.",
    ]
