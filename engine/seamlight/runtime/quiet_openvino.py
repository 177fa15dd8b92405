"""OpenVINO, which reports its use to Intel unless its telemetry module cannot be imported. Import it only from here."""

import sys

sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import openvino as ov  # noqa: E402

__all__ = ["ov"]
