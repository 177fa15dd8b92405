"""What an analysis produces."""

import math
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from heapq import nsmallest
from operator import itemgetter
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from seamlight.faces.records import Box, Cut, Decline, Region
from seamlight.media.facts import MediaFacts, Part
from seamlight.media.story import Story
from seamlight.models.card import Thresholds
from seamlight.models.scorer import Runtime


class Outcome(StrEnum):
    FLAGGED = "flagged"
    INCONCLUSIVE = "inconclusive"
    NO_INDICATION = "no_indication"
    NOT_ASSESSED = "not_assessed"


class Cap(StrEnum):
    """The kinds of finding under which a file is inconclusive at best."""

    PARTLY_ASSESSED = "partly_assessed"


class Kind(StrEnum):
    """The kinds of finding that leave the outcome as it is."""

    CREDENTIALS_ALTERED = "credentials_altered"
    DECLARED_GENERATED = "declared_generated"
    GENERATOR_NAMED = "generator_named"
    EDITOR_NAMED = "editor_named"
    TRAILING_DATA = "trailing_data"
    DIFFERS_FROM_REFERENCE = "differs_from_reference"


class Rules(IntEnum):
    """The edition of the rules for decoding, finding faces, sampling and judging. A run is repeated under its own."""

    FIRST = 1  # up to 0.3.0
    CURRENT = 2


class Sample(NamedTuple):
    """One face in one examined frame. It stands for the time from `start` to `end`."""

    frame: int
    time: float
    box: Box
    region: Region
    score: float | None
    declined: Decline | None = None
    start: float = 0.0
    end: float = 0.0
    heads: dict[str, float] = {}  # noqa: RUF012  (each head's own score; empty in runs from before 0.4.0)
    texture: float | None = None  # the face's fine texture against its surroundings, in decibels


class Stretch(NamedTuple):
    first_frame: int
    last_frame: int
    start: float
    end: float
    score: float


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    score: float | None = None
    reason: Decline | None = None  # why it was not assessed
    cap: Cap | None = None  # why it is inconclusive despite a low score
    most_like: str | None = None  # if flagged: the head that raised the score, where the detector has several
    often_missed: tuple[str, ...] = ()  # if no indication: the kinds of forgery that this says little about


@dataclass(frozen=True)
class Track:
    id: int
    samples: tuple[Sample, ...]
    verdict: Verdict
    stretches: tuple[Stretch, ...] = ()

    @property
    def scored(self) -> list[Sample]:
        return [sample for sample in self.samples if sample.score is not None]

    @property
    def key_sample(self) -> Sample:
        """The sample that shows this face best: the highest scored, or else the largest."""
        return max(self.samples, key=_standing)

    @property
    def ranked(self) -> list[Sample]:
        """The scored samples, from the key sample down."""
        return sorted(self.scored, key=_standing, reverse=True)

    @property
    def texture(self) -> float | None:
        levels = [sample.texture for sample in self.samples if sample.texture is not None]
        return round(median(levels), 2) if levels else None

    def scored_around(self, frame: int, count: int) -> list[Sample]:
        """The scored samples nearest to a frame, in order."""
        return sorted(nsmallest(count, self.scored, key=lambda sample: abs(sample.frame - frame)))

    def line(self) -> tuple[list[float], list[float]]:
        """Times and scores to plot. NaN breaks the line wherever nothing was scored."""
        times, scores, reached = [], [], self.samples[0].start
        for sample in self.scored:
            if sample.start > reached:
                times.append(reached)
                scores.append(math.nan)
            times.append(sample.time)
            scores.append(sample.score or 0)
            reached = sample.end
        return times, scores


@dataclass(frozen=True)
class Sampling:
    every_frame: bool = False
    ranges: tuple[tuple[int, int], ...] = ()  # first and last frame of each range to score in full, in every part
    per_second: float = 1.0
    at_least: int = 16
    dense_per_second: float = 4.0
    quick: bool = False  # the first pass takes key frames, seconds apart


@dataclass(frozen=True)
class Settings:
    """Everything needed to repeat a run."""

    model_name: str
    model_sha256: str
    thresholds: Thresholds
    sampling: Sampling
    runtime: Runtime
    versions: dict[str, str]
    rules: Rules = Rules.FIRST  # records from before 0.4.0 name none
    face_finder: dict[str, str] = field(default_factory=dict)  # the SHA-256 of each of its networks


@dataclass(frozen=True)
class Coverage:
    """What was and was not looked at."""

    examined: tuple[int, ...] = ()  # the frames searched for faces
    unreadable: tuple[int, ...] = ()  # the frames chosen that were missing or damaged
    cuts: tuple[Cut, ...] = ()
    decoded: int = 0  # a frame counts each time that it is decoded
    paletted: tuple[int, ...] = ()  # the frames whose scores were lowered for having only the colours of a GIF


