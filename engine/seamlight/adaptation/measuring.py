"""From files to an adaptation's table. This is most of its time, so it is saved as it goes."""

import hashlib
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.random import Generator
from safetensors.numpy import load_file, save_file

from seamlight.adaptation.intake import UsableFile
from seamlight.adaptation.table import Role, Table
from seamlight.core.arrays import Floats, Indices, Picture
from seamlight.core.progress import OnProgress, Progress
from seamlight.core.storage import staged
from seamlight.datasets.blends import PLAIN
from seamlight.datasets.degradations import h264, jpeg, resample
from seamlight.datasets.pairs import BlendedPairs, Pool
from seamlight.faces.records import FaceInput
from seamlight.models.card import Crop
from seamlight.models.detector import Detector
from seamlight.training.features import Features, features_of, joined

_SAVE_EVERY = 128


@dataclass(frozen=True)
class Effort:
    faces: int  # at most; videos give fewer frames to stay within it
    trials: int  # degraded copies, and as many blends
    mirrored: bool  # each face is measured both ways round


QUICK, THOROUGH = Effort(2400, 120, False), Effort(6000, 400, True)


class Measurer:
    def __init__(
        self, sets: Mapping[Role, Sequence[UsableFile]], crop: Crop, effort: Effort, labels: Mapping[str, bool]
    ) -> None:
        self.files = [file for files in sets.values() for file in files]
        self._roles = np.array([role for role, files in sets.items() for _ in files])
        unknown = np.flatnonzero(self._roles == Role.UNKNOWN).tolist()
        self._tagged = {row: labels[sha256] for row in unknown if (sha256 := self.files[row].sha256) in labels}
        self._crop, self._effort = crop, effort
        counts = np.array([len(file.portraits) for file in self.files])
        most = max((n for n in range(1, counts.max() + 1) if counts.clip(0, n).sum() <= effort.faces), default=1)
        self._counts = counts.clip(0, most)
        self._views = self._counts * (1 + effort.mirrored)
        self._trials = min(effort.trials, len(self.files))
        self._tried: Indices | None = None

    @property
    def crops(self) -> int:
        return int(self._views.sum()) + 2 * self._trials

    def files_of(self, role: Role) -> list[UsableFile]:
        return [self.files[row] for row in np.flatnonzero(self._roles == role)]

    def rows_of(self, hashes: Container[str]) -> Indices:
        return np.flatnonzero([file.sha256 in hashes for file in self.files])

    def key_face(self, row: int) -> FaceInput:
        return self.files[row].portraits[0].as_input(self._crop)

    def measure(self, network: Detector, saved: Path, stage: str, on_progress: OnProgress) -> Table:
        """`saved` is a folder for this network alone. A second network is given the same trial pictures."""
        starts = np.cumsum(self._views) - self._views
        faces = _features(network, self._file_crops(), saved, Progress(stage, 0, self.crops), on_progress)
        if self._tried is None:
            self._tried = self._probably_genuine(faces.log_odds[starts])
        tried, progress = self._tried, Progress(stage, len(faces), self.crops)
        made = _features(network, self._trial_crops(tried), saved, progress, on_progress)
        return Table(
            joined([faces, made]),
            np.concatenate([starts, len(faces) + np.arange(len(made))]),
            np.concatenate([self._roles, np.repeat([Role.COPY, Role.BLEND], len(tried))]),
            np.concatenate([np.arange(len(self.files)), tried, tried]),
            self._tagged,
        )

    def _probably_genuine(self, log_odds: Floats) -> Indices:
        """Up to two thirds from the genuine footage; the rest from the half of the folder that scores lowest."""
        rng, unknown = np.random.default_rng(0), np.flatnonzero(self._roles == Role.UNKNOWN)
        low = unknown[np.argsort(log_odds[unknown])[: len(unknown) // 2]]
        low = low[[not self._tagged.get(row) for row in low.tolist()]]
        genuine = rng.permutation(np.flatnonzero(self._roles == Role.GENUINE))[: 2 * self._trials // 3]
        return np.concatenate([genuine, rng.permutation(low)])[: self._trials]

    def _file_crops(self) -> Iterator[FaceInput]:
        for file, count in zip(self.files, self._counts, strict=True):
            for index in np.linspace(0, len(file.portraits) - 1, count).astype(int):
                yield (face := file.portraits[index].as_input(self._crop))
                if self._effort.mirrored:
                    yield face._replace(crop=face.crop[:, ::-1])

    def _trial_crops(self, rows: Indices) -> Iterator[FaceInput]:
        faces, rng = [self.files[row].portraits[0] for row in rows], np.random.default_rng(0)
        for face in faces:
            yield replace(face, picture=_passed_on(rng, face.picture)).as_input(self._crop)
        maker = BlendedPairs(Pool(faces), PLAIN)
        for index, face in enumerate(faces):
            yield replace(maker.forge(rng, index).forged, motion=face.motion).as_input(self._crop)


def _passed_on(rng: Generator, picture: Picture) -> Picture:
    """As a messenger or a site would leave it."""
    if rng.random() < 0.4:
        picture = resample(rng, picture, rng.uniform(0.4, 0.9))
    return h264(picture, int(rng.integers(20, 41))) if rng.random() < 0.6 else jpeg(picture, int(rng.integers(30, 90)))


def _features(
    network: Detector, faces: Iterable[FaceInput], saved: Path, start: Progress, on_progress: OnProgress
) -> Features:
    parts: list[Features] = []
    remaining = iter(faces)
    while chunk := list(islice(remaining, _SAVE_EVERY)):
        path = saved / hashlib.sha256(b"".join(part.tobytes() for face in chunk for part in face)).hexdigest()[:32]
        if not path.exists():
            progress = Progress(start.stage, start.done + _SAVE_EVERY * len(parts), start.total)
            with staged(path) as draft:
                save_file(vars(features_of(network, chunk, progress, on_progress)), draft)
        parts.append(Features(**load_file(path)))
    return joined(parts)
