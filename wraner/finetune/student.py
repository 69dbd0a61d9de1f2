"""The model being tuned: a frozen Llama with LoRA weights."""

from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model, get_peft_model_state_dict
from peft.tuners.lora import LoraLayer
from safetensors.torch import save_file
from transformers import AutoModelForCausalLM, BitsAndBytesConfig

from wraner.errors import InvalidError
from wraner.finetune import attention
from wraner.finetune.episodes import Episode
from wraner.finetune.recipe import Recipe
from wraner.llm.prompt import PromptBuilder
from wraner.models.merge import llama_folder
from wraner.text.tokens import PieceTokenizer

_PROJECTIONS = ["q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"]


class Student:
    def __init__(self, recipe: Recipe) -> None:
        self.device, self.dtype = _device_and_dtype(recipe)
        folder = llama_folder(recipe.base)
        options: dict[str, Any] = {"dtype": self.dtype, "device_map": self.device}
        if self.device == "cpu":
            options["attn_implementation"] = attention.NAME
        if recipe.four_bit:
            options["quantization_config"] = BitsAndBytesConfig(  # type: ignore[no-untyped-call]
                load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=self.dtype
            )
        self._llama: Any = AutoModelForCausalLM.from_pretrained(folder, **options)
        if recipe.gradient_checkpointing:
            self._llama.activation_checkpointing_enable()
        depth = self._llama.config.num_hidden_layers
        self._lora = LoraConfig(
            task_type="CAUSAL_LM",
            r=recipe.rank,
            lora_alpha=recipe.alpha,  # type: ignore[arg-type]
            target_modules=_PROJECTIONS,
            # The backward pass stops at the lowest tuned layer.
            layers_to_transform=list(range(int(depth * recipe.frozen_layers), depth)),
        )
        self._tuned: Any = get_peft_model(self._llama, self._lora).train()
        self._lora.base_model_name_or_path = recipe.base
        for module in self._tuned.modules():
            # Autocast runs the adapters in the base's precision, so their inputs need no copy.
            if isinstance(module, LoraLayer):
                module.cast_input_dtype_enabled = False
        if recipe.compile:
            for layer in self._llama.model.layers:
                layer.compile(dynamic=False)
        self._padded_length = recipe.sequence_tokens if recipe.compile else 0
        self.weights = {name: p for name, p in self._tuned.named_parameters() if p.requires_grad}
        self.prompts = PromptBuilder(PieceTokenizer.load(folder), self._llama.config.bos_token_id)

    def answer_losses(self, episode: Episode) -> tuple[torch.Tensor, torch.Tensor]:
        """For each answer token: its loss, and whether it is the model's first choice."""
        if not episode.answers:
            raise InvalidError("the definitions fill a whole sequence; raise sequence_tokens")
        padding = [0] * (self._padded_length - len(episode.tokens))
        tokens = torch.tensor(episode.tokens + padding, device=self.device)
        positions = torch.tensor(
            [at for span in episode.answers for at in span], device=self.device
        )
        with torch.autocast(self.device, self.dtype, enabled=self.dtype != torch.float32):
            states = self._llama.model(input_ids=tokens[None], use_cache=False).last_hidden_state[0]
            logits = self._llama.lm_head(states[positions - 1]).float()
        targets = tokens[positions]
        losses = torch.nn.functional.cross_entropy(logits, targets, reduction="none")
        return losses, logits.argmax(dim=-1) == targets

    def save_adapter(self, folder: Path) -> None:
        """In peft's layout, at half the size."""
        self._lora.save_pretrained(str(folder))
        state = get_peft_model_state_dict(self._tuned, save_embedding_layers=False)
        halves = {name: weight.detach().half().cpu() for name, weight in state.items()}
        save_file(halves, folder / "adapter_model.safetensors")


def _device_and_dtype(recipe: Recipe) -> tuple[str, torch.dtype]:
    if recipe.device != "cpu" and torch.cuda.is_available():
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return "cuda", torch.bfloat16 if native else torch.float32
    if recipe.device == "cuda":
        raise InvalidError("device is cuda, but PyTorch sees no GPU")
    return "cpu", torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
