"""Networks compiled for this processor, and kept: loading one takes a fraction of the time that compiling does."""

import hashlib
import os
import re
import shutil
from pathlib import Path

import numpy as np
from filelock import FileLock

from seamlight.core.storage import cache, staged
from seamlight.errors import ModelError
from seamlight.runtime.quiet_openvino import ov

_MOST_KEPT = 4  # on each shelf; a detector takes about 300 MB
_BEFORE_BF16 = re.compile(r"SSE41|AVX|AVX2.*|AVX512_CORE(_VNNI)?")


class Compilation:
    """OpenVINO's own cache is not used, as a process that is killed can leave half a file in it."""

    def __init__(self, shelf: str, identity: bytes, settings: dict[str, object]) -> None:
        self._settings = settings | {"ENABLE_CPU_PINNING": False}  # the decoder shares these cores
        traits = ov.__version__, processor_name(), processor_abilities(), settings
        self._file = cache(shelf) / hashlib.sha256(identity + repr(traits).encode()).hexdigest()[:32] / "network"

    def is_stored(self) -> bool:
        return self._file.exists()

    def store(self, network: ov.Model | Path) -> None:
        exported, folder = ov.Core().compile_model(network, "CPU", self._settings).export_model(), self._file.parent
        with FileLock(cache() / "openvino.lock"):
            if not self.is_stored():
                with staged(folder) as draft:
                    draft.mkdir()
                    (draft / self._file.name).write_bytes(exported.getbuffer())
            for stale in sorted(folder.parent.glob("[!.]*"), key=os.path.getmtime)[:-_MOST_KEPT]:
                shutil.rmtree(stale, ignore_errors=True)

    def load(self) -> ov.CompiledModel:
        """Keep the result for as long as any of its requests: their weights lie in the file that it holds open."""
        os.utime(self._file.parent)
        try:
            mapped = np.memmap(self._file, np.uint8, "c")
            compiled = ov.Core().import_model(ov.Tensor(mapped, shared_memory=True), "CPU", self._settings)
        except (RuntimeError, ValueError) as error:
            raise ModelError(f"{self._file} is damaged. Delete it, and it will be made again") from error
        compiled.mapped = mapped
        return compiled


def processor_name() -> str:
    return str(ov.Core().get_property("CPU", "FULL_DEVICE_NAME")).strip()


def processor_abilities() -> list[str]:
    """OpenVINO reports the hardware's, even where its kernels have been told to use fewer instructions."""
    abilities = list(ov.Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES"))
    if limit := (os.environ.get("ONEDNN_MAX_CPU_ISA") or os.environ.get("DNNL_MAX_CPU_ISA", "")).upper():
        return [limit, *(each for each in abilities if each != "BF16" or not _BEFORE_BF16.fullmatch(limit))]
    return abilities
