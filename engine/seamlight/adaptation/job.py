"""An adaptation from start to finish. The command line and the wizard both come through here."""

import hashlib
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from seamlight.adaptation import retuning
from seamlight.adaptation.decision import decide
from seamlight.adaptation.intake import FaceCache, UsableFile
from seamlight.adaptation.measuring import QUICK, THOROUGH, Measurer
from seamlight.adaptation.outlook import outlook_of
from seamlight.adaptation.plan import Adaptation, Estimate, Plan
from seamlight.adaptation.review import review_of, worth_checking
from seamlight.adaptation.table import Role, Table
from seamlight.core.progress import OnProgress, Progress, ignore
from seamlight.core.storage import cache, saved_work
from seamlight.datasets.labelled import read_labelled
from seamlight.errors import ModelError
from seamlight.models.card import MOST_HEADS, Check, Lineage, ModelCard, Thresholds, TrainingSet
from seamlight.models.detector import Detector
from seamlight.models.file import refuse_to_overwrite
from seamlight.models.networks import load_network, placed, save_network, torch_device
from seamlight.training.features import features_of
from seamlight.training.job import checkpoints_for
from seamlight.training.tuning import TrainingFaces, steps_of, tune

_TRAINING_COST = 3  # of a crop, against scoring it


def adapt(plan: Plan, out: Path, on_progress: OnProgress = ignore, face_cache: FaceCache | None = None) -> Adaptation:
    """Writes a new model unless it is rejected. Stopped part-way, the same call carries on."""
    refuse_to_overwrite(out)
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
        self._plan, self._on_progress, self._recipe = plan, on_progress, retuning.recipe_for(plan)
        torch_device(plan.device)  # a device that is not there is refused before the long work
        labelled = read_labelled(plan.source, "train") if plan.source else []
        folder = face_cache.of_folder(plan.folder, on_progress)
        reference = face_cache.of_folder(plan.genuine, on_progress) if plan.genuine else face_cache.of_files([])
        genuine, forged = (
            face_cache.of_files([file.path for file in labelled if file.forged == kind], on_progress) for kind in (0, 1)
        )
        self._census, self._folder, self._source = folder.census, folder.files, (genuine.files, forged.files)
        self._reference = reference.files
        self._unreadable = tuple(
            each for file_set in (folder, reference, genuine, forged) for each in file_set.census.unreadable
        )
        self._given = [file for file_set in (folder, reference, genuine, forged) for file in file_set.files]
        key = hashlib.sha256(" ".join([plan.parent.sha256, *(file.sha256 for file in self._given)]).encode())
        self._saved = cache("adaptation") / key.hexdigest()[:32]

    def parent_network(self) -> Detector:
        return placed(load_network(self._plan.parent, self._on_progress), self._plan.device)

    def measurer(self) -> Measurer:
        # What tuning learns from cannot also vouch for it.
        genuine, forged = ([f for f in files if not self._recipe or retuning.is_held_out(f)] for files in self._source)
        effort, genuine = THOROUGH if self._plan.thorough else QUICK, self._reference or genuine
        known = {file.sha256 for file in genuine}
        unknown = [file for file in self._folder if file.sha256 not in known]
        sets = {Role.UNKNOWN: unknown, Role.GENUINE: genuine, Role.FORGED: forged[: effort.trials]}
        return Measurer(sets, self._plan.parent.card.crop, effort, self._plan.labels)

    def seconds(self, for_each_crop: float) -> float:
        measurer, trained = self.measurer(), 0
        if self._recipe:
            trained = measurer.crops + _TRAINING_COST * 4 * self._recipe.pairs * sum(
                steps_of(self._recipe, self._training_faces())
            )
        fitting = 10 + 25 * (len(measurer.files) / 2000) ** 3
        return (measurer.crops + trained) * for_each_crop + fitting

    def run(self, out: Path) -> Adaptation:
        result = Adaptation(self._census, self._unreadable, rejected=self._census.shortfall)
        if result.rejected:
            return result
        measurer = self.measurer()
        if shortfall := replace(self._census, used=len(measurer.files_of(Role.UNKNOWN))).shortfall:
            return replace(result, rejected=f"{shortfall} The others are among the genuine files.")
        with saved_work(self._saved, self._on_progress):
            return self._adapt(measurer, result, out)

    def _adapt(self, measurer: Measurer, result: Adaptation, out: Path) -> Adaptation:
        network, limits = self.parent_network(), self._plan.parent.card.thresholds
        first = table = measurer.measure(network, self._saved / "parent", "Measuring the faces", self._on_progress)
        checks: tuple[Check, ...] = ()
        if self._recipe:
            tuned, limits, check = self._tune(network, measurer, first)
            network, table = (network, tuned) if check.passed else (self.parent_network(), first)
            checks = (check,)
        decision = decide(table, limits, self._on_progress)
        checks, after = checks + decision.checks, table.faces.log_odds
        if decision.proposal:
            decision.proposal.add_to(network, self._plan.parent.card.crop.pixels)
            limits, after = decision.proposal.thresholds, decision.proposal.held_out
        if decision.proposal or table is not first:
            self._on_progress(Progress("Preparing the review"))
            review, card = review_of(first, after, measurer), self._card(out, network, limits, checks)
            result = replace(result, model=save_network(out, network, card), review=review)
        else:
            result = replace(result, rejected=" ".join(check.finding for check in checks if not check.passed))
        doubtful = worth_checking(first, self._plan.parent.card.thresholds)
        return replace(result, checks=checks, worth_checking=tuple(measurer.files[row].path for row in doubtful))

    def _training_faces(self, stand_ins: list[UsableFile] | None = None) -> TrainingFaces:
        """Blends make up for missing forgeries, and `stand_ins` for missing genuine files."""
        genuine = retuning.taught(self._source[0]) or retuning.taught(stand_ins or self._folder)
        return TrainingFaces(genuine, retuning.taught(self._source[1]), retuning.taught(self._folder))

    def _tune(self, network: Detector, measurer: Measurer, first: Table) -> tuple[Table, Thresholds, Check]:
        assert self._recipe
        rows = first.of(Role.UNKNOWN)
        lowest = rows[np.argsort(first.means(first.faces.log_odds)[rows])[: len(rows) // 2]]
        data = self._training_faces([measurer.files[row] for row in lowest])
        saved = self._saved / checkpoints_for(data, self._recipe, "").name
        for progress in tune(network, data, self._recipe, self._plan.device, saved):
            self._on_progress(progress)
        tuned = measurer.measure(network, saved, "Measuring the faces again", self._on_progress)
        seen = [row for row in rows if not retuning.is_held_out(measurer.files[row])]
        held = np.flatnonzero(~np.isin(first.origins, seen))
        return tuned, *retuning.judge(first, tuned, self._plan.parent.card.thresholds, held)

    def _card(self, out: Path, network: Detector, limits: Thresholds, checks: tuple[Check, ...]) -> ModelCard:
        parent, faces = self._plan.parent, sum(len(file.portraits) for file in self._given)
        inherited = parent.card.lineage.adapted_on if parent.card.lineage else {}
        labelled = sum(file.sha256 in self._plan.labels for file in self._folder)
        origin = f", but for {labelled} that the examiner labelled" if labelled else ""
        files = inherited | {file.sha256: file.name for file in self._given}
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
