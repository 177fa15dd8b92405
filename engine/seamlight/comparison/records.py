"""What a comparison produces. It imports nothing heavy, so any process can read these."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from seamlight.faces.records import Box

Matrix = tuple[tuple[float, float, float], tuple[float, float, float]]

_SAME_TIME, _SAME_BOX = 0.02, 0.25  # seconds, and a share of the box's size


@dataclass(frozen=True)
class Segment:
    """A stretch of the questioned file that runs in step with the reference, at `speed × time + offset` there."""

    start: float
    end: float
    offset: float


@dataclass(frozen=True)
class Alignment:
    matrix: Matrix  # from the questioned picture's pixels to the reference's
    area: Box  # around the part of the questioned picture that the reference shows too, without bars
    segments: tuple[Segment, ...]
    speed: float = 1.0  # 0 where the reference is a still

    @property
    def mirrored(self) -> bool:
        (a, b, _), (c, d, _) = self.matrix
        return a * d < b * c

    @property
    def scale(self) -> float:
        """The questioned file's size against the reference's."""
        (a, b, _), (c, d, _) = self.matrix
        return abs(a * d - b * c) ** -0.5

    def reference_time(self, time: float) -> float | None:
        offset = next((each.offset for each in reversed(self.segments) if each.start <= time <= each.end), None)
        return None if offset is None else self.speed * time + offset


@dataclass(frozen=True)
class Change:
    """Times and the box are the questioned file's."""

    start: float
    end: float
    box: Box
    in_face: bool
    frame: int  # where it is strongest
    strength: float  # there, in multiples of the least that is listed


class Stretch(NamedTuple):
    start: float
    end: float


@dataclass(frozen=True)
class Comparison:
    parts: tuple[int, int]  # of the questioned file and the reference
    alignment: Alignment | None = None  # None where they are unrelated
    changes: tuple[Change, ...] = ()
    not_compared: tuple[Stretch, ...] = ()  # missing from the reference, or damaged in either
    frames_compared: int = 0
    share_compared: float = 0.0  # of the questioned picture
    same_movement: bool | None = None  # None for a still, or where nothing moves
    other_parts: bool = False  # either file has parts that were not compared

    @property
    def same_scene(self) -> bool:
        return self.alignment is not None

    @property
    def offset(self) -> float | None:
        """The time in the reference at which the questioned file begins."""
        return self.alignment.segments[0].offset if self.alignment else None

    @property
    def ranked(self) -> list[Change]:
        """Those in a face first, and the stronger before the weaker."""
        return sorted(self.changes, key=lambda change: (change.in_face, change.strength), reverse=True)

    def agrees_with(self, other: Comparison) -> bool:
        """The same stretches and regions, allowing for another machine's rounding."""

        def summary(each: Comparison) -> object:
            changes = [(change.start, change.end, change.in_face) for change in each.changes]
            return each.same_scene, each.same_movement, each.not_compared, changes

        return (
            summary(self) == summary(other)
            and abs((self.offset or 0) - (other.offset or 0)) < _SAME_TIME
            and all(
                math.dist(first.box, second.box) <= _SAME_BOX * max(first.box[2:])
                for first, second in zip(self.changes, other.changes, strict=True)
            )
        )

    def as_json(self) -> dict[str, Any]:
        line = {"same_scene": self.same_scene, "offset": self.offset} | vars(self)
        line["changes"] = [vars(change) for change in self.changes]
        if aligned := self.alignment:
            derived = {"segments": [vars(each) for each in aligned.segments], "mirrored": aligned.mirrored}
            line["alignment"] = vars(aligned) | derived | {"scale": round(aligned.scale, 4)}
        return line
