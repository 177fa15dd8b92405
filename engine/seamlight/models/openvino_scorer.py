"""Scoring on a CPU with OpenVINO. Once a model is converted and cached, torch is never imported."""

import queue
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np

from seamlight.core.arrays import Floats, Picture
from seamlight.core.progress import OnProgress
from seamlight.errors import ModelError
from seamlight.faces.records import NO_MOTION
from seamlight.models.backbones import backbone_files
from seamlight.models.file import Model
from seamlight.models.scorer import LogOdds, Runtime, Scorer
from seamlight.runtime.compiled import Compilation, processor_abilities, processor_name
from seamlight.runtime.quiet_openvino import ov
from seamlight.runtime.worker import Worker
lazy from seamlight.models.conversion import convert

# Two threads that first touch a tensor's data at once deadlock in OpenVINO's bindings, holding the GIL.
_bindings = threading.Lock()


class OpenVinoScorer(Scorer):
    """Each core scores one face at a time: faster than sharing a batch, and no score depends on its neighbours.

    A video head's backbone is a graph of its own, so that a still need not go through it.
    """

    def __init__(self, model: Model, on_progress: OnProgress) -> None:
        super().__init__(model)
        bf16 = "BF16" in processor_abilities()
        self.runtime = Runtime("OpenVINO", processor_name(), "bf16" if bf16 else "fp32")
        self._has_added_heads = bool(model.card.architecture.readouts)
        self._idle: queue.SimpleQueue[list[ov.InferRequest]] = queue.SimpleQueue()
        # Loading takes as long as opening the first file and finding its faces, so the two are done side by side.
        loader = ThreadPoolExecutor(1, "loader")
        self._pool = loader.submit(self._load, _stored(model, bf16, on_progress))
        loader.shutdown(wait=False)

    def submit(self, crop: Picture, motion: Floats = NO_MOTION) -> Future[LogOdds]:
        return self._pool.result().submit(self._score, crop, motion)

    def close(self) -> None:
        if not self._pool.exception():
            self._pool.result().shutdown(cancel_futures=True)

    def _load(self, compilations: list[Compilation]) -> ThreadPoolExecutor:
        self._graphs = [each.load() for each in compilations]
        self._unread = [np.zeros(graph.output().shape, np.float32) for graph in self._graphs[1:]]
        streams = self._graphs[0].get_property("OPTIMAL_NUMBER_OF_INFER_REQUESTS")
        for _ in range(streams):
            self._idle.put([graph.create_infer_request() for graph in self._graphs])
        return ThreadPoolExecutor(streams, "scorer")

    def _score(self, crop: Picture, motion: Floats) -> LogOdds:
        scoring, *reading = requests = self._idle.get()
        try:
            needed = self._has_added_heads or motion.any()
            texture = [_run(request, crop[None]) for request in reading] if needed else self._unread
            return self._named(_run(scoring, crop[None], motion[None], *texture)[0].tolist())
        finally:
            self._idle.put(requests)


def _run(request: ov.InferRequest, *inputs: Floats) -> Floats:
    with _bindings:
        request.start_async(list(inputs))
    request.wait()
    with _bindings:
        return np.array(request.get_output_tensor().data)


def _stored(model: Model, bf16: bool, on_progress: OnProgress) -> list[Compilation]:
    """The scoring graph, and then the video head's if there is one."""
    architecture = model.card.architecture
    # The architectures' source is part of the key, so that an update never scores with a stale graph.
    source = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    # Left to OpenVINO, bf16 takes in the pixels and the residual stream too, which doubles a ViT's rounding error.
    by_layer = bf16 and architecture.kind == "low_rank_vit"
    precision = "dynamic" if by_layer else "bf16" if bf16 else "f32"
    settings: dict[str, object] = {"PERFORMANCE_HINT": "THROUGHPUT", "INFERENCE_PRECISION_HINT": precision}
    shelves = ("openvino", "openvino-texture") if architecture.video else ("openvino",)
    identity = source + model.network_sha256().encode()
    compilations = [Compilation(shelf, identity, settings) for shelf in shelves]
    if not all(each.is_stored() for each in compilations):
        backbone_files(model.card, on_progress)
        # In a child, so that torch's gigabyte is given back afterwards.
        with closing(Worker(None, "model converter", ModelError)) as worker:
            worker.watch(partial(_convert, model, compilations, by_layer), on_progress)
    return compilations


def _convert(model: Model, compilations: list[Compilation], by_layer: bool, on_progress: OnProgress) -> None:
    """Runs in the child, so that only the child imports torch."""
    for compilation, graph in zip(compilations, convert(model, by_layer, on_progress), strict=True):
        compilation.store(graph)
