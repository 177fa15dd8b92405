"""Everything that an adaptation has measured, as one row for each file and each trial picture."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from seamlight.core.arrays import Floats, Indices
from seamlight.training.features import Features


class Role(IntEnum):
    UNKNOWN = 0
    GENUINE = 1
    FORGED = 2  # of a labelled source
    COPY = 3  # a face that is probably genuine, degraded
    BLEND = 4  # such a face, forged on the spot


@dataclass(frozen=True)
class Table:
    faces: Features  # in the order of their rows
    starts: Indices  # each row's first face
    roles: Indices
    origins: Indices  # the row that a copy or a blend was made from; for a file, its own
    tagged: Mapping[int, bool] = frozendict()  # whether the examiner knows a row of the folder to be altered

    def of(self, *roles: Role) -> Indices:
        return np.flatnonzero(np.isin(self.roles, roles))

    def known(self, altered: bool) -> Indices:
        return np.array([row for row, label in self.tagged.items() if label == altered], int)

    def means(self, of_faces: Floats) -> Floats:
        counts = np.diff(self.starts, append=len(self.faces)).astype(np.float32)
        return np.asarray((np.add.reduceat(of_faces, self.starts).T / counts).T)

    def peaks(self, of_faces: Floats) -> Floats:
        """A file is held to its highest face, which no analysis of those frames would exceed."""
        return np.maximum.reduceat(of_faces, self.starts)

    @cached_property
    def row_of_face(self) -> Indices:
        return np.repeat(np.arange(len(self.starts)), np.diff(self.starts, append=len(self.faces)))

    @cached_property
    def zones(self) -> Floats:
        """A trial picture differs from its file by just what was done to the file's first face."""
        rows = self.means(self.faces.zones)
        made = self.of(Role.COPY, Role.BLEND)
        rows[made] += rows[self.origins[made]] - self.faces.zones[self.starts[self.origins[made]]]
        return rows
