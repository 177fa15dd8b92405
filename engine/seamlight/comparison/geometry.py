"""Where one picture lies in another.

A transform is 3 × 3 and maps full-size coordinates, measured from the picture's corner, so that it holds for reduced
copies of any size.
"""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from seamlight.core.arrays import Floats, Indices, Picture
from seamlight.faces.records import Box
from seamlight.media.display import reduced
from seamlight.media.facts import MediaFacts

_MOST_KEYPOINTS = 500
_LEAST_MATCHES = 6
_MOST_STRETCH = 2.0  # of one axis against the other
_MOST_SCALE = 20.0
_FLAT, _DARK = 12, 60  # grey levels, for telling bars


class View(NamedTuple):
    """A box of a full-size picture, at some resolution."""

    pixels: Picture
    box: Box

    @property
    def to_full(self) -> Floats:
        return grid(self.box, self.pixels.shape[1::-1])

    @property
    def edges_to_full(self) -> Floats:
        """For a box, which is measured from the corners of its pixels and not their centres."""
        return self.to_full @ np.array([[1, 0, -0.5], [0, 1, -0.5], [0, 0, 1]])


class Keypoints(NamedTuple):
    points: Floats
    descriptors: Indices


def grid(box: Box, size: tuple[int, ...]) -> Floats:
    """From the pixels of a view of this size to full-size coordinates."""
    across, down = box.width / size[0], box.height / size[1]
    return np.array([[across, 0, box.x + across / 2], [0, down, box.y + down / 2], [0, 0, 1]])


def whole_of(facts: MediaFacts) -> Box:
    return Box(0, 0, facts.width, facts.height)


def fitted(box: Box, longest: float) -> tuple[int, int]:
    scale = longest / max(box.width, box.height)
    return max(8, round(box.width * scale)), max(8, round(box.height * scale))


def apply(transform: Floats, points: Floats) -> Floats:
    return points @ transform[:2, :2].T + transform[:2, 2]


def bounds(transform: Floats, box: Box, within: Box) -> Box:
    """Around where a box lands. It is empty if that is outside `within`."""
    corners = apply(transform, np.array([(0, 0), (1, 0), (0, 1), (1, 1)]) * box[2:] + box[:2])
    low, high = (np.clip(each, within[:2], np.add(within[:2], within[2:])) for each in (corners.min(0), corners.max(0)))
    return Box(*(int(each) for each in (*low.round(), *(high.round() - low.round()))))


def between(source: Box, target: Box, mirrored: bool) -> Floats:
    flip = np.diag([-1.0 if mirrored else 1.0, 1, 1])
    return grid(target, (1, 1)) @ flip @ np.linalg.inv(grid(source, (1, 1)))


