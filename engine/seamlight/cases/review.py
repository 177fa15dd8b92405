"""A run as the examiner has corrected it. The run itself never changes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from seamlight.analysis.outcomes import judge_file
from seamlight.analysis.results import Analysis, Outcome, Sample, Track, Verdict
from seamlight.analysis.whole_file import join_parts, judge_together
from seamlight.cases.records import Change, Correction
from seamlight.errors import SeamlightError
from seamlight.faces.records import Decline

_FIRST_SPLIT_ID = 1_000_000  # clear of any id that extending the run could add


@dataclass(frozen=True)
class ReviewedFace:
    track: Track
    name: str
    excluded_because: str | None = None
    joined: tuple[Track, ...] = ()  # the tracks of one person that `track` strings together


@dataclass(frozen=True)
class Review:
    """Of a file, or of one of its parts. A file with several has the faces of the highest."""

    analysis: Analysis
    faces: tuple[ReviewedFace, ...]
    verdict: Verdict
    standing: tuple[Correction, ...]  # those not undone
    history: tuple[tuple[Correction, str], ...]  # every correction, in words
    parts: tuple[Review, ...] = ()

    @property
    def each_part(self) -> tuple[Review, ...]:
        return self.parts or (self,)

    def part(self, number: int) -> Review | None:
        return next((each for each in self.each_part if each.analysis.facts.part == number), None)


def review(analysis: Analysis, corrections: Sequence[Correction] = ()) -> Review:
    """Raises if a correction makes no sense, which is how a new one is checked."""
    undone = {each.target for each in corrections if each.kind is Change.UNDO}
    standing = tuple(each for each in corrections if each.kind is not Change.UNDO and each.id not in undone)
    edits = {part.facts.part: _Edit(part) for part in analysis.each_part}
    if any(each.part not in edits for each in standing):
        raise SeamlightError("this run has no such part")
    history = tuple(
        (each, edits[each.part].apply(each) if each in standing else f"Undone: {each.kind} {each.text}".strip())
        for each in corrections
        if each.kind is not Change.UNDO
    )
    judged = [part.tracks for part in analysis.each_part]
    if any(each.kind in (Change.MERGE, Change.SPLIT) for each in standing):
        judged = judge_together(analysis.each_part, [edit.samples for edit in edits.values()])
    corrected = [edit.with_exclusions(tracks) for edit, tracks in zip(edits.values(), judged, strict=True)]
    whole = join_parts(corrected, analysis.unread, analysis.findings)
    parts = {
        number: Review(edit.part, edit.faces(part.tracks), part.verdict, standing, history)
        for (number, edit), part in zip(edits.items(), whole.each_part, strict=True)
    }
    several = tuple(parts.values()) if analysis.parts else ()
    return replace(parts[whole.facts.part], verdict=whole.verdict, parts=several)


def face_name(part: Analysis, track: Track) -> str:
    return f"Face {track.id}" + (f" of {part.facts.part_name}" if part.facts.parts > 1 else "")


class _Edit:
    def __init__(self, part: Analysis) -> None:
        self.part, tracks = part, part.tracks
        self.samples: dict[int, Sequence[Sample]] = {track.id: track.samples for track in tracks}
        self.names = {track.id: face_name(part, track) for track in tracks}
        self.excluded: dict[int, str] = {}
        self.joined_to: dict[int, int] = {}  # every track of a person, with the one whose name they take

    def with_exclusions(self, tracks: Sequence[Track]) -> Analysis:
        """An excluded face still counts in the others' Bonferroni correction: leaving it out would raise them."""
        excluded = Verdict(Outcome.NOT_ASSESSED, reason=Decline.EXCLUDED)
        kept = tuple(Track(t.id, t.samples, excluded) if t.id in self.excluded else t for t in tracks)
        return replace(self.part, tracks=kept)

    def faces(self, tracks: Sequence[Track]) -> tuple[ReviewedFace, ...]:
        people = defaultdict(list)
        for track in tracks:
            people[self.joined_to.get(track.id, track.id)].append(track)
        return tuple(
            ReviewedFace(own[0], self.names[number], self.excluded.get(number))
            if len(own) == 1
            else ReviewedFace(_strung(number, own), self.names[number], self.excluded.get(number), tuple(own))
            for number, own in people.items()
        )

    def apply(self, correction: Correction) -> str:
        track, text = correction.track, correction.text.strip()
        self._require(track)
        name = self.names[track]
        if correction.kind is Change.JOIN:
            return self._join(track, _others(correction))
        if correction.kind in (Change.MERGE, Change.SPLIT) and track in self.joined_to:
            raise SeamlightError("this face was joined from several tracks: undo that first")
        if correction.kind is Change.MERGE:
            return self._merge(track, correction.target or 0)
        if correction.kind is Change.SPLIT:
            return self._split(track, correction.target or 0, _FIRST_SPLIT_ID + correction.id)
        if not text:
            raise SeamlightError(
                "give a name" if correction.kind is Change.RENAME else "give the reason for excluding it"
            )
        if correction.kind is Change.RENAME:
            self.names[track] = text
            return f"Renamed {name} to {text}"
        self.excluded |= dict.fromkeys(self._tracks_of(track), text)
        return f"Excluded {name}: {text}"

    def _require(self, track: int) -> None:
        if track not in self.samples or self.joined_to.get(track, track) != track:
            raise SeamlightError("this run has no such face")

    def _tracks_of(self, face: int) -> list[int]:
        return [track for track, person in self.joined_to.items() if person == face] or [face]

    def _join(self, track: int, others: Sequence[int]) -> str:
        faces = [track, *others]
        for face in others:
            self._require(face)
        if not others or len(set(faces)) < len(faces) or self.excluded.keys() & faces:
            raise SeamlightError("choose different faces, none of them excluded")
        self.joined_to |= {each: track for face in faces for each in self._tracks_of(face)}
        return f"Joined {', '.join(self.names[face] for face in others)} with {self.names[track]}, as one person"

    def _merge(self, track: int, into: int) -> str:
        if into == track or into not in self.samples or {track, into} & {*self.excluded, *self.joined_to}:
            raise SeamlightError("choose two different faces, neither of them excluded or joined")
        joined = sorted([*self.samples[into], *self.samples.pop(track)], key=lambda sample: sample.frame)
        self.samples[into] = joined
        return f"Merged {self.names[track]} into {self.names[into]}"

    def _split(self, track: int, frame: int, new: int) -> str:
        before = [sample for sample in self.samples[track] if sample.frame < frame]
        after = self.samples[track][len(before) :]
        if not before or not after or track in self.excluded:
            raise SeamlightError("to split a face, go to a frame with some of its samples on either side")
        self.samples[track], self.samples[new] = before, after
        self.names[new] = f"{self.names[track]} from frame {frame}"
        return f"Split {self.names[track]} at frame {frame}"


