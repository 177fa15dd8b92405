"""An adaptation from start to finish. The command line and the wizard both come through here."""

import hashlib
import time
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from seamlight.adaptation import retuning, source
from seamlight.adaptation.decision import Decision, decide
from seamlight.adaptation.intake import FaceCache
from seamlight.adaptation.measuring import QUICK, THOROUGH, Measurer
from seamlight.adaptation.outlook import outlook_of
from seamlight.adaptation.plan import Adaptation, Estimate, Plan
from seamlight.adaptation.review import review_of, worth_checking
from seamlight.adaptation.table import Role, Table
from seamlight.core.arrays import Floats
from seamlight.core.progress import OnProgress, Progress, ignore
from seamlight.core.storage import cache, require_new_file, saved_work
from seamlight.datasets.labelled import read_labelled
from seamlight.errors import ModelError
from seamlight.models.backbones import AUTOENCODER, backbone_file
from seamlight.models.card import MOST_HEADS, Check, Lineage, ModelCard, Thresholds, TrainingSet
from seamlight.models.detector import Detector
from seamlight.models.networks import load_network, placed, save_network, torch_device
from seamlight.training.features import features_of
from seamlight.training.job import checkpoints_for
from seamlight.training.recipes import Recipe
from seamlight.training.tuning import steps_of, tune

_TRAINING_COST, _REDRAWING_COST = 2, 15  # of a crop, against scoring it
_FAMILIAR = 32  # faces


class _Candidate(NamedTuple):
    network: Detector
    log_odds: Floats  # of each face in the table
    thresholds: Thresholds


def adapt(plan: Plan, out: Path, on_progress: OnProgress = ignore, face_cache: FaceCache | None = None) -> Adaptation:
    """Writes a new model unless it is rejected. Stopped part-way, the same call carries on."""
    require_new_file(out)
    return _Job(plan, face_cache or FaceCache(), on_progress).run(out)