@dataclass(frozen=True)
class Finding:
    """A fact about an exhibit that stands beside its score. The text is a whole sentence."""

    kind: str
    text: str
    part: int | None = None
    stretch: tuple[float, float] | None = None  # seconds
    box: Box | None = None


@dataclass(frozen=True)
class UnreadPart:
    part: int
    name: str
    error: str


@dataclass(frozen=True)
class Analysis:
    """Of a file, or of one of its parts. A file with several has the facts, coverage and tracks of the highest."""

    path: Path
    sha256: str
    facts: MediaFacts
    settings: Settings
    coverage: Coverage
    tracks: tuple[Track, ...]
    verdict: Verdict
    findings: tuple[Finding, ...] = ()
    parts: tuple[Analysis, ...] = ()  # those that were read, if the file has several
    unread: tuple[UnreadPart, ...] = ()
    story: Story | None = None  # of the whole file; none in runs from before 0.4.0

    @property
    def each_part(self) -> tuple[Analysis, ...]:
        return self.parts or (self,)

    @property
    def source(self) -> Part:
        """Where the very pixels that were scored can be had."""
        return Part(self.path, self.facts.part, self.settings.rules is Rules.FIRST)

    def part(self, number: int) -> Analysis | None:
        return next((each for each in self.each_part if each.facts.part == number), None)

    @property
    def counts(self) -> dict[str, int]:
        faces = sum(len(track.samples) for track in self.tracks)
        scored = sum(len(track.scored) for track in self.tracks)
        return {
            "frames_decoded": self.coverage.decoded,
            "frames_sampled": len(self.coverage.examined),
            "frames_unreadable": len(self.coverage.unreadable) + self.facts.missing_frames,
            "frames_paletted": len(self.coverage.paletted),
            "faces_scored": scored,
            "faces_rejected": faces - scored,
        }

    def same_face(self, track: Track) -> Track | None:
        """This run's track of the face that `track`, from another run on the file, follows."""
        places = {sample.frame: sample.region for sample in track.samples}

        def shared(ours: Track) -> int:
            if ours.samples[0].frame > track.samples[-1].frame or ours.samples[-1].frame < track.samples[0].frame:
                return 0
            return sum(s.frame in places and s.region.distance(places[s.frame]) < 0.3 for s in ours.samples)

        best = max(self.tracks, key=shared, default=None)
        return best if best and shared(best) else None

    def as_json(self) -> dict[str, Any]:
        about = {"path": str(self.path), "sha256": self.sha256, "model": self.settings.model_sha256}
        about |= {"md5": self.story.md5, "sha1": self.story.sha1} if self.story else {}
        line = about | self._measured() | {"findings": [vars(finding) for finding in self.findings]}
        parts = [{"part": p.facts.part, "name": p.facts.part_name, **p._measured()} for p in self.parts]
        parts = sorted([*parts, *map(vars, self.unread)], key=itemgetter("part"))
        return line | ({"part": self.facts.part, "parts": parts} if parts else {})

    def _measured(self) -> dict[str, Any]:
        return {
            "frames": self.facts.frames,
            "width": self.facts.width,
            "height": self.facts.height,
            "duration": round(self.facts.duration, 6),
            **verdict_json(self.verdict),
            "often_missed": self.verdict.often_missed,
            "counts": self.counts,
            "tracks": [track_json(track) for track in self.tracks],
        }


@dataclass(frozen=True)
class Failure:
    path: Path
    message: str

    def as_json(self) -> dict[str, Any]:
        return {"path": str(self.path), "error": self.message}


def _standing(sample: Sample) -> tuple[bool, float, float]:
    return sample.score is not None, sample.score or 0, sample.region.side


def verdict_json(verdict: Verdict) -> dict[str, Any]:
    return {
        "outcome": verdict.outcome,
        "score": verdict.score,
        "reason": verdict.reason or verdict.cap,
        "most_like": verdict.most_like,
    }


def track_json(track: Track) -> dict[str, Any]:
    return {
        "id": track.id,
        **verdict_json(track.verdict),
        "texture": track.texture,
        "stretches": [stretch._asdict() for stretch in track.stretches],
        "samples": [
            {
                "frame": each.frame,
                "time": each.time,
                "box": each.box,
                "score": each.score,
                "reason": each.declined,
                "heads": each.heads,
                "texture": each.texture,
                "covers": (each.start, each.end),
                "face_height": each.region.side,
            }
            for each in track.samples
        ],
    }