def _others(join: Correction) -> list[int]:
    if not all(word.isdecimal() for word in join.text.split()):
        raise SeamlightError("name the faces to join by their numbers")
    return [int(word) for word in join.text.split()]


def _strung(number: int, tracks: Sequence[Track]) -> Track:
    """It takes the highest outcome, and is not judged again: a genuine stretch would dilute a forged one."""
    samples = sorted((sample for track in tracks for sample in track.samples), key=lambda sample: sample.frame)
    stretches = sorted(stretch for track in tracks for stretch in track.stretches)
    return Track(number, tuple(samples), judge_file(tracks), tuple(stretches))


def check_new(current: Review, correction: Correction) -> None:
    """Rules for a new correction only: a run extended later may break them, and must still open."""
    faces = (current.part(correction.part) or current).faces
    if correction.kind in (Change.JOIN, Change.MERGE):
        chosen = correction.track, *(_others(correction) if correction.kind is Change.JOIN else [correction.target])
        frames = [frame for face in faces if face.track.id in chosen for frame in {s.frame for s in face.track.samples}]
        if len(set(frames)) < len(frames):
            raise SeamlightError("these faces appear in the same frame, so they cannot be one person")
    if correction.kind is Change.UNDO and correction.target not in [each.id for each in current.standing[-1:]]:
        raise SeamlightError("only the latest correction can be undone")
