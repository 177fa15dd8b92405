"""MediaPipe's face detector and face mesh. Only its model files are used: OpenVINO runs them, at twice the speed."""

import math
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from seamlight.core.arrays import Floats, Picture
from seamlight.faces.finder import Face
from seamlight.faces.geometry import crop_transform, region_of, transform_points
from seamlight.faces.records import Region
from seamlight.faces.weights import DETECTOR, MESH
from seamlight.runtime.compiled import Compilation
from seamlight.runtime.quiet_openvino import ov

DETECTOR_PIXELS = 192
_CELL = 4  # the detector proposes one box for each square of this many pixels
_LEAST_LOG_ODDS = math.log(0.2 / 0.8)  # MediaPipe's own 0.6 loses most small faces
_SAME_BOX = 0.3  # intersection over union
_MESH_PIXELS = 192
_MESH_MARGIN = 1.5


class Candidate(NamedTuple):
    region: Region
    certainty: float


class FaceNetworks:
    def __init__(self) -> None:
        self._detector, self._mesh = _compiled(DETECTOR), _compiled(MESH)
        centres = (np.arange(DETECTOR_PIXELS // _CELL) + 0.5) * _CELL
        self._anchors = np.stack(np.meshgrid(centres, centres), axis=-1).reshape(-1, 2)

    def detect(self, picture: Picture, left: float, top: float, side: float, angle: float = 0.0) -> list[Candidate]:
        """Faces tilted by about `angle` in one square of the picture, which may reach past its edges."""
        # Cut at twice the size and averaged down: sampling alone would turn a small face into noise.
        scale, size = side / (2 * DETECTOR_PIXELS), (2 * DETECTOR_PIXELS,) * 2
        to_picture = np.array([[scale, 0, left], [0, scale, top]])
        turn = cv2.getRotationMatrix2D((left + side / 2, top + side / 2), -angle, 1)
        to_picture = turn @ np.vstack([to_picture, (0, 0, 1)])
        view = cv2.warpAffine(picture, to_picture, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
        view = cv2.resize(view, (DETECTOR_PIXELS, DETECTOR_PIXELS), interpolation=cv2.INTER_AREA)
        offsets, log_odds = _run(self._detector, view / np.float32(127.5) - 1)
        likely = np.flatnonzero(log_odds >= _LEAST_LOG_ODDS)
        boxes = offsets.reshape(len(log_odds), -1, 2)[likely, :4]  # centre, size, one eye, the other eye
        boxes[:, (0, 2, 3)] += self._anchors[likely, None]
        return [
            Candidate(_region(box * side / DETECTOR_PIXELS, left, top, turn, angle), certainty)
            for box, certainty in _merged(boxes, 1 / (1 + np.exp(-log_odds[likely])))
        ]

    def mesh(self, picture: Picture, near: Region) -> Face | None:
        """One run of the mesh: 468 x 3 points in the picture's pixels, or None where it sees no face."""
        matrix = crop_transform(near, _MESH_PIXELS, _MESH_MARGIN)
        view = cv2.warpAffine(picture, matrix, (_MESH_PIXELS, _MESH_PIXELS))
        found, (log_odds,) = _run(self._mesh, view / np.float32(255))
        if log_odds <= 0:
            return None
        points = found.reshape(-1, 3)
        points[:, :2] = transform_points(points - 0.5, cv2.invertAffineTransform(matrix))
        points[:, 2] *= near.side * _MESH_MARGIN / _MESH_PIXELS
        return Face(region_of(points), points, float(log_odds))


def _compiled(network: Path) -> ov.CompiledModel:
    # Always fp32, so that every processor cuts the same crop. One thread, as the scorer has the other cores.
    settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1}
    compilation = Compilation("face-networks", network.read_bytes(), settings)
    if not compilation.is_stored():
        compilation.store(network)
    return compilation.load()


def _run(network: ov.CompiledModel, view: Floats) -> list[Floats]:
    """Its two outputs, flat: the positions, then the log-odds."""
    return sorted((output.ravel() for output in network(view[None]).values()), key=len, reverse=True)


def _merged(boxes: Floats, certainties: Floats) -> list[tuple[Floats, float]]:
    """Boxes that overlap the most certain one are averaged with it, and so on down."""
    low, high = boxes[:, 0] - boxes[:, 1] / 2, boxes[:, 0] + boxes[:, 1] / 2
    areas, left_over, merged = boxes[:, 1].prod(axis=1), np.argsort(-certainties), []
    while len(left_over):
        best = left_over[0]
        shared = (np.minimum(high[left_over], high[best]) - np.maximum(low[left_over], low[best])).clip(0).prod(axis=1)
        same = (shared > _SAME_BOX * (areas[left_over] + areas[best] - shared)) | (left_over == best)
        merged.append((np.average(boxes[left_over[same]], 0, certainties[left_over[same]]), float(certainties[best])))
        left_over = left_over[~same]
    return merged


def _region(box: Floats, left: float, top: float, turn: Floats, angle: float) -> Region:
    (x, y), (_, height), (across, down) = box[0].tolist(), box[1].tolist(), (box[3] - box[2]).tolist()
    x, y = (turn @ (left + x, top + y, 1)).tolist()
    return Region(x, y, height, angle + math.degrees(math.atan2(down, across)))
