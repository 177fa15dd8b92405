"""How the parts of a face move over a moment."""

from collections.abc import Iterable

import cv2
import numpy as np

from seamlight.core.arrays import Floats, Picture
from seamlight.faces.finder import FaceFinder
from seamlight.faces.mesh import MOVING_PARTS
from seamlight.faces.records import NO_MOTION, Region
from seamlight.media.source import Frame

# These are part of the model format: a video head has learned from motion that was measured so. No usual frame rate
# comes within a millisecond of a gap, so a container's coarse clock changes nothing.
_GAPS, _LONGEST_GAP = (0.064, 0.19), 0.26  # seconds
_MOST_FRAMES = 12
_CELL, _LEAST_CHANGE = 4, 12  # pixels of a half-size picture that are averaged, and grey levels


def second_frames(times: Floats, frame: int) -> list[int]:
    """Those to measure motion against, nearest first: a moment later, or earlier at the end of the video."""
    forwards = not frame or times[-1] - times[frame] >= _GAPS[0]
    others = times[frame + 1 :] if forwards else times[frame - 1 :: -1]
    gaps = abs(others[:_MOST_FRAMES] - times[frame])
    steps = sorted({1 + int(np.sum(gaps[:-1] < least)) for least in _GAPS})
    return [frame + (n if forwards else -n) for n in steps if len(gaps) and gaps[n - 1] <= _LONGEST_GAP]


def second_picture(picture: Picture, frames: Iterable[Frame]) -> Picture | None:
    """The first that is no repeat of `picture`, or else the last. Slow footage is often padded out to a usual rate."""
    other = None
    for other in (frame.picture() for frame in frames if not frame.damaged):
        change = cv2.absdiff(picture[::2, ::2, 1], other[::2, ::2, 1])
        if cv2.blur(change, (_CELL, _CELL)).max() >= _LEAST_CHANGE:
            break
    return other


def motion_of(finder: FaceFinder, picture: Picture, second: Picture | None, region: Region) -> Floats:
    """Both frames are seen through one window, so that a face which stands still gives no motion."""
    if second is None:
        return NO_MOTION
    before, after = finder.landmarks(picture, region), finder.landmarks(second, region)
    return NO_MOTION if before is None or after is None else displacements(before, after)


def displacements(before: Floats, after: Floats) -> Floats:
    """In mesh radii or radians, laid out as `NO_MOTION` says."""
    meshes = np.array([before, after], float)
    centres = meshes.mean(axis=1)
    radii = np.sqrt(meshes.var(axis=1).sum(axis=1))
    first, second = (meshes - centres[:, None]) / radii[:, None, None]
    left, _, right = np.linalg.svd(second.T @ first)  # the Kabsch algorithm
    turn = left @ right
    head = [*(centres[1] - centres[0])[:2] / radii[0], np.log(radii[1] / radii[0]), *turn[np.triu_indices(3, 1)]]
    within, across = second @ turn - first, (meshes[1] - meshes[0])[:, :2] / radii[0]
    parts = [np.linalg.norm(each[part], axis=1).mean() for each in (within, across) for part in MOVING_PARTS]
    return np.abs([*head, *parts]).astype(np.float32)