def estimate(plan: Plan, on_progress: OnProgress = ignore, face_cache: FaceCache | None = None) -> Estimate:
    """The times come from how fast this machine scores these faces."""
    face_cache = face_cache or FaceCache()
    quick, thorough = (_Job(replace(plan, thorough=each), face_cache, on_progress) for each in (False, True))
    network, measurer = quick.parent_network(), quick.measurer()
    crops = [measurer.key_face(0)] * (16 if network.device.type == "cpu" else 128)
    features_of(network, crops[: len(crops) // 2], Progress(""))  # the first batch is slow
    began = time.perf_counter()
    features_of(network, crops, Progress("Timing this machine"), on_progress)
    each = (time.perf_counter() - began) / len(crops)
    outlook = outlook_of(measurer.files_of(Role.UNKNOWN), measurer.files_of(Role.GENUINE), plan.labels)
    return Estimate(quick.seconds(each), thorough.seconds(each), outlook)


class _Job:
    def __init__(self, plan: Plan, face_cache: FaceCache, on_progress: OnProgress) -> None:
        if plan.parent.card.architecture.readouts >= MOST_HEADS:
            raise ModelError(f"{plan.parent.path} has been adapted as often as a model can be; adapt its ancestor")
        self._plan, self._on_progress = plan, on_progress
        recipe = retuning.recipe_for(plan)  # a bad recipe or a missing device is refused before the long work
        torch_device(plan.device)
        labelled = read_labelled(plan.source, "train") if plan.source else []
        folder = face_cache.of_folder(plan.folder, on_progress)
        reference = face_cache.of_folder(plan.genuine, on_progress) if plan.genuine else face_cache.of_files([])
        genuine, forged = (
            face_cache.of_files([file.path for file in labelled if file.forged == kind], on_progress) for kind in (0, 1)
        )
        sets = folder, reference, genuine, forged
        self._census, self._unreadable = folder.census, tuple(each for one in sets for each in one.census.unreadable)
        self._given = source.Given(folder.files, reference.files, genuine.files, forged.files, plan.labels)
        self._recipe = retuning.suited(recipe, plan, self._given)
        self._redrawn = self._recipe.adaptation.reconstructions if self._recipe and not forged.files else 0
        key = hashlib.sha256(" ".join([plan.parent.sha256, *(file.sha256 for file in self._given.files)]).encode())
        self._saved = cache("adaptation") / key.hexdigest()[:32]

    def parent_network(self) -> Detector:
        return placed(load_network(self._plan.parent, self._on_progress), self._plan.device)

    def measurer(self) -> Measurer:
        given, effort = self._given, THOROUGH if self._plan.thorough else QUICK
        genuine = given.reference or given.genuine
        known = {file.sha256 for file in genuine}
        unknown = [file for file in given.folder if file.sha256 not in known]
        sets = {Role.UNKNOWN: unknown, Role.GENUINE: genuine, Role.FORGED: given.forged[: effort.trials]}
        return Measurer(sets, self._plan.parent.card.crop, effort, self._plan.labels)

    def seconds(self, for_each_crop: float) -> float:
        measurer, trained = self.measurer(), 0
        if recipe := self._recipe:
            steps = sum(steps_of(recipe, self._given.domains(self._given.folder)))
            trained = measurer.crops + _TRAINING_COST * 4 * recipe.pairs * steps
            trained += _REDRAWING_COST * self._redrawn
        fitting = 10 + 25 * (len(measurer.files) / 2000) ** 3
        return (measurer.crops + trained) * for_each_crop + fitting

    def run(self, out: Path) -> Adaptation:
        result = Adaptation(self._census, self._unreadable, rejected=self._census.shortfall)
        if result.rejected:
            return result
        measurer = self.measurer()
        if shortfall := replace(self._census, used=len(measurer.files_of(Role.UNKNOWN))).shortfall:
            return replace(result, rejected=f"{shortfall} The others are among the genuine files.")
        if self._redrawn:  # a laboratory with no network learns that it is missing before the long work
            backbone_file(AUTOENCODER, self._on_progress)
        with saved_work(self._saved, self._on_progress):
            return self._adapt(measurer, result, out)

    def _adapt(self, measurer: Measurer, result: Adaptation, out: Path) -> Adaptation:
        network, parents = self.parent_network(), self._plan.parent.card.thresholds
        table = measurer.measure(network, self._saved / "parent", "Measuring the faces", self._on_progress)
        decision = decide(table, parents, self._on_progress)
        chosen: _Candidate | None = None
        checks: tuple[Check, ...] = (retuning.NOT_TRIED,) if self._plan.thorough and not self._recipe else ()
        # Tuning could win its contest by learning a camera, or by luck in a folder with no forgeries.
        if self._recipe and (decision.promising or self._plan.recipe or self._plan.source):
            chosen, check = self._tune(network, self._recipe, measurer, table, decision)
            checks = (check,)
        elif self._recipe:
            checks = (retuning.UNPROMISING,)
        if not chosen:
            checks += decision.checks
        if not chosen and (proposal := decision.proposal):
            network = self.parent_network() if self._recipe else network
            proposal.add_to(network, self._plan.parent.card.crop.pixels)
            chosen = _Candidate(network, proposal.held_out, proposal.thresholds)
        if chosen:
            self._on_progress(Progress("Preparing the review"))
            review = review_of(table, chosen.log_odds, measurer)
            model = save_network(out, chosen.network, self._card(out, chosen.network, chosen.thresholds, checks))
            result = replace(result, model=model, review=review)
        else:
            result = replace(result, rejected=" ".join(check.finding for check in checks if not check.passed))
        doubtful = worth_checking(table, parents)
        return replace(result, checks=checks, worth_checking=tuple(measurer.files[row].path for row in doubtful))

    def _tune(
        self, network: Detector, recipe: Recipe, measurer: Measurer, table: Table, rival: Decision
    ) -> tuple[_Candidate | None, Check]:
        rows, parents = table.of(Role.UNKNOWN), self._plan.parent.card.thresholds
        by_score = rows[np.argsort(table.means(table.faces.log_odds)[rows])]
        data = self._given.domains([measurer.files[row] for row in by_score])
        if not data.genuine:
            return None, Check(retuning.NAME, False, "Not tried: no file can stand for genuine footage.")
        if not self._given.forged:
            data = source.with_made_forgeries(data, recipe, network.device, self._on_progress)
        saved = self._saved / checkpoints_for(data, recipe, "").name
        with retuning.held_to_its_parent(network, recipe.adaptation.keep, [*map(measurer.key_face, rows[:_FAMILIAR])]):
            for progress in tune(network, data, recipe, self._plan.device, saved):
                self._on_progress(progress)
        tuned = measurer.measure(network, saved, "Measuring the faces again", self._on_progress)
        held = np.flatnonzero(np.isin(table.origins, measurer.rows_of(source.held_out(measurer.files))))
        limits, check = retuning.judge(table, tuned, parents, held)
        if check.passed:
            classes = [*map(measurer.rows_of, self._given.held_out_classes() or ())]
            ridge = rival.proposal.held_out if rival.proposal else None
            check = retuning.contest(table, tuned.faces.log_odds, ridge, classes)
        return _Candidate(network, tuned.faces.log_odds, limits) if check.passed else None, check

    def _card(self, out: Path, network: Detector, limits: Thresholds, checks: tuple[Check, ...]) -> ModelCard:
        parent, faces = self._plan.parent, sum(len(file.portraits) for file in self._given.files)
        inherited = parent.card.lineage.adapted_on if parent.card.lineage else {}
        labelled = sum(file.sha256 in self._plan.labels for file in self._given.folder)
        origin = f", but for {labelled} that the examiner labelled" if labelled else ""
        files = inherited | {file.sha256: file.name for file in self._given.files}
        return replace(
            parent.card,
            name=out.stem,
            description=f"Adapted from {parent.card.name} to {self._census.used} files of unknown origin{origin}.",
            architecture=replace(parent.card.architecture, readouts=len(network.added_heads)),
            thresholds=limits.succeeding(parent.card.thresholds),
            validation=(),  # error rates belong to one set of weights
            training_sets=(*parent.card.training_sets, TrainingSet("adaptation", faces, "the laboratory's own")),
            lineage=Lineage(parent.sha256, parent.card.name, files, checks),
        )
