"""The face finder's model files. It imports nothing heavy, so a run can record them without loading them."""

from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from seamlight.core.storage import sha256_of

MODEL_FILES = {
    name: str(distribution("mediapipe").locate_file(name))
    for name in (
        "mediapipe/modules/face_detection/face_detection_full_range_sparse.tflite",
        "mediapipe/modules/face_landmark/face_landmark.tflite",
    )
}


@cache
def weight_hashes() -> dict[str, str]:
    return {Path(path).stem: sha256_of(Path(path)) for path in MODEL_FILES.values()}
