"""Pairs of a genuine face and a forged one that is as like it as can be had."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from seamlight.core.arrays import Floats
from seamlight.datasets.blends import BLENDS
from seamlight.datasets.portraits import Portrait
from seamlight.faces.mesh import KEY_POINTS

_DONOR_CHOICE = 24
_SHARP_ENOUGH = 170  # pixels; a smaller face shows a blend less, and is drawn less often
_SIZE_CHOICE = 4
_SAME_SCENE_SHARE = 0.7


class Pair(NamedTuple):
    genuine: Portrait
    forged: Portrait
    mask: Floats | None  # of the forgery, where it is known


class Pool(NamedTuple):
    """Faces to draw from. Without `weights`, each is as likely as the next."""

    faces: Sequence[Portrait]
    weights: Floats | None = None
    scenes: Sequence[str] = ()  # of each face; empty where it is not known

    def chances(self, factors: Floats | float = 1.0) -> Floats:
        weights = np.ones(len(self.faces)) * factors * (1 if self.weights is None else self.weights)
        return np.asarray(weights / weights.sum())


class BlendedPairs:
    """Makes its forgeries from genuine faces alone."""

    def __init__(self, genuine: Pool, blends: Mapping[str, float]) -> None:
        self._genuine = genuine.faces
        self._chances = genuine.chances(_sizes(genuine))
        self._blends = [BLENDS[name] for name in blends]
        self._shares = np.array(list(blends.values())) / sum(blends.values())
        self._poses = np.array([_pose(face) for face in self._genuine])
        self._pose_norms = np.square(self._poses).sum(axis=1)

    def draw(self, rng: Generator) -> Pair:
        return self.forge(rng, int(rng.choice(len(self._genuine), p=self._chances)))

    def forge(self, rng: Generator, index: int) -> Pair:
        face = self._genuine[index]
        distances = self._pose_norms - 2 * self._poses @ self._poses[index]  # squared, less a constant
        alike = np.argsort(distances)[1 : _DONOR_CHOICE + 1]
        donors = [self._genuine[each] for each in rng.choice(alike if len(alike) else [index], 2)]
        forgery = self._blends[rng.choice(len(self._blends), p=self._shares)](rng, face, donors)
        return Pair(Portrait(forgery.genuine, face.landmarks), Portrait(forgery.picture, face.landmarks), forgery.mask)


class LabelledPairs:
    """Sets a real forgery against its own scene or else a face of about its size, so that size tells nothing."""

    def __init__(self, genuine: Pool, forged: Pool) -> None:
        self._genuine, self._forged = genuine, forged
        self._chances, self._sizes = (genuine.chances(), forged.chances()), _sizes(genuine)
        self._by_scene = defaultdict(list)
        for index, scene in enumerate(genuine.scenes):
            self._by_scene[scene].append(index)

    def draw(self, rng: Generator) -> Pair:
        index = int(rng.choice(len(self._forged.faces), p=self._chances[1]))
        forged, scene = self._forged.faces[index], self._forged.scenes[index] if self._forged.scenes else ""
        if scene and scene in self._by_scene and rng.random() < _SAME_SCENE_SHARE:
            return Pair(self._genuine.faces[int(rng.choice(self._by_scene[scene]))], forged, None)
        choice = rng.choice(len(self._sizes), _SIZE_CHOICE, p=self._chances[0])
        nearest = choice[np.abs(self._sizes[choice] - min(forged.region.side, _SHARP_ENOUGH)).argmin()]
        return Pair(self._genuine.faces[nearest], forged, None)


def _sizes(pool: Pool) -> Floats:
    return np.array([min(face.region.side, _SHARP_ENOUGH) for face in pool.faces])


def _pose(face: Portrait) -> Floats:
    """The key points, levelled and scaled, so that faces turned and speaking alike lie close together."""
    region = face.region
    points = face.landmarks[KEY_POINTS, :2] @ np.array([1, 1j]) - complex(region.x, region.y)
    points *= np.exp(-1j * np.radians(region.angle)) / region.side
    return np.concatenate([points.real, points.imag])
