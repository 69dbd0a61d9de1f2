"""The back end that decodes in this process: constrained, with drafts, and with real scores."""

import threading
from collections.abc import Sequence
from functools import partial

from wraner.llm.backend import Pair, Question
from wraner.llm.decoder import decode
from wraner.llm.grammar import Grammar
from wraner.llm.prompt import PromptBuilder
from wraner.llm.runtime import Runtime
from wraner.llm.speculation import GUESS_TOKENS, guess_tokens
from wraner.llm.type_writer import TypeWriter
from wraner.text.tokens import PieceTokenizer, Tokens


class LocalLlm:
    def __init__(
        self, runtime: Runtime, tokenizer: PieceTokenizer, guess_limit: int = GUESS_TOKENS
    ) -> None:
        self._guess_limit = guess_limit
        self.runtime = runtime
        self.prompts = PromptBuilder(tokenizer, runtime.start_token)
        self._writer = TypeWriter(runtime, tokenizer)
        self._lock = threading.Lock()

    def answer(self, question: Question) -> list[Pair]:
        head, body = self._prompt(question)
        tokenizer, pieces = self.prompts.tokenizer, question.pieces
        grammar = Grammar(tokenizer, pieces, question.types)
        guess = partial(guess_tokens, tokenizer, question, self._guess_limit)
        with self._lock:
            self.runtime.begin(head)
            mentions = decode(self.runtime, body, grammar, guess)
        return [Pair("".join(pieces[m.start : m.end]), m.type, m.score) for m in mentions]

    def classify(self, question: Question, names: Sequence[Sequence[str]]) -> list[Pair]:
        head, body = self._prompt(question)
        with self._lock:
            self.runtime.begin(head)
            self.runtime.extend(body, 1)
            return [self._writer.pair(name, question.types) for name in names]

    def _prompt(self, question: Question) -> tuple[Tokens, list[int]]:
        types, examples, pieces, _, hints = question
        return self.prompts.fitted(types, examples, pieces, self.runtime.context_tokens, hints)
