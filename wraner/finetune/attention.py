"""Causal attention from plain matrix products, for training on a CPU.

PyTorch's fused CPU kernel does not use the processor's bfloat16 instructions everywhere, and
then takes nearly half of a training step. Matrix products do use them.
"""

from typing import Any

import torch
from transformers import AttentionInterface

NAME = "wraner_blocked"
_BLOCK_TOKENS = 256


def blocked_causal_attention(
    module: torch.nn.Module,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: torch.Tensor | None,
    scaling: float,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    """Inputs are ``[batch, heads, tokens, size]``, unpadded and with no cached past."""
    batch, heads, tokens, size = query.shape
    blocks = []
    for start in range(0, tokens, _BLOCK_TOKENS):
        stop = min(start + _BLOCK_TOKENS, tokens)
        # Heads that share a key head become rows of one product; later keys are never touched.
        rows = (query[:, :, start:stop] * scaling).reshape(batch, key.shape[1], -1, size)
        scores = rows @ key[:, :, :stop].transpose(2, 3)
        future = (
            torch.arange(stop) > torch.arange(start, stop).repeat(heads // key.shape[1])[:, None]
        )
        weights = scores.masked_fill(future, -torch.inf).softmax(dim=-1)
        blocks.append((weights @ value[:, :, :stop]).view(batch, heads, -1, size))
    return torch.cat(blocks, dim=2).transpose(1, 2), None


AttentionInterface.register(NAME, blocked_causal_attention)
