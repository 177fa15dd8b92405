"""One part's analysis: passes over its frames, with decoding and scoring running side by side."""

import math
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from seamlight.analysis import sampling
from seamlight.analysis.outcomes import allowing_for_a_palette, judge_file, judge_tracks
from seamlight.analysis.results import Analysis, Coverage, Rules, Sample, Settings
from seamlight.core.log_odds import to_score
from seamlight.core.progress import OnProgress, Progress, ignore
from seamlight.errors import MediaError, ModelError
from seamlight.faces.records import Decline, Region, Survey
from seamlight.faces.tracks import Tracker
from seamlight.media.facts import Part
from seamlight.media.held import hold, probe
from seamlight.models.card import Crop, ModelCard
from seamlight.models.scorer import LogOdds, Scorer
from seamlight.runtime.worker import Worker
lazy from seamlight.faces.survey import survey

_MOST_IN_FLIGHT = 256
_LONGEST_WAIT = 0.25  # seconds of scoring that may queue up, so that pausing and cancelling are prompt


@dataclass(frozen=True)
class Watcher:
    on_progress: OnProgress = ignore
    on_partial: Callable[[Analysis], None] | None = None  # the results so far, a few times a second


class Examination:
    def __init__(
        self,
        part: Part,
        sha256: str,
        settings: Settings,
        card: ModelCard,
        worker: Worker,
        scorer: Scorer,
        watcher: Watcher,
    ) -> None:
        self._part, self._sha256, self._settings, self._card = part, sha256, settings, card
        self._worker, self._scorer, self._watcher = worker, scorer, watcher
        self._source = part._replace(path=part.path.absolute())
        self._facts, self._times = worker.call(probe, self._source, afresh=False)
        self._samples: dict[int, list[Sample]] = defaultdict(list)
        self._examined: set[int] = set()
        self._unreadable: set[int] = set()
        self._paletted: set[int] = set()
        self._new_tracker = partial(Tracker, greedy=settings.rules is Rules.FIRST)
        self._tracker = self._new_tracker()
        self._decoded = 0
        self._next_partial = 0.0

    def run(self, earlier: Analysis | None = None) -> Analysis:
        """`earlier` is a run with the same settings and fewer ranges. Building on it changes no result."""
        plan = self._settings.sampling
        if earlier:
            self._restore(earlier)
        else:
            if plan.quick:  # watching for cuts would mean decoding the frames between
                frames = set(sampling.quick_pass(self._times, self._worker.call(_key_frames, self._source)))
                self._pass("Scoring", frames, quick=self._facts.frames > 1)
            else:
                self._pass("Scoring", set(sampling.first_pass(self._times, plan)), first=True)
            if not self._examined:
                raise MediaError("no frame can be decoded: the video is damaged or cut short")
            for frames in sampling.closer_looks(self._times, self._examined, self._samples, self._settings):
                self._pass("Looking closer", frames)
        for first, last in ((0, self._facts.frames),) if plan.every_frame else plan.ranges:
            self._pass("Scoring every frame", set(range(max(first, 0), min(last + 1, self._facts.frames))))
        return self._result()

    def _restore(self, earlier: Analysis) -> None:
        self._samples.update({track.id: list(track.samples) for track in earlier.tracks})
        self._examined, self._unreadable = set(earlier.coverage.examined), set(earlier.coverage.unreadable)
        self._tracker, self._decoded = self._new_tracker(earlier.coverage.cuts), earlier.coverage.decoded
        self._paletted = set(earlier.coverage.paletted)

    def _pass(self, stage: str, chosen: set[int], first: bool = False, quick: bool = False) -> None:
        frames = sorted(chosen - self._examined - self._unreadable)
        if not frames:
            return
        self._watcher.on_progress(Progress(stage, 0, len(frames)))
        known = None if first else self._relink(frames)
        after_cuts = set()
        if known and self._settings.rules > Rules.FIRST:
            # Started where another shot's face was, the mesh can settle on half of this one.
            after_cuts = {frame for last, frame in pairwise(frames) if self._tracker.may_be_cut(last, frame)}
            known |= {frame: [] for frame in frames if self._tracker.may_be_cut(frame, frame)}
        waiting: deque[tuple[float, int, Sample, Future[LogOdds] | None]] = deque()
        job = partial(_survey, self._source, frames, self._card.crop, known, after_cuts, self._settings.rules, quick)
        with closing(self._worker.stream(job)) as surveys:
            for done, surveyed in enumerate(surveys, 1):
                waiting.extend(self._submit(surveyed))
                while waiting and (len(waiting) > _MOST_IN_FLIGHT or time.monotonic() > waiting[0][0]):
                    self._collect(*waiting.popleft()[1:])
                self._watcher.on_progress(Progress(stage, done, len(frames)))
        while waiting:
            self._collect(*waiting.popleft()[1:])
        self._unreadable |= set(frames) - self._examined

    def _relink(self, frames: Sequence[int]) -> dict[int, list[Region]]:
        """Each later pass starts from stored results alone, so it goes the same way after a case is reopened."""
        self._tracker = self._new_tracker(self._tracker.cuts)
        for track, samples in self._samples.items():
            for sample in samples:
                self._tracker.place(track, sample.frame, sample.time, sample.region)
        reach = 1 / self._settings.sampling.per_second
        return {frame: self._tracker.regions_near(frame, float(self._times[frame]), reach) for frame in frames}

    def _submit(self, survey: Survey) -> Iterator[tuple[float, int, Sample, Future[LogOdds] | None]]:
        self._examined.add(survey.frame)
        self._decoded += survey.decoded
        self._tracker.cuts += survey.cuts
        if survey.damaged:
            self._unreadable.add(survey.frame)
        if survey.paletted and self._card.architecture.heads:  # older models score as they did
            self._paletted.add(survey.frame)
        moment = round(float(self._times[survey.frame]), 6)
        tracks = self._tracker.link(survey.frame, moment, survey.detections)
        for track, face in zip(tracks, survey.detections, strict=True):
            sample = Sample(survey.frame, moment, face.box, face.region, None, face.declined, texture=face.texture)
            future = self._scorer.submit(*face.input) if face.input else None
            yield time.monotonic() + _LONGEST_WAIT, track, sample, future

    def _collect(self, track: int, sample: Sample, future: Future[LogOdds] | None) -> None:
        if future:
            fused, heads, unfamiliar = future.result()
            if not all(map(math.isfinite, (fused, *heads.values()))):
                raise ModelError("the model gave a score that is not a number: its weights are damaged")
            if sample.frame in self._paletted:
                fused = allowing_for_a_palette(fused, self._settings.thresholds)
            if unfamiliar:
                sample = sample._replace(declined=Decline.UNFAMILIAR)
            else:
                sample = sample._replace(score=to_score(fused), heads={k: to_score(v) for k, v in heads.items()})
        self._samples[track].append(sample)
        if self._watcher.on_partial and (began := time.monotonic()) >= self._next_partial:
            self._watcher.on_partial(self._result())
            self._next_partial = began + max(0.25, 20 * (time.monotonic() - began))

    def _result(self) -> Analysis:
        span = sampling.spans(self._times, self._facts.duration, sorted(self._examined | self._unreadable))
        samples = {
            track: [sample._replace(start=span[sample.frame][0], end=span[sample.frame][1]) for sample in sorted(each)]
            for track, each in self._samples.items()
        }
        tracks = judge_tracks(samples, self._settings.thresholds, self._settings.rules, self._facts.frames)
        examined, unreadable, paletted = (
            tuple(sorted(each)) for each in (self._examined, self._unreadable, self._paletted)
        )
        coverage = Coverage(examined, unreadable, tuple(self._tracker.cuts), self._decoded, paletted)
        return Analysis(
            self._part.path, self._sha256, self._facts, self._settings, coverage, tracks, judge_file(tracks)
        )


def _key_frames(part: Part) -> list[int]:
    source = hold(part)
    return sorted({source.entry_before(frame) for frame in range(source.facts.frames)})


def _survey(
    part: Part,
    frames: Sequence[int],
    crop: Crop,
    known: Mapping[int, Sequence[Region]] | None,
    after_cuts: set[int],
    rules: Rules,
    quick: bool,
) -> Iterator[Survey]:
    """Runs in the worker, so that only the worker loads the face finder."""
    legacy = rules is Rules.FIRST
    return survey(hold(part), frames, crop.pixels, crop.margin, crop.motion, known, legacy, after_cuts, quick)
