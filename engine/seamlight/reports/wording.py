"""Every phrase that states a result. The tool measures; the examiner concludes."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import NormalDist, median

from seamlight.adaptation.plan import Census
from seamlight.analysis.reasons import REASONS
from seamlight.analysis.results import Analysis, Kind, Outcome, Sample, Track, Verdict
from seamlight.faces.records import Box
from seamlight.media.credentials import Credentials, Standing
from seamlight.media.facts import MediaFacts
from seamlight.media.inventory import OtherFile
from seamlight.models.card import Check, Thresholds, Validation
from seamlight.models.file import Model

OUTCOMES = {
    Outcome.FLAGGED: "Above the review threshold",
    Outcome.INCONCLUSIVE: "Inconclusive",
    Outcome.NO_INDICATION: "No indication found",
    Outcome.NOT_ASSESSED: "Not assessed",
}
NO_INDICATION_CAVEAT = "this does not show that it is authentic"

MEANINGS = {
    Outcome.FLAGGED: "The detector scored this higher than it scores nearly all unaltered faces. "
    "That is a reason to examine it further, not proof of forgery.",
    Outcome.INCONCLUSIVE: "The score lies where both unaltered and forged faces are found. It supports neither view.",
    Outcome.NO_INDICATION: f"The detector found none of the traces that it knows; {NO_INDICATION_CAVEAT}.",
    Outcome.NOT_ASSESSED: "There was no face that the detector could measure. Nothing follows from that.",
}
CAPPED = "What was scored lies below the lower threshold, but too much went unassessed to report no indication."
PALETTE = "The picture has only the colours of a GIF, which raises unaltered faces' scores, so high scores were lowered"

HEADS = {
    "swap": "a face swap",
    "lip-sync": "lip-sync or re-enactment",
    "generated": "an animated or generated face",
    "portrait": "a generated portrait",
    "video": "lip-synced or generated video",
}

STANDINGS = {
    Standing.NONE: "None. Most files carry none, so this says nothing either way.",
    Standing.VALID: "Valid: unchanged since it was signed by a trusted signer. What was signed may still be edited.",
    Standing.UNTRUSTED: "Untrusted signer: unchanged since it was signed, but the signer is on no trust list here.",
    Standing.ALTERED: "Altered: the file or its credentials no longer match what was signed.",
    Standing.REMOTE: "Remote and not fetched: the file points to credentials elsewhere, and Seamlight stays offline.",
    Standing.UNREAD: "Not read: credentials cannot be looked for in this file.",
}

GRAD_CAM = "Regions that most influenced the score"
GRAD_CAM_CAVEAT = "They are not a map of altered pixels."
WAVELET = "Fine detail in the picture"
WAVELET_CAVEAT = "Compression and focus change it too."
TEXTURE_CAVEAT = "In tests this did not reliably tell swapped faces from their originals."
ILLUSTRATION = "Illustration, not evidence: encoded again, with overlays."
UNVALIDATED = "This model's thresholds have not been validated on footage of known origin."
NO_ACCURACY = (
    "Nobody knows which of the folder's files are forged, so no accuracy can be stated. "
    "The parent's error rates do not carry over: measure this model on labelled files before you quote any."
)

VALIDATION_COLUMNS = ("Set", "AUC", "Equal error", "Genuine flagged", "Forged flagged", "Forged cleared", "Scored")
VALIDATION_NOTE = (
    "Counts are of scored files, with 95% intervals. Cleared means that no indication was found. "
    "AUC is 50 for guessing and 100 for perfect ranking."
)


def outcome(verdict: Verdict) -> str:
    """The outcome in full."""
    if verdict.outcome is Outcome.NO_INDICATION:
        return f"{OUTCOMES[verdict.outcome]}; {NO_INDICATION_CAVEAT}"
    return brief(verdict)


def brief(verdict: Verdict) -> str:
    """For a list that gives `MEANINGS` elsewhere."""
    return ": ".join(filter(None, (OUTCOMES[verdict.outcome], reason(verdict))))


def meaning(verdict: Verdict) -> str:
    return CAPPED if verdict.cap else MEANINGS[verdict.outcome]


def reason(verdict: Verdict) -> str:
    why = verdict.reason or verdict.cap
    return REASONS[why] if why else ""


def kinds(verdict: Verdict) -> str:
    """What the outcome does or does not say about the kind of forgery, as a phrase."""
    if verdict.most_like:
        return f"most like {HEADS.get(verdict.most_like, verdict.most_like)}"
    return f"often misses {listed(verdict.often_missed)}" if verdict.often_missed else ""


def kinds_in_full(verdict: Verdict, limits: Thresholds) -> str:
    if not verdict.most_like:
        return kinds(verdict) and f"This detector {kinds(verdict)}."
    tested = limits.kinds_named and "was right for {} of {} flagged test forgeries".format(*limits.kinds_named)
    return f"The traces are {kinds(verdict)}. The kind that this detector names {tested or 'has not been tested'}."


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def remarks(analysis: Analysis, most: int | None = None, routine: bool = False) -> list[str]:
    """The sentences that go with a file's outcome wherever it is shown: its findings, and any damage or palette.

    Most videos name an encoder. Beside an outcome that would read as a suspicion, so it takes `routine`.
    """
    texts = [finding.text for finding in analysis.findings if routine or finding.kind != Kind.EDITOR_NAMED]
    for part in analysis.each_part:
        place = f" ({part.facts.part_name})" if part.facts.parts > 1 else ""
        texts += [f"{damage(part)}{place}."] if damage(part) else []
        texts += [f"{PALETTE}{place}."] if part.coverage.paletted else []
    if most and len(texts) > most + 1:
        return [*texts[:most], f"And {len(texts) - most} more such remarks."]
    return texts


def part_title(number: int, name: str) -> str:
    return f"Part {number}: {name}"


def other_files(files: Sequence[OtherFile]) -> str:
    kinds = ", ".join(f"{times:,} {kind}" for kind, times in Counter(each.kind for each in files).most_common())
    are = "is not a video or still, and was" if len(files) == 1 else "are not videos or stills, and were"
    return f"{count(len(files), 'other file')} {are} not examined ({kinds})."


def number(score: float | None) -> str:
    """Never 0.00 or 1.00, which would read as certainty."""
    return "–" if score is None else f"{min(max(score, 0.01), 0.99):.2f}"


def score(value: float | None) -> str:
    return "no score" if value is None else f"detector score {number(value)}"


def sample(each: Sample) -> str:
    return f"not assessed: {REASONS[each.declined]}" if each.declined else score(each.score)


def texture(level: float) -> str:
    return f"Fine texture {abs(level):.1f} dB {'below' if level < 0 else 'above'} its surroundings"


def rejections(samples: Iterable[Sample]) -> str:
    counts = Counter(each.declined for each in samples if each.declined)
    return ", ".join(f"{times} × {REASONS[reason]}" for reason, times in counts.most_common())


def quality(track: Track) -> str:
    height = round(median(each.region.side for each in track.samples))
    rejected = rejections(track.samples)
    return f"{height} px tall, {len(track.scored):,} of {count(len(track.samples), 'sample')} scored" + (
        f" ({rejected})" if rejected else ""
    )


def damage(analysis: Analysis) -> str:
    """Empty for a sound file."""
    unreadable, missing = len(analysis.coverage.unreadable), analysis.facts.missing_frames
    parts = [f"{count(unreadable, 'sampled frame')} could not be decoded cleanly"] if unreadable else []
    parts += [f"the file ends about {count(missing, 'frame')} early"] if missing else []
    return f"Partly readable: {' and '.join(parts)}" if parts else ""


def examined(analysis: Analysis) -> str:
    counts = analysis.counts
    rejected = rejections(sample for track in analysis.tracks for sample in track.samples)
    return " ".join(
        [
            f"{counts['frames_sampled']:,} of {count(analysis.facts.frames, 'frame')} searched for faces.",
            f"{count(counts['faces_scored'], 'face image')} scored;",
            f"{counts['faces_rejected']:,} not assessed ({rejected})." if rejected else "none rejected.",
            f"{damage(analysis) or 'No decode errors were met'}.",
            "Audio was not examined." if analysis.facts.audio_streams else "There is no audio.",
        ]
    )


def timecode(seconds: float) -> str:
    """Hours, minutes, seconds and milliseconds, which stay exact when the frame rate varies."""
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}.{milliseconds:03}"


def frame_at(frame: int, seconds: float) -> str:
    return f"Frame {frame} at {timecode(seconds)}"


def length(seconds: float) -> str:
    return timecode(math.ceil(seconds)).removesuffix(".000").removeprefix("00:")


def size(octets: int) -> str:
    power = min(3, (len(str(octets)) - 1) // 3)
    return f"{octets / 1000**power:,.{1 if power else 0}f} {('bytes', 'kB', 'MB', 'GB')[power]}"


def added(time: str, octets: int) -> str:
    return f"{time.replace('T', ' ')}, {octets:,} bytes"


def place(box: Box) -> str:
    return f"{box.width} × {box.height} pixels at {box.x}, {box.y}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def rate(events: int, total: int) -> str:
    """A count with its 95% Wilson interval."""
    if not total:
        return "none tested"
    squared = NormalDist().inv_cdf(0.975) ** 2  # SciPy has this, but loading it would freeze the window
    reach = math.sqrt(squared * (events * (total - events) / total + squared / 4))
    low, high = (max(0, (events + squared / 2 + side) / (total + squared)) for side in (-reach, reach))
    return f"{events} of {total} ({low:.0%} to {high:.0%})"


def validation_row(result: Validation) -> tuple[str, ...]:
    genuine, forged = result.genuine, result.forged
    low, high = result.auc_interval or (0, 0)
    return (
        result.name,
        "–" if result.auc is None else f"{100 * result.auc:.1f} ({100 * low:.0f} to {100 * high:.0f})",
        "–" if result.equal_error_rate is None else f"{result.equal_error_rate:.0%}",
        rate(genuine.flagged, genuine.scored),
        rate(forged.flagged, forged.scored),
        rate(forged.no_indication, forged.scored),
        f"{genuine.scored + forged.scored} of {genuine.files + forged.files}",
    )


def thresholds(limits: Thresholds) -> str:
    values = (
        f"Review threshold {number(limits.upper)} and lower threshold {number(limits.lower)}, set on {limits.basis}."
    )
    return values if limits.validated else f"{values} {UNVALIDATED}"


def model_facts(model: Model) -> dict[str, str]:
    card, lineage = model.card, model.card.lineage
    errors = (
        f"{name}: AUC {auc}; genuine flagged {genuine}; forged flagged {forged}"
        for name, auc, _, genuine, forged, *_ in map(validation_row, card.validation)
    )
    parent = (
        lineage and f"{lineage.parent_name} ({lineage.parent_sha256[:12]}), on {count(len(lineage.adapted_on), 'file')}"
    )
    networks = " and ".join(each.network for each in card.backbones)
    return {
        "Description": card.description,
        "SHA-256": f"{model.sha256[:32]} {model.sha256[32:]}",
        "Network": f"{card.architecture.kind} on {networks}, {card.crop.pixels} px",
        "Adapted from": parent or "–",
        "Thresholds": thresholds(card.thresholds),
        "Measured errors": "\n\n".join(errors) or "None measured.",
        "Terms": card.terms or "Not stated.",
    }


def duration(seconds: float) -> str:
    """For an estimate."""
    minutes = math.ceil(seconds / 60)
    return f"about {count(minutes, 'minute')}" if minutes < 100 else f"about {count(round(minutes / 60), 'hour')}"


def census(found: Census) -> str:
    others = {
        "with no usable face": found.without_face,
        "identical to another": found.duplicates,
        "unreadable": len(found.unreadable),
        "left out at random, past the limit": found.left_out,
    }
    unused = ", ".join(f"{files:,} {state}" for state, files in others.items() if files)
    used = f"{count(found.faces, 'face')} in {found.used:,} of {count(found.files, 'file')}."
    return f"{used} Not used: {unused}." if unused else used


def worth_checking(paths: Sequence[Path]) -> str:
    names = ", ".join(str(Path(*path.parts[-2:])) for path in paths)
    return (
        f"Most worth checking by other means: {names}. Tag any whose origin you establish as known genuine or known "
        "altered, and adapt again."
    )


def check_row(check: Check) -> tuple[str, str, str]:
    return check.name, "passed" if check.passed else "failed", check.finding


def file_facts(facts: MediaFacts) -> list[tuple[str, str]]:
    rows = [("Format", f"{facts.container}, {facts.codec}, {facts.pixel_format}")]
    rows.append(("Picture", f"{facts.width} × {facts.height}"))
    if facts.frames > 1:
        pace = f"{facts.frame_rate:.5g} a second" + (" on average (variable)" if facts.variable_rate else "")
        rows.append(("Length", f"{timecode(facts.duration)}, {count(facts.frames, 'frame')}, {pace}"))
    applied = {
        "mirrored": facts.mirrored,
        f"turned {facts.rotation}° clockwise": facts.rotation,
        f"pixels squared from {facts.pixel_aspect:.4g}:1": facts.pixel_aspect != 1,
        "untagged colours taken as BT.709": facts.assumed_bt709,
        "HDR mapped to standard range": facts.hdr,
    }
    if any(applied.values()):
        rows.append(("As a player shows it", ", ".join(text for text, done in applied.items() if done)))
    if facts.interlaced:
        rows.append(("Scan", "interlaced; examined without deinterlacing"))
    if facts.audio_streams:
        rows.append(("Audio", f"{count(facts.audio_streams, 'stream')}, not examined"))
    if facts.other_video_streams:
        rows.append(("Other video", f"{count(facts.other_video_streams, 'stream')}, not examined"))
    return rows


def credentials(found: Credentials) -> str:
    return " ".join(filter(None, [STANDINGS[found.standing], found.signer and f"Signer: {found.signer}."]))
