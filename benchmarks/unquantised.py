"""transformers' own Llama as a runtime for our decoder: the plain twin of the converted one."""

from collections.abc import Sequence
from typing import Any

import torch
from transformers import DynamicCache

from wraner.arrays import Floats
from wraner.text.tokens import Tokens

HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()


class TorchLlama:
    def __init__(self, llama: Any) -> None:
        self._llama = llama
        self.start_token = llama.config.bos_token_id
        self.context_tokens = llama.config.max_position_embeddings
        self._head: Tokens = ()

    def begin(self, head: Tokens) -> None:
        if head != self._head:
            self._head, self._cache = head, DynamicCache()
            self.extend(head, 1)
        self.drop(self._cache.get_seq_length() - len(head))

    @torch.inference_mode()
    def extend(self, tokens: Sequence[int], wanted: int) -> Floats:
        output = self._llama.model(torch.tensor([tokens]), cache=self._cache)
        return output.last_hidden_state[0, -wanted:].float().numpy()

    def drop(self, count: int) -> None:
        if count:
            self._cache.crop(-count)

    @torch.inference_mode()
    def logits(self, state: Floats, tokens: Sequence[int]) -> Floats:
        return (self._llama.lm_head.weight[list(tokens)].float() @ torch.tensor(state)).numpy()


def in_fastest_floats(llama: Any) -> Any:
    """Weights only: rotary frequencies stay in float32, as when a bfloat16 model is loaded."""
    if HAS_BFLOAT16:
        for weight in llama.parameters():
            weight.data = weight.data.bfloat16()
    return llama
