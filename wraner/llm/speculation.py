"""Guess the rest of an answer from a draft, also after the model has left the draft."""

from wraner.llm.backend import Question
from wraner.llm.grammar import Grammar, Part, Reading
from wraner.llm.prompt import answer_pieces
from wraner.text.passages import Mention
from wraner.text.tokens import PieceTokenizer

# About three pairs. A longer guess is too seldom right to pay for its tokens.
GUESS_TOKENS = 20


def guess_tokens(
    tokenizer: PieceTokenizer, question: Question, limit: int, grammar: Grammar
) -> list[int]:
    drafted = {
        at: mention for mention in question.draft for at in range(mention.start, mention.end)
    }

    def agreement(reading: Reading) -> tuple[int, int]:
        first, last = drafted.get(reading.start), drafted.get(reading.end - 1)
        if reading.part is Part.WORD and reading.end - reading.start > 1:
            return 2 * (last is not None and last.start < reading.end - 1), 0
        if reading.part is Part.WORD:
            return 2 * (first is not None), -reading.start
        if reading.part is Part.TYPE:
            return 2 * any(known and known.type == reading.type for known in (last, first)), 0
        return 1, 0

    reading = max(grammar.readings, key=agreement)
    mentions = list(reading.done)
    if reading.part in (Part.WORD, Part.BETWEEN, Part.TYPE):
        known = drafted.get(reading.end - 1) or drafted.get(reading.start)
        known = known or Mention(reading.start, reading.end, next(iter(question.types)))
        end = max(reading.end, known.end) if reading.part is Part.WORD else reading.end
        mentions.append(Mention(reading.start, end, reading.type or known.type))
    after = mentions[-1].end if mentions else 0
    mentions += [mention for mention in question.draft if mention.start >= after]
    tokens = tokenizer.encode_all(answer_pieces(question.pieces, mentions))
    written = len(grammar.tokens)
    # The answer's last token is left out, since nothing is predicted from it.
    return tokens[written:-1][:limit] if tokens[:written] == grammar.tokens else []
