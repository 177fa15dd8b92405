"""From the parts of a file, and its findings, to the one outcome that the file gets."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from seamlight.analysis.outcomes import judge_file, judge_tracks
from seamlight.analysis.results import Analysis, Cap, Finding, Outcome, Sample, Track, UnreadPart, Verdict


def judge_together(
    parts: Sequence[Analysis], corrected: Sequence[Mapping[int, Sequence[Sample]]] | None = None
) -> list[tuple[Track, ...]]:
    """Each part's tracks, allowing for the faces in all of them: an album must not be flagged for its length.

    `corrected` holds each part's samples by track, where they are no longer grouped as in the part.
    """
    samples = corrected or [{track.id: track.samples for track in part.tracks} for part in parts]
    keys = [(position, track) for position, each in enumerate(samples) for track in sorted(each)]
    pooled = {index: samples[position][track] for index, (position, track) in enumerate(keys)}
    judged: list[list[Track]] = [[] for _ in parts]
    settings = parts[0].settings
    for frames in {part.facts.frames for part in parts}:  # what confirms a high score depends on its part's length
        for track in judge_tracks(pooled, settings.thresholds, settings.rules, frames):
            position, own_id = keys[track.id]
            if parts[position].facts.frames == frames:
                judged[position].append(replace(track, id=own_id))
    return [tuple(tracks) for tracks in judged]


def capped(verdict: Verdict, findings: Iterable[Finding]) -> Verdict:
    """No indication found must be earned. The score stays as it is."""
    kinds = {finding.kind for finding in findings}
    cap = next((each for each in Cap if each in kinds), None)
    if cap and verdict.outcome is Outcome.NO_INDICATION:
        return Verdict(Outcome.INCONCLUSIVE, verdict.score, cap=cap)
    return verdict


def join_parts(
    parts: Sequence[Analysis], unread: tuple[UnreadPart, ...] = (), findings: tuple[Finding, ...] = ()
) -> Analysis:
    """The file's analysis: that of its highest part, with the others beside it. Verdicts follow from the tracks."""
    judged = []
    for part in parts:
        own = tuple(finding for finding in findings if finding.part in (None, part.facts.part))
        judged.append(replace(part, verdict=capped(judge_file(part.tracks), own), findings=own, parts=(), unread=()))
    highest = max(judged, key=lambda part: (part.verdict.score or 0, bool(part.tracks)))
    several = tuple(judged) if highest.facts.parts > 1 else ()
    return replace(highest, verdict=capped(highest.verdict, findings), findings=findings, parts=several, unread=unread)
