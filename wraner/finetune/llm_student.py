"""A frozen Llama with LoRA weights, learning to answer our prompts."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, BitsAndBytesConfig

from wraner.arrays import Floats
from wraner.errors import InvalidError
from wraner.finetune import attention
from wraner.finetune.episodes import Episode, EpisodeMaker
from wraner.finetune.lora import Hardware, Lora
from wraner.finetune.recipe import LlmRecipe
from wraner.finetune.sets import LabelledSet
from wraner.finetune.student import Marks
from wraner.llm.prompt import PromptBuilder
from wraner.models.adapters import encoder_source
from wraner.models.merge import llama_folder
from wraner.models.torch_encoder import TorchEncoder
from wraner.retrieval.encoder import RETRIEVAL_LAYER
from wraner.text.tokens import PieceTokenizer

_PROJECTIONS = ["q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"]


class LlmStudent:
    def __init__(self, recipe: LlmRecipe) -> None:
        self._hardware = hardware = Hardware(recipe)
        folder = llama_folder(recipe.base)
        options: dict[str, Any] = {"dtype": hardware.dtype, "device_map": hardware.device}
        if hardware.device == "cpu":
            options["attn_implementation"] = attention.NAME
        if recipe.four_bit:
            options["quantization_config"] = BitsAndBytesConfig(  # type: ignore[no-untyped-call]
                load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=hardware.dtype
            )
        self._llama: Any = AutoModelForCausalLM.from_pretrained(folder, **options)
        if recipe.gradient_checkpointing:
            self._llama.activation_checkpointing_enable()
        depth = self._llama.config.num_hidden_layers
        # The backward pass stops at the lowest tuned layer.
        tuned = list(range(int(depth * recipe.frozen_layers), depth))
        self._lora = Lora(
            self._llama,
            recipe,
            task_type="CAUSAL_LM",
            target_modules=_PROJECTIONS,
            layers_to_transform=tuned,
        )
        if recipe.compile:
            for layer in self._llama.model.layers:
                layer.compile(dynamic=False)
        self._padded_length = recipe.sequence_tokens if recipe.compile else 0
        self.weights: Mapping[str, torch.Tensor] = self._lora.weights
        encoder = TorchEncoder(*encoder_source(recipe.encoder, recipe.encoder_adapter))
        self._encoder = encoder.to(hardware.device, hardware.dtype)
        prompts = PromptBuilder(PieceTokenizer.load(folder), self._llama.config.bos_token_id)
        self._episodes = EpisodeMaker(recipe, prompts, self._word_vectors)

    def sequences(self, sets: Sequence[LabelledSet], skip: int = 0) -> Iterator[Episode]:
        return self._episodes.stream(sets, skip)

    def loss(self, sequences: Sequence[Episode]) -> torch.Tensor:
        """Each sequence counts alike, however many answer tokens it has."""
        counts = [sum(map(len, episode.answers)) for episode in sequences]
        losses, _ = self._answer_losses(sequences)
        return torch.stack([part.mean() for part in torch.split(losses, counts)]).mean()

    @torch.no_grad()
    def marks(self, sequence: Episode) -> Marks:
        # A new shape would compile every layer a second time.
        with torch.compiler.set_stance("force_eager"):
            losses, right = self._answer_losses([sequence])
        answers = torch.split(right.cpu(), list(map(len, sequence.answers)))
        return Marks(losses, [bool(answer.all()) for answer in answers])

    def save_adapter(self, folder: Path) -> None:
        self._lora.save(folder)

    def _answer_losses(self, episodes: Sequence[Episode]) -> tuple[torch.Tensor, torch.Tensor]:
        """For each answer token: its loss, and whether it is the model's first choice."""
        if not all(episode.answers for episode in episodes):
            raise InvalidError("the definitions fill a whole sequence; raise sequence_tokens")
        device = self._hardware.device
        width = max(self._padded_length, *(len(episode.tokens) for episode in episodes))
        # Padding comes last, where causal attention never looks.
        rows = [episode.tokens + [0] * (width - len(episode.tokens)) for episode in episodes]
        answered = [
            row * width + at
            for row, episode in enumerate(episodes)
            for span in episode.answers
            for at in span
        ]
        tokens, positions = torch.tensor(rows, device=device), torch.tensor(answered, device=device)
        with self._hardware.autocast():
            states = self._llama.model(input_ids=tokens, use_cache=False).last_hidden_state
            logits = self._llama.lm_head(states.flatten(0, 1)[positions - 1]).float()
        targets = tokens.flatten()[positions]
        losses = torch.nn.functional.cross_entropy(logits, targets, reduction="none")
        return losses, logits.argmax(dim=-1) == targets

    @torch.no_grad()
    def _word_vectors(self, texts: Sequence[Sequence[str]]) -> list[Floats]:
        vectors = torch.cat(self._encoder.encode_many(texts))[:, RETRIEVAL_LAYER].cpu()
        return [part.numpy() for part in torch.split(vectors, list(map(len, texts)))]
