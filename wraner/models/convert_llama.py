"""A Llama as an ONNX graph whose matrix products can run in 8 bits.

A few of a Llama's activations are hundreds of times larger than the rest, and leave 8 bits no
room for the others. So the hidden states are rotated, which spreads each outlier over all
dimensions (QuaRot, arXiv 2404.00456). The rotations are folded into the weights, and in float32
they change nothing.
"""

import json
import math
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import torch
from onnx import TensorProto
from tqdm import tqdm

from wraner.arrays import Floats
from wraner.models.graph import RUNTIME_OPS, Graph
from wraner.settings import Precision

# Normalised and rotated, a hidden state's entries are close to standard normal.
_NORMAL_BOUND = 4.2
_MIXED_TOGETHER = 32
# Longer prompts are too slow on a CPU to be of use.
_MAX_CONTEXT = 8192


@torch.inference_mode()
def convert_llama(llama: Any, precision: Precision, target: Path) -> None:
    """Embedding and output tables stay outside the graph: a request reads few of their rows."""
    config, model = llama.config, llama.model
    writer = _Writer(Graph(target, precision), config)
    hidden = writer.graph.input("embedded", [1, "tokens", config.hidden_size])
    for number, layer in enumerate(tqdm(model.layers, desc="Converting", unit="layer")):
        hidden = writer.layer(hidden, layer, number)
    writer.normalise(hidden, [writer.graph.output("states")])
    writer.graph.save()

    tables = {
        "embedding": model.embed_tokens.weight,
        "output": llama.lm_head.weight * model.norm.weight,
    }
    for name, table in tables.items():
        np.save(target / f"{name}.npy", (table @ writer.rotation).half().numpy())
    shutil.copyfile(Path(llama.name_or_path, "tokenizer.json"), target / "tokenizer.json")
    shape = {
        "layers": config.num_hidden_layers,
        "key_heads": config.num_key_value_heads,
        "head_size": config.head_dim,
        "context_tokens": min(config.max_position_embeddings, _MAX_CONTEXT),
        "start_token": config.bos_token_id,
        "rotary_frequencies": model.rotary_emb.inv_freq.tolist(),
        "rotary_gain": model.rotary_emb.attention_scaling,
    }
    (target / "shape.json").write_text(json.dumps(shape))


class _Writer:
    def __init__(self, graph: Graph, config: Any) -> None:
        self.graph = graph
        self._config = config
        self.rotation = _random_rotation(config.hidden_size)
        self._head_rotation = _random_rotation(config.head_dim)
        self._mixing = _hadamard(math.gcd(config.intermediate_size, _MIXED_TOGETHER))
        self._ones = graph.constant(np.ones(config.hidden_size, np.float32))
        graph.input("last_position", [1], TensorProto.INT32)
        graph.input("length", [], TensorProto.INT32)
        graph.input("first_wanted", [1], TensorProto.INT64)
        for name in ("cos", "sin"):
            graph.input(name, ["capacity", config.head_dim // 2])

    def normalise(self, hidden: str, outputs: list[str] | None = None) -> str:
        """RMS normalisation without its gains, which commutes with a rotation."""
        kind, epsilon = "SimplifiedLayerNormalization", self._config.rms_norm_eps
        return self.graph.op(kind, hidden, self._ones, outputs=outputs, epsilon=epsilon)

    def layer(self, hidden: str, layer: Any, number: int) -> str:
        graph = self.graph
        attended = self._attend(hidden, layer, number)
        if number == self._config.num_hidden_layers - 1:
            # From here on, only the positions whose next token is wanted matter.
            rest = "first_wanted", np.array([2**31]), np.array([1])
            hidden, attended = (graph.op("Slice", rows, *rest) for rows in (hidden, attended))
        weight = _by_blocks(layer.self_attn.o_proj.weight, self._head_rotation)
        hidden = graph.op("Add", hidden, *graph.linear(attended, self._writing(weight)))
        return graph.op("Add", hidden, self._feed_forward(hidden, layer))

    def _attend(self, hidden: str, layer: Any, number: int) -> str:
        graph, config, attention = self.graph, self._config, layer.self_attn
        values = _by_blocks(attention.v_proj.weight.T, self._head_rotation).T
        weight = torch.cat([attention.q_proj.weight, attention.k_proj.weight, values])
        reading = self._reading(weight, layer.input_layernorm)
        [packed] = graph.linear(self.normalise(hidden), reading, bound=_NORMAL_BOUND)
        shape = [1, config.num_key_value_heads, "capacity", config.head_dim]
        past = [graph.input(f"past{2 * number + part}", shape) for part in range(2)]
        present = [graph.output(f"present{2 * number + part}") for part in range(2)]
        return graph.op(
            "GroupQueryAttention",
            *(packed, "", "", *past, "last_position", "length", "cos", "sin"),
            outputs=[f"attended{number}", *present],
            domain=RUNTIME_OPS,
            num_heads=config.num_attention_heads,
            kv_num_heads=config.num_key_value_heads,
            do_rotary=1,
        )

    def _feed_forward(self, hidden: str, layer: Any) -> str:
        graph, mlp, norm = self.graph, layer.mlp, layer.post_attention_layernorm
        weights = (self._reading(part.weight, norm) for part in (mlp.gate_proj, mlp.up_proj))
        gate, up = graph.linear(self.normalise(hidden), *weights, bound=_NORMAL_BOUND)
        inner = graph.op("Mul", graph.op("QuickGelu", gate, alpha=1.0, domain=RUNTIME_OPS), up)
        # No rotation folds through the gate, so this one is computed, in small blocks.
        blocks = graph.op("Reshape", inner, np.array([-1, len(self._mixing)]))
        mixed = graph.op("MatMul", blocks, self._mixing.numpy())
        inner = graph.op("Reshape", mixed, np.array([1, -1, self._config.intermediate_size]))
        return graph.linear(inner, self._writing(_by_blocks(mlp.down_proj.weight, self._mixing)))[0]

    def _reading(self, weight: torch.Tensor, norm: Any) -> Floats:
        """``[inputs, outputs]`` for a layer that reads the normalised, rotated hidden state."""
        product: Floats = (self.rotation.T @ (weight * norm.weight).T).numpy()
        return product

    def _writing(self, weight: torch.Tensor) -> Floats:
        """``[inputs, outputs]`` for a layer that adds to the rotated hidden state."""
        return (weight.T @ self.rotation).numpy()


def _by_blocks(weight: torch.Tensor, rotation: torch.Tensor) -> torch.Tensor:
    """Rotate each run of columns that is as wide as `rotation`."""
    return (weight.reshape(-1, len(rotation)) @ rotation).reshape(weight.shape)


def _random_rotation(size: int) -> torch.Tensor:
    normal = torch.randn(size, size, generator=torch.Generator().manual_seed(0))
    rotation: torch.Tensor = torch.linalg.qr(normal).Q
    return rotation


def _hadamard(size: int) -> torch.Tensor:
    matrix = torch.ones(1, 1)
    while len(matrix) < size:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
    return matrix / math.sqrt(size)
