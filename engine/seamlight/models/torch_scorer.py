"""Scoring with torch: half precision and batches on a GPU, plain fp32 on the CPU."""

import queue
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from itertools import chain

import torch

from seamlight.core.arrays import Floats, Picture
from seamlight.core.progress import OnProgress
from seamlight.faces.records import NO_MOTION, FaceInput
from seamlight.models.batching import as_batch, moved, within_memory
from seamlight.models.detector import Scoring
from seamlight.models.file import Model
from seamlight.models.networks import load_network, torch_device
from seamlight.models.scorer import LogOdds, Runtime, Scorer

Request = tuple[FaceInput, Future[LogOdds]]


class TorchScorer(Scorer):
    """One thread scores whatever has queued up since its last batch, from any number of files."""

    def __init__(self, model: Model, device: str, on_progress: OnProgress) -> None:
        super().__init__(model)
        self._device = torch_device(device)
        self._half = self._device.type == "cuda"
        self._network = moved(Scoring(load_network(model, on_progress)), self._device)
        self._largest_batch = 1 if self._device.type == "cpu" else 128
        name = torch.cuda.get_device_name(self._device) if self._half else self._device.type.upper()
        self.runtime = Runtime("PyTorch", name, "fp16" if self._half else "fp32")
        self._requests: queue.SimpleQueue[Request | None] = queue.SimpleQueue()
        self._closing = False
        self._thread = threading.Thread(target=self._serve, name="scorer", daemon=True)
        self._thread.start()

    def submit(self, crop: Picture, motion: Floats = NO_MOTION) -> Future[LogOdds]:
        future: Future[LogOdds] = Future()
        if self._closing:
            future.cancel()
        self._requests.put((FaceInput(crop, motion), future))
        return future

    def close(self) -> None:
        self._closing = True
        self._requests.put(None)
        self._thread.join()

    def _serve(self) -> None:
        while not (self._closing and self._requests.empty()):
            waiting = [self._requests.get()]
            while len(waiting) < self._largest_batch and not self._requests.empty():
                waiting.append(self._requests.get())
            batch = []
            for face, future in filter(None, waiting):
                if self._closing:
                    future.cancel()
                if future.set_running_or_notify_cancel():
                    batch.append((face, future))
            self._answer(batch)

    def _answer(self, batch: list[Request]) -> None:
        if not batch:
            return
        try:
            parts = within_memory(self._score, [face for face, _ in batch])
        except Exception as error:
            for _, future in batch:
                future.set_exception(error)
            return
        if len(parts) > 1:
            self._largest_batch = len(parts[0])
        for (_, future), row in zip(batch, chain(*parts), strict=True):
            future.set_result(self._named(row))

    def _score(self, faces: Sequence[FaceInput]) -> list[list[float]]:
        with torch.inference_mode(), torch.autocast("cuda", torch.float16, enabled=self._half):
            return self._network(*as_batch(faces, self._device)).tolist()
