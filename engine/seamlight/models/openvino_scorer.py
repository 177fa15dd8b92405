"""Scoring on a CPU with OpenVINO. Once a model is converted and cached, torch is never imported."""

import queue
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

lazy import torch

from seamlight.core.arrays import Floats, Picture
from seamlight.core.progress import OnProgress, Progress
from seamlight.errors import ModelError
from seamlight.faces.records import NO_MOTION
from seamlight.models.backbones import backbone_files
from seamlight.models.file import Model
from seamlight.models.scorer import LogOdds, Runtime, Scorer
from seamlight.runtime.compiled import Compilation, processor_abilities, processor_name
from seamlight.runtime.quiet_openvino import ov
from seamlight.runtime.worker import Worker
lazy from seamlight.models.detector import Scoring
lazy from seamlight.models.networks import load_network

# Two threads that first touch a tensor's data at once deadlock in OpenVINO's bindings, holding the GIL.
_bindings = threading.Lock()
_PRECISIONS = {"f32": "fp32", "f16": "fp16"}


class OpenVinoScorer(Scorer):
    """Each core scores one face at a time: faster than sharing a batch, and no score depends on its neighbours."""

    def __init__(self, model: Model, on_progress: OnProgress) -> None:
        super().__init__(model)
        self._compiled = compiled = _compiled(model, on_progress)
        precision = compiled.get_property("INFERENCE_PRECISION_HINT").get_type_name()
        self.runtime = Runtime("OpenVINO", processor_name(), _PRECISIONS.get(precision, precision))
        streams = compiled.get_property("OPTIMAL_NUMBER_OF_INFER_REQUESTS")
        self._idle: queue.SimpleQueue[ov.InferRequest] = queue.SimpleQueue()
        for _ in range(streams):
            self._idle.put(compiled.create_infer_request())
        self._pool = ThreadPoolExecutor(streams, "scorer")

    def submit(self, crop: Picture, motion: Floats = NO_MOTION) -> Future[LogOdds]:
        return self._pool.submit(self._score, crop, motion)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _score(self, crop: Picture, motion: Floats) -> LogOdds:
        request = self._idle.get()
        try:
            with _bindings:
                request.start_async([crop[None], motion[None]])
            request.wait()
            with _bindings:
                return self._named(request.get_output_tensor().data[0].tolist())
        finally:
            self._idle.put(request)


def _compiled(model: Model, on_progress: OnProgress) -> ov.CompiledModel:
    # The architectures' source is part of the key, so that an update never scores with a stale graph.
    source = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    precision = "bf16" if "BF16" in processor_abilities() else "f32"
    settings: dict[str, object] = {"PERFORMANCE_HINT": "THROUGHPUT", "INFERENCE_PRECISION_HINT": precision}
    compilation = Compilation("openvino", source + model.network_sha256().encode(), settings)
    if not compilation.is_stored():
        backbone_files(model.card, on_progress)
        # In a child, so that torch's gigabyte is given back afterwards.
        with closing(Worker(None, "model converter", ModelError)) as worker:
            worker.watch(partial(_convert, model, compilation), on_progress)
    return compilation.load()


def _convert(model: Model, compilation: Compilation, on_progress: OnProgress) -> None:
    stage = "Preparing the detector for this processor (once)"
    on_progress(Progress(stage, 0, 3))
    network = Scoring(load_network(model))
    on_progress(Progress(stage, 1, 3))
    pixels = model.card.crop.pixels
    example = torch.zeros(1, pixels, pixels, 3, dtype=torch.uint8), torch.zeros(1, len(NO_MOTION))
    with torch.no_grad():
        converted = ov.convert_model(torch.export.export(network, example), input=[each.shape for each in example])
    on_progress(Progress(stage, 2, 3))
    compilation.store(converted)
