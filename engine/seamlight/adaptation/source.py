"""The domains of DomainForensics. Where no source is given, it is made from faces of the folder's own kind.

The method aligns whatever differs between source and target, so the two must differ in little but the forgery.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import torch

from seamlight.adaptation.intake import UsableFile
from seamlight.core.progress import OnProgress
from seamlight.datasets.autoencoder import reconstructions
from seamlight.datasets.blends import DECODED
from seamlight.datasets.pairs import BlendedPairs, LabelledPairs, Pool
from seamlight.datasets.portraits import Portrait
from seamlight.training.mix import Source, plain_mix
from seamlight.training.recipes import Recipe
from seamlight.training.tuning import TrainingFaces

_DECODED_SHARE = _TAGGED_SHARE = 0.5  # against the blends' 1
_FEWEST_HELD_OUT = 3  # of each class


@dataclass(frozen=True)
class Given:
    """The files of a `Plan`."""

    folder: Sequence[UsableFile]
    reference: Sequence[UsableFile]
    genuine: Sequence[UsableFile]  # of the labelled source
    forged: Sequence[UsableFile]
    labels: Mapping[str, bool]

    @property
    def files(self) -> list[UsableFile]:
        return [*self.folder, *self.reference, *self.genuine, *self.forged]

    @property
    def known_genuine(self) -> list[Portrait]:
        """Those that may be learned from."""
        return taught(self.genuine) or taught(self.reference)

    def tagged(self, altered: bool) -> list[UsableFile]:
        return [file for file in self.folder if self.labels.get(file.sha256) == altered]

    def domains(self, by_score: Sequence[UsableFile]) -> TrainingFaces:
        """`by_score` is the folder from its lowest score up. Its first third stands in for missing genuine files."""
        safest = [file for file in by_score if file.sha256 not in self.labels][: len(by_score) // 3]
        genuine = (self.known_genuine or taught(safest)) + taught(self.tagged(False))
        return TrainingFaces(genuine, taught(self.forged or self.tagged(True)), taught(by_score))

    def held_out_classes(self) -> list[set[str]] | None:
        """By hash, the best files for showing which model ranks better: genuine ones, and those to rank above them."""
        for classes in (
            (self.reference, self.folder),
            (self.tagged(False), self.tagged(True)),
            (self.genuine, self.forged),
            (self.genuine, self.folder),
        ):
            genuine, others = map(held_out, classes)
            if min(len(genuine), len(others - genuine)) >= _FEWEST_HELD_OUT:
                return [genuine, others - genuine]
        return None


def held_out(files: Sequence[UsableFile]) -> set[str]:
    """The hashes of a quarter of them."""
    return {file.sha256 for file in files if file.sha256[-1] in "0123"}


def taught(files: Sequence[UsableFile]) -> list[Portrait]:
    unseen = held_out(files)
    return [portrait for file in files if file.sha256 not in unseen for portrait in file.portraits]


def with_made_forgeries(
    data: TrainingFaces, recipe: Recipe, device: torch.device, on_progress: OnProgress
) -> TrainingFaces:
    """Blends of its genuine faces, and some of those faces redrawn by the autoencoder."""
    mix = plain_mix(data.genuine, (), recipe)
    if count := min(recipe.adaptation.reconstructions, len(data.genuine)):
        chosen = data.genuine[:: len(data.genuine) // count][:count]
        redrawn = Pool(reconstructions(chosen, device, on_progress))
        mix.append(Source(BlendedPairs(redrawn, dict.fromkeys(sorted(DECODED), 1.0)), _DECODED_SHARE))
    if data.forged:
        mix.append(Source(LabelledPairs(Pool(data.genuine), Pool(data.forged)), _TAGGED_SHARE))
    return replace(data, mix=mix)
