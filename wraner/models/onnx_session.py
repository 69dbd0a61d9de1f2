"""The one place that starts ONNX Runtime."""

import os
from functools import cache
from pathlib import Path

# ONNX Runtime reports to its makers unless this is set before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# For our short passes, its plain attention is the faster one.
os.environ.setdefault("ORT_GQA_DISABLE_FLASH_ATTENTION", "1")

import numpy as np
from onnx import parser
from onnxruntime import InferenceSession, SessionOptions

GRAPH_FILE = "model.onnx"
_CPU = ["CPUExecutionProvider"]


def open_session(folder: Path, threads: int) -> InferenceSession:
    options = SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # No two calls have the same shapes, so a memory plan for each would only pile up.
    options.enable_mem_pattern = False
    # The encoder and the LLM take turns on the same cores: neither may spin while it waits.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if _fast_product_overflows():
        options.add_session_config_entry("session.x64quantprecision", "1")
    return InferenceSession(folder / GRAPH_FILE, options, _CPU)


@cache
def _fast_product_overflows() -> bool:
    """It does on x86 without VNNI. The exact product is half as fast, so it is used only there."""
    model = parser.parse_model(
        """<ir_version: 10, opset_import: ["" : 21]>
        probe (uint8[8, 64] a, int8[64, 16] b) => (int32[8, 16] c) { c = MatMulInteger(a, b) }"""
    )
    largest = {"a": np.full((8, 64), 255, np.uint8), "b": np.full((64, 16), 127, np.int8)}
    session = InferenceSession(model.SerializeToString(), providers=_CPU)
    [product] = session.run(None, largest)
    return bool((product != 64 * 255 * 127).any())
