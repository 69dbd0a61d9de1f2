"""Other runtimes that decode greedily from our weights and our prompts' tokens."""

import logging
from pathlib import Path
from typing import Any

import gguf
import llama_cpp
import numpy as np
import torch

_CONTEXT_TOKENS = 4096


class Transformers:
    def __init__(self, llama: Any, threads: int) -> None:
        torch.set_num_threads(threads)
        self._llama = llama

    def generate(self, prompt: list[int], stop: int, most: int) -> list[int]:
        ids = torch.tensor([prompt])
        output = self._llama.generate(
            ids,
            attention_mask=torch.ones_like(ids),
            do_sample=False,
            max_new_tokens=most,
            eos_token_id=stop,
        )
        return output[0, len(prompt) :].tolist()


class LlamaCpp:
    """Through the C interface, so that no wrapper slows it. It keeps the longest shared prefix."""

    def __init__(self, path: Path, threads: int, flash_attention: bool) -> None:
        logging.getLogger("llama-cpp-python").setLevel(logging.CRITICAL)
        llama_cpp.llama_backend_init()
        model = llama_cpp.llama_model_load_from_file(
            bytes(path), llama_cpp.llama_model_default_params()
        )
        options = llama_cpp.llama_context_default_params()
        options.n_ctx = options.n_batch = _CONTEXT_TOKENS
        options.n_threads = options.n_threads_batch = threads
        options.flash_attn_type = int(flash_attention)
        self._context = llama_cpp.llama_init_from_model(model, options)
        self._words = llama_cpp.llama_vocab_n_tokens(llama_cpp.llama_model_get_vocab(model))
        self._held: list[int] = []

    def generate(self, prompt: list[int], stop: int, most: int) -> list[int]:
        shared = 0
        while shared < min(len(self._held), len(prompt) - 1):
            if self._held[shared] != prompt[shared]:
                break
            shared += 1
        llama_cpp.llama_memory_seq_rm(llama_cpp.llama_get_memory(self._context), 0, shared, -1)
        self._held = prompt
        answer = [self._next(prompt[shared:])]
        while answer[-1] != stop and len(answer) < most:
            answer.append(self._next(answer[-1:]))
        return answer

    def _next(self, tokens: list[int]) -> int:
        array = (llama_cpp.llama_token * len(tokens))(*tokens)
        if llama_cpp.llama_decode(self._context, llama_cpp.llama_batch_get_one(array, len(tokens))):
            raise RuntimeError("llama.cpp could not decode")
        logits = llama_cpp.llama_get_logits_ith(self._context, -1)
        return int(np.ctypeslib.as_array(logits, [self._words]).argmax())


def write_gguf(llama: Any, kind: str, path: Path) -> Path:
    """`kind` is a format such as Q8_0 or BF16. The file has no vocabulary: it is given tokens."""
    config, writer = llama.config, gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])
    writer.add_vocab_size(config.vocab_size)
    writer.add_tokenizer_model("none")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, parameter in llama.named_parameters():
        weight = parameter.detach().float().numpy()
        if "q_proj" in name or "k_proj" in name:
            # llama.cpp turns neighbouring dimensions together, where transformers pairs halves.
            halves = weight.reshape(-1, 2, config.head_dim // 2, weight.shape[1])
            weight = halves.swapaxes(1, 2).reshape(weight.shape)
        stored = gguf.GGMLQuantizationType[kind if weight.ndim == 2 else "F32"]
        data = gguf.quantize(weight, stored)
        writer.add_tensor(names.get_name(name, [".weight"]), data, raw_dtype=stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path
