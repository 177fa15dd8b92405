"""Grad-CAM for a report. One process draws it for all exhibits, since each would hold a gigabyte of network."""

import threading

from seamlight.core.arrays import Picture
from seamlight.explain.views import FaceView, heat_view
from seamlight.faces.records import FaceInput
from seamlight.models.file import Model
from seamlight.runtime.worker import Worker

PATIENCE = 300  # seconds: loading a large network is one step


class HeatMaps:
    """Safe to share between threads."""

    def __init__(self) -> None:
        self._worker, self._lock = Worker(PATIENCE), threading.Lock()

    def warm_up(self) -> None:
        self._worker.start("seamlight.explain.gradcam")

    def over_face(self, view: FaceView, face: FaceInput, model: Model) -> Picture:
        with self._lock:
            return self._worker.call(heat_view, view, face, model).over_face

    def close(self) -> None:
        self._worker.close()
