"""Validating a model on files of known origin, through the whole pipeline."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from seamlight.analysis.analyzer import Analyzer
from seamlight.analysis.examination import Watcher
from seamlight.analysis.results import Analysis, Failure, Outcome, Sample, verdict_json
from seamlight.analysis.thresholds import FEWEST_GENUINE, fit_thresholds, lower_threshold, thresholds_from
from seamlight.analysis.whole_file import join_parts, judge_together
from seamlight.core.arrays import Floats
from seamlight.core.progress import OnProgress, Progress, ignore
from seamlight.datasets.labelled import LabelledFile
from seamlight.evaluation import metrics
from seamlight.media.files import fingerprint_of
from seamlight.models.card import Tally, Thresholds, Validation


@dataclass(frozen=True)
class Trial:
    file: LabelledFile
    analysis: Analysis

    @property
    def key_sample(self) -> Sample | None:
        """The sample behind the file's score."""
        track = max(self.analysis.tracks, key=lambda track: track.verdict.score or 0, default=None)
        return track.key_sample if track else None


@dataclass(frozen=True)
class Evaluation:
    trials: Sequence[Trial]
    failures: Sequence[Failure] = ()

    def scores(self, forged: bool) -> Floats:
        scores = (trial.analysis.verdict.score for trial in self.trials if trial.file.forged == forged)
        return np.array([score for score in scores if score is not None])

    def summary(self, name: str) -> Validation:
        """AUC and equal error rate are over the files that were scored; the tallies are over all."""
        genuine, forged = self.scores(False), self.scores(True)
        tallies = self.tally(False), self.tally(True)
        if not len(genuine) or not len(forged):
            return Validation(name, *tallies, None, None, None)
        low, high = metrics.auc_interval(genuine, forged)
        auc, error = metrics.auc(genuine, forged), metrics.equal_error_rate(genuine, forged)
        return Validation(name, *tallies, round(auc, 4), (round(low, 4), round(high, 4)), round(error, 4))

    def by_method(self) -> dict[str, Evaluation]:
        """Each method's forgeries against all the genuine files."""
        methods = sorted({trial.file.group for trial in self.trials if trial.file.forged})
        return {
            method: Evaluation([each for each in self.trials if not each.file.forged or each.file.group == method])
            for method in methods
        }

    def breakdowns(self) -> dict[str, list[Validation]]:
        groups = {"method": self.by_method(), "face_size": self._by(_face_size), "compression": self._by(_compression)}
        return {kind: [part.summary(name) for name, part in parts.items()] for kind, parts in groups.items()}

    def table(self, name: str) -> list[Validation]:
        """The whole set, and indented under it each breakdown that tells something more."""
        parts = (part for each in self.breakdowns().values() if len(each) > 1 for part in each)
        return [self.summary(name), *(replace(part, name=f"  {part.name}") for part in parts)]

    def judged_by(self, thresholds: Thresholds) -> Evaluation:
        """What these files would have got under other thresholds. Their samples stay as they are."""
        trials = []
        for trial in self.trials:
            old = trial.analysis
            parts = [replace(part, settings=replace(part.settings, thresholds=thresholds)) for part in old.each_part]
            parts = [replace(part, tracks=tracks) for part, tracks in zip(parts, judge_together(parts), strict=True)]
            trials.append(Trial(trial.file, join_parts(parts, old.unread, old.findings)))
        return Evaluation(trials, self.failures)

    def fitted_thresholds(self, name: str) -> Thresholds:
        """Easy files would hide the errors on hard ones, so the thresholds must also hold for each kind alone.

        A file's score depends a little on the thresholds, through its Bonferroni correction, so the fit is repeated.
        """
        judged = self
        for _ in range(4):
            genuine, forged = judged.scores(False).tolist(), judged.scores(True).tolist()
            basis = f"{len(genuine)} genuine and {len(forged)} forged files of {name}"
            thresholds = fit_thresholds(genuine, forged, basis)
            for kind, scores in judged._genuine_by_kind().items():
                enough = len(scores) >= FEWEST_GENUINE
                alone = fit_thresholds(scores, [], "") if enough else thresholds_from(scores, [], "", False)
                if alone.upper > thresholds.upper:
                    thresholds = replace(
                        thresholds, upper=alone.upper, basis=f"{basis}, and raised for the genuine {kind}"
                    )
            if len(videos := judged._videos().scores(True)) >= FEWEST_GENUINE:
                thresholds = replace(thresholds, lower=min(thresholds.lower, lower_threshold(videos.tolist())))
            judged = self.judged_by(thresholds)
        return thresholds

    def as_json(self, name: str) -> dict[str, Any]:
        overall = self.summary(name)
        tallies = {"genuine": overall.genuine, "forged": overall.forged}
        return {
            **msgspec.to_builtins(overall),
            "coverage": {kind: tally.scored / tally.files if tally.files else None for kind, tally in tallies.items()},
            **{f"by_{kind}": msgspec.to_builtins(parts) for kind, parts in self.breakdowns().items()},
            "calibration": metrics.calibration(self.scores(False), self.scores(True)),
            "files": [
                {"path": str(each.file.path), "forged": each.file.forged, "group": each.file.group}
                | verdict_json(each.analysis.verdict)
                for each in self.trials
            ],
            "errors": [failure.as_json() for failure in self.failures],
        }

    def _genuine_by_kind(self) -> dict[str, list[float]]:
        """The scores of each origin that has enough files to set a threshold by, and of the videos, however few."""
        origins = {name: part.scores(False).tolist() for name, part in self._by(lambda trial: trial.file.group).items()}
        kinds = {f"files in “{name}”": scores for name, scores in origins.items() if len(scores) >= FEWEST_GENUINE}
        videos = self._videos().scores(False).tolist()
        return kinds | ({"videos": videos} if videos else {})

    def _videos(self) -> Evaluation:
        return Evaluation([trial for trial in self.trials if trial.analysis.facts.frames > 1])

    def tally(self, forged: bool) -> Tally:
        outcomes = Counter(trial.analysis.verdict.outcome for trial in self.trials if trial.file.forged == forged)
        return Tally(**{outcome.value: outcomes[outcome] for outcome in Outcome})

    def _by(self, key: Callable[[Trial], str]) -> dict[str, Evaluation]:
        groups = defaultdict(list)
        for trial in self.trials:
            groups[key(trial)].append(trial)
        return {name: Evaluation(trials) for name, trials in sorted(groups.items())}