def warp(source: View, to_source: Floats, box: Box, size: tuple[int, ...]) -> Picture:
    """`source` as it would look in a view of `box`, in the other picture."""
    shrink = np.sqrt(abs(np.linalg.det(np.linalg.inv(source.to_full) @ to_source @ grid(box, size))))
    if shrink > 1.1:  # a warp only samples, which would alias
        smaller = [max(1, round(side / shrink)) for side in source.pixels.shape[1::-1]]
        source = View(reduced(source.pixels, smaller), source.box)
    matrix = (np.linalg.inv(source.to_full) @ to_source @ grid(box, size))[:2]
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(source.pixels, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def covered(content: Box, to_source: Floats, box: Box, size: tuple[int, ...], margin: int) -> Indices:
    """Which pixels of a view of `box` fall in the other picture's `content`, and not near an edge."""
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * content[2:] + content[:2]
    outline = apply(np.linalg.inv(to_source @ grid(box, size)), corners).round().astype(np.int32)
    mask = cv2.fillConvexPoly(np.zeros(size[::-1], np.uint8), outline, 1)
    return cv2.erode(mask, np.ones((2 * margin + 1,) * 2, np.uint8), borderValue=0) > 0


def without_bars(brightest: View, margin: int = 2) -> Box:
    """`brightest` has each pixel's highest value over time. The `margin` beside a bar is smeared, and goes too."""
    pixels, whole = brightest
    edges = []
    for axis in (0, 1):
        low, high = np.percentile(pixels, (2, 98), axis)
        if not (filled := np.flatnonzero((high - low > _FLAT) | (high > _DARK))).size:
            return whole
        first, last = int(filled[0]), int(filled[-1]) + 1
        edges.append((first + margin * (first > 0), last - margin * (last < len(low))))
    (left, right), (top, bottom) = edges
    content = bounds(brightest.edges_to_full, Box(left, top, right - left, bottom - top), whole)
    return content if right > left and bottom > top else whole


def keypoints(view: View, mirrored: bool = False) -> Keypoints:
    pixels = cv2.normalize(view.pixels, None, 0, 255, cv2.NORM_MINMAX)
    sift = cv2.SIFT_create(_MOST_KEYPOINTS, contrastThreshold=0.015)
    found, descriptors = sift.detectAndCompute(cv2.flip(pixels, 1) if mirrored else pixels, None)
    points = np.array([each.pt for each in found]).reshape(-1, 2)
    if mirrored:
        points[:, 0] = pixels.shape[1] - 1 - points[:, 0]
    return Keypoints(apply(view.to_full, points), np.array(descriptors if found else np.zeros((0, 128)), np.uint8))


def matches(ours: Keypoints, theirs: Keypoints) -> tuple[Floats, Floats]:
    """Points that are each other's nearest, and pass Lowe's ratio test."""
    if min(len(ours.points), len(theirs.points)) < _LEAST_MATCHES:
        return ours.points[:0], theirs.points[:0]
    first, second = (each.descriptors.astype(np.float32) for each in (ours, theirs))
    distances = (first**2).sum(1)[:, None] + (second**2).sum(1) - 2 * first @ second.T
    nearest, (best, runner_up) = distances.argmin(1), np.partition(distances, 1, axis=1)[:, :2].T
    good = (best < 0.8**2 * runner_up) & (distances.argmin(0)[nearest] == np.arange(len(first)))
    return ours.points[good], theirs.points[nearest[good]]


def fit(ours: Floats, theirs: Floats, tolerance: float) -> tuple[Floats, int] | None:
    """The transform that most of these pairs of points agree on, and how many do."""
    if len(ours) < _LEAST_MATCHES:
        return None
    matrix, agree = cv2.estimateAffine2D(
        *np.array([ours, theirs], np.float32), ransacReprojThreshold=tolerance, maxIters=500
    )
    if matrix is None or agree.sum() < _LEAST_MATCHES or not np.isfinite(matrix).all():
        return None
    long, short = np.linalg.svd(matrix[:, :2], compute_uv=False)
    plausible = 1 / _MOST_SCALE < short <= long < min(_MOST_SCALE, _MOST_STRETCH * short)
    return (np.vstack([matrix, (0, 0, 1)]), int(agree.sum())) if plausible else None


def refined(transform: Floats, pairs: Iterable[tuple[View, View]], content: Box) -> Floats:
    """To a fraction of a pixel, by tracking corners. What was altered in one picture is outvoted by the rest."""
    ours: list[Floats] = [np.zeros((0, 2))]
    theirs, pixel = ours.copy(), 1.0
    for view, other in pairs:
        size, pixel = view.pixels.shape[1::-1], view.to_full[0, 0]
        both = view.pixels, warp(other, transform, view.box, size)
        first, second = (np.clip(128 + 30 * detail(each), 0, 255).astype(np.uint8) for each in both)
        mask = covered(content, transform, view.box, size, 4).astype(np.uint8)
        if (corners := cv2.goodFeaturesToTrack(first, max(size) // 2, 0.003, max(size) / 32, mask=mask)) is not None:
            moved, found, _ = cv2.calcOpticalFlowPyrLK(first, second, corners, None, winSize=(13, 13), maxLevel=1)
            ours.append(apply(view.to_full, corners.reshape(-1, 2)[found.ravel() > 0]))
            theirs.append(apply(view.to_full, moved.reshape(-1, 2)[found.ravel() > 0]))
    correction = fit(np.vstack(ours), np.vstack(theirs), 0.8 * pixel)
    return transform @ correction[0] if correction else transform


def detail(grey: Picture) -> Floats:
    """Edges and texture at an even contrast, which colour grading leaves much as they are."""
    fine = grey.astype(np.float32)
    fine -= cv2.blur(fine, (7, 7))
    return fine / np.sqrt(cv2.blur(fine * fine, (15, 15)).clip(0) + 16)
