"""A Hugging Face encoder as an ONNX graph with 8-bit weights."""

import logging
import shutil
import warnings
from pathlib import Path

import onnx
import torch
import transformers
from transformers import AutoConfig, AutoModel

from wraner.models.hub import model_folder
from wraner.models.onnx_session import GRAPH_FILE

# Words of one type are most alike in the middle layers, so the rest are never run.
_DEPTH_SHARE = 2 / 3


class TorchEncoder(torch.nn.Module):
    """Token ids ``[tokens]`` to hidden states ``[tokens, dimensions]``."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        config = AutoConfig.from_pretrained(folder)
        config.num_hidden_layers = round(config.num_hidden_layers * _DEPTH_SHARE)
        # The layers left out would each be reported as a surprise.
        transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        self.model = AutoModel.from_pretrained(
            folder, config=config, dtype=torch.float32, attn_implementation="eager"
        )
        self.eval()

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        states: torch.Tensor = self.model(input_ids=ids[None]).last_hidden_state[0]
        return states


def convert_encoder(name: str, target: Path) -> None:
    source = model_folder(name)
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            TorchEncoder(source),
            (torch.full([8], 5),),
            target / GRAPH_FILE,
            input_names=["ids"],
            output_names=["states"],
            dynamic_axes={"ids": {0: "tokens"}},
            dynamo=False,
        )
    onnx.save(_quantised(onnx.load(target / GRAPH_FILE)), target / GRAPH_FILE)


def _quantised(model: onnx.ModelProto) -> onnx.ModelProto:
    """Activations get a scale for each small block, which an encoder's outliers call for."""
    # Imported late: `onnx_session` has to turn telemetry off first.
    from onnxruntime.quantization import matmul_nbits_quantizer

    matmul_nbits_quantizer.logger.setLevel(logging.WARNING)
    quantiser = matmul_nbits_quantizer.MatMulNBitsQuantizer(
        model, bits=8, block_size=32, is_symmetric=True, accuracy_level=4
    )
    quantiser.process()
    quantised: onnx.ModelProto = quantiser.model.model
    return quantised