def evaluate(analyzer: Analyzer, files: Sequence[LabelledFile], on_progress: OnProgress = ignore) -> Evaluation:
    trials: list[Trial] = []
    failures: list[Failure] = []
    watcher = Watcher(lambda _: on_progress(Progress("Scoring", len(trials) + len(failures), len(files))))
    for file, result in zip(files, analyzer.analyze_all([file.path for file in files], watcher=watcher), strict=True):
        if isinstance(result, Failure):
            failures.append(result)
        else:
            trials.append(Trial(file, result))
    return Evaluation(trials, failures)


def set_name(labelled: Path) -> str:
    return "/".join(labelled.resolve().parts[-2:])


def _face_size(trial: Trial) -> str:
    if not trial.key_sample:
        return "no face"
    side = trial.key_sample.region.side
    return "small (under 80 px)" if side < 80 else "medium (80 to 160 px)" if side < 160 else "large (over 160 px)"


def _compression(trial: Trial) -> str:
    facts = trial.analysis.facts
    if trial.file.compression or facts.frames == 1:
        return trial.file.compression or "still image"
    bits = 8 * fingerprint_of(trial.file.path)[1] / (facts.width * facts.height * facts.frames)
    return "heavy (under 0.03 bits a pixel)" if bits < 0.03 else "light (0.03 bits a pixel or more)"
