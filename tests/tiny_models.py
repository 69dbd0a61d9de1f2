"""Models with random weights, in the architectures and tokenizer styles of the real ones."""

import json
from functools import cached_property

import torch
import transformers
from peft import LoraConfig, get_peft_model
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers
from tokenizers.implementations import BertWordPieceTokenizer
from tokenizers.processors import BertProcessing, TemplateProcessing

from tests.support import SAMPLES
from wraner.formats.examples import read_examples

CORPUS = [text for text, _ in read_examples(SAMPLES / "retail/examples.jsonl")]
SPECIAL = ["<unk>", "<s>", "</s>", "<|im_end|>"]


def byte_level_tokenizer():
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=600, special_tokens=SPECIAL, initial_alphabet=alphabet)
    tokenizer.train_from_iterator(CORPUS, trainer)
    return tokenizer


def sentencepiece_tokenizer():
    """As Llama 2's: a space before the text, no word splitting, and bytes for rare characters."""
    learner = Tokenizer(models.BPE())
    learner.pre_tokenizer = pre_tokenizers.Metaspace()
    reserved = SPECIAL + [f"<0x{byte:02X}>" for byte in range(256)]
    learner.train_from_iterator(
        CORPUS, trainers.BpeTrainer(vocab_size=600, special_tokens=reserved)
    )
    learnt = json.loads(learner.to_str())["model"]
    merges = [tuple(merge) for merge in learnt["merges"]]
    tokenizer = Tokenizer(models.BPE(learnt["vocab"], merges, byte_fallback=True))
    tokenizer.add_special_tokens(SPECIAL)
    space = "\u2581"
    tokenizer.normalizer = normalizers.Sequence(
        [normalizers.Prepend(space), normalizers.Replace(" ", space)]
    )
    tokenizer.decoder = decoders.Sequence([decoders.Replace(space, " "), decoders.ByteFallback()])
    tokenizer.post_processor = TemplateProcessing("<s> $A", special_tokens=[("<s>", 1)])
    return tokenizer


ARCHITECTURES = {
    "smollm2": (byte_level_tokenizer, {"num_key_value_heads": 2, "tie_word_embeddings": True}),
    "tinyllama": (sentencepiece_tokenizer, {"num_key_value_heads": 1}),
    "llama2": (sentencepiece_tokenizer, {"num_key_value_heads": 4}),
}
SIZES = {"hidden_size": 64, "intermediate_size": 128, "num_attention_heads": 4}


class TinyModels:
    def __init__(self, folder):
        self.folder = folder
        self.cache = folder / "cache"

    def llama(self, architecture):
        folder = self.folder / architecture
        if not folder.exists():
            make_tokenizer, options = ARCHITECTURES[architecture]
            torch.manual_seed(0)
            config = transformers.LlamaConfig(
                vocab_size=600, num_hidden_layers=4, initializer_range=0.1, **SIZES, **options
            )
            llama = transformers.LlamaForCausalLM(config)
            for name, weight in llama.named_parameters():
                if "norm" in name:
                    weight.data.uniform_(0.5, 1.5)
            llama.save_pretrained(folder)
            make_tokenizer().save(str(folder / "tokenizer.json"))
        return folder

    def adapter(self, architecture):
        folder = self.folder / f"{architecture}-adapter"
        if not folder.exists():
            llama = transformers.LlamaForCausalLM.from_pretrained(self.llama(architecture))
            lora = LoraConfig(target_modules="all-linear", init_lora_weights=False)
            get_peft_model(llama, lora).save_pretrained(folder)
        return folder

    @cached_property
    def encoder(self):
        folder = self.folder / "bert"
        torch.manual_seed(0)
        config = transformers.BertConfig(vocab_size=600, num_hidden_layers=3, **SIZES)
        transformers.BertModel(config).save_pretrained(folder)
        tokenizer = BertWordPieceTokenizer()
        tokenizer.train_from_iterator(CORPUS, vocab_size=600, show_progress=False)
        tokenizer.post_processor = BertProcessing(("[SEP]", 3), ("[CLS]", 2))
        tokenizer.save(str(folder / "tokenizer.json"))
        return folder

    def settings(self, architecture="smollm2"):
        adapter = self.adapter(architecture)
        return {"adapter": adapter, "encoder": str(self.encoder), "cache": self.cache}
