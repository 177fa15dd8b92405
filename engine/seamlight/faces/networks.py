"""The two MediaPipe networks, and the only module that imports MediaPipe."""

import math
import warnings
from typing import Any, NamedTuple

import cv2
import numpy as np
from google.protobuf import text_format
from mediapipe.framework.calculator_pb2 import CalculatorGraphConfig
from mediapipe.framework.formats.rect_pb2 import NormalizedRect
from mediapipe.python.solution_base import SolutionBase
from mediapipe.python.solutions import face_detection  # noqa: F401  (registers the options that the graph names)

from seamlight.faces.geometry import crop_transform, transform_points
from seamlight.faces.records import Region
from seamlight.pictures import Floats, Picture

DETECTOR_PIXELS = 192
_MESH_PIXELS = 192
_MESH_MARGIN = 1.5

# The ready-made FaceDetection ignores the threshold that it is given and keeps 0.6, which loses most small faces.
_DETECTOR_GRAPH = """
input_stream: "image"
output_stream: "detections"
node { calculator: "FaceDetectionFullRange" input_stream: "IMAGE:image" output_stream: "DETECTIONS:detections"
       node_options { [type.googleapis.com/mediapipe.FaceDetectionOptions] {
           min_score_thresh: 0.2 delegate { xnnpack { num_threads: 1 } } } } }
"""

# The ready-made FaceMesh runs its own detector first and keeps state between calls. This is the mesh alone.
_MESH_GRAPH = """
input_stream: "image"
input_stream: "roi"
output_stream: "landmarks"
node { calculator: "FaceLandmarkCpu" input_stream: "IMAGE:image" input_stream: "ROI:roi"
       output_stream: "LANDMARKS:landmarks" }
"""

warnings.filterwarnings("ignore", message="SymbolDatabase.GetPrototype")


class Detection(NamedTuple):
    region: Region
    certainty: float


class FaceNetworks:
    def __init__(self) -> None:
        self._detector = SolutionBase(graph_config=text_format.Parse(_DETECTOR_GRAPH, CalculatorGraphConfig()))
        self._mesh = SolutionBase(graph_config=text_format.Parse(_MESH_GRAPH, CalculatorGraphConfig()))
        self._whole = NormalizedRect(x_center=0.5, y_center=0.5, width=1, height=1)

    def detect(self, picture: Picture, left: float, top: float, side: float) -> list[Detection]:
        """Faces in one square of the picture, which may reach past its edges."""
        # Cut at twice the size and averaged down: sampling alone would turn a small face into noise.
        scale, size = side / (2 * DETECTOR_PIXELS), (2 * DETECTOR_PIXELS,) * 2
        to_picture = np.array([[scale, 0, left], [0, scale, top]])
        view = cv2.warpAffine(picture, to_picture, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
        view = cv2.resize(view, (DETECTOR_PIXELS, DETECTOR_PIXELS), interpolation=cv2.INTER_AREA)
        return [
            _detection(found, left, top, side) for found in self._detector.process({"image": view}).detections or ()
        ]

    def landmarks(self, picture: Picture, near: Region) -> Floats | None:
        """468 x 3 mesh points in the picture's pixels, or None where the network sees no face."""
        matrix = crop_transform(near, _MESH_PIXELS, _MESH_MARGIN)
        view = cv2.warpAffine(picture, matrix, (_MESH_PIXELS, _MESH_PIXELS))
        found = self._mesh.process({"image": view, "roi": self._whole}).landmarks
        if found is None:
            return None
        points = np.array([(point.x, point.y, point.z) for point in found.landmark], np.float32)
        points[:, :2] = transform_points(points * _MESH_PIXELS - 0.5, cv2.invertAffineTransform(matrix))
        points[:, 2] *= near.side * _MESH_MARGIN
        return points

    def close(self) -> None:
        self._detector.close()
        self._mesh.close()


def _detection(found: Any, left: float, top: float, side: float) -> Detection:
    box = found.location_data.relative_bounding_box
    one_eye, other_eye = found.location_data.relative_keypoints[:2]
    region = Region(
        left + (box.xmin + box.width / 2) * side,
        top + (box.ymin + box.height / 2) * side,
        box.height * side,
        math.degrees(math.atan2(other_eye.y - one_eye.y, other_eye.x - one_eye.x)),
    )
    return Detection(region, found.score[0])
