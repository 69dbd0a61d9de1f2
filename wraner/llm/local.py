"""The back end that decodes in this process: constrained, with drafts, and with real scores."""

import threading
from functools import partial

from wraner.llm.backend import Pair, Question
from wraner.llm.decoder import decode
from wraner.llm.grammar import Grammar
from wraner.llm.prompt import PromptBuilder
from wraner.llm.runtime import Runtime
from wraner.llm.speculation import GUESS_TOKENS, guess_tokens
from wraner.text.tokens import PieceTokenizer


class LocalLlm:
    def __init__(
        self, runtime: Runtime, tokenizer: PieceTokenizer, guess_limit: int = GUESS_TOKENS
    ) -> None:
        self._guess_limit = guess_limit
        self.runtime = runtime
        self.prompts = PromptBuilder(tokenizer, runtime.start_token)
        self._lock = threading.Lock()

    def answer(self, question: Question) -> list[Pair]:
        types, examples, pieces, _, hints = question
        room = self.runtime.context_tokens
        head, body = self.prompts.fitted(types, examples, pieces, room, hints)
        tokenizer = self.prompts.tokenizer
        grammar = Grammar(tokenizer, pieces, types)
        guess = partial(guess_tokens, tokenizer, question, self._guess_limit)
        with self._lock:
            self.runtime.begin(head)
            mentions = decode(self.runtime, body, grammar, guess)
        return [Pair("".join(pieces[m.start : m.end]), m.type, m.score) for m in mentions]
