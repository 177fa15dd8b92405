"""The face finder's model files. It imports nothing heavy, so a run can record them without loading them."""

from functools import cache

from seamlight.core.storage import sha256_of
from seamlight_resources import FOLDER

DETECTOR = FOLDER / "mediapipe" / "face_detection_full_range_sparse.tflite"
MESH = FOLDER / "mediapipe" / "face_landmark.tflite"


@cache
def weight_hashes() -> dict[str, str]:
    return {path.stem: sha256_of(path) for path in (DETECTOR, MESH)}
