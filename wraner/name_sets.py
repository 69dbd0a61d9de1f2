"""Tasks on sets of names in place of spans: find them, type them, or both."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from wraner.deadline import Deadline
from wraner.domains.prepared import PreparedDomain
from wraner.errors import InvalidError
from wraner.hints import CONTEXT_WORDS, Hints
from wraner.inquiry import Inquiry, shown_score
from wraner.llm.backend import ClassifyingLlm, Question
from wraner.options import Options, chosen_task
from wraner.reconcile import with_patterns
from wraner.results import Name, Result
from wraner.text.passages import Mention, query_windows
from wraner.text.words import Word, split_words


class _Scene(NamedTuple):
    """Words that a model reads at once, and where the names to type stand in them."""

    words: Sequence[Word]
    hints: Hints
    places: dict[str, range]

    @property
    def names(self) -> list[list[str]]:
        return [[self.words[at].piece for at in place] for place in self.places.values()]


def unique(result: Result, typed: bool) -> Result:
    """Each name once, or once for each of its types, with its best mention's score."""
    names: dict[tuple[str, str | None], Name] = {}
    for span in result.spans:
        name = Name(span.text, span.type if typed else None, span.score, span.value, span.id)
        if name.score > names.setdefault((name.text, name.type), name).score:
            names[name.text, name.type] = name
    return replace(result, spans=(), names=tuple(names.values()))


def classify(
    domain: PreparedDomain, llm: ClassifyingLlm, text: str, options: Options, deadline: Deadline
) -> Result:
    """One type for each of the caller's names, which come back as given and in that order."""
    is_open = chosen_task(options) == "classify_open"
    if is_open and "types" in options:
        raise InvalidError("the task classify_open makes up its types, so it takes no option types")
    inquiry = Inquiry(domain, text, options, deadline)
    typed: dict[str, Name | None] = dict.fromkeys(options["names"])
    for scene in _scenes(inquiry, {name: _name_words(name) for name in typed}):
        mentions = (_open_types if is_open else _domain_types)(inquiry, llm, scene)
        for name, mention in zip(scene.places, mentions, strict=True):
            if inquiry.keeps(mention):
                identity = domain.knowledge.identify(scene.hints.matches, *mention[:3], scene.words)
                typed[name] = Name(name, mention.type, shown_score(mention), *identity)
    return inquiry.result((), [name for name in typed.values() if name])


def _open_types(inquiry: Inquiry, llm: ClassifyingLlm, scene: _Scene) -> list[Mention]:
    # No examples, matches or expected types: each would put the domain's types in its mouth.
    hints = Hints(scene.hints.context)
    question = Question({}, [], [word.piece for word in scene.words], hints=hints)
    return _llm_types(inquiry, llm, scene, question)


def _domain_types(inquiry: Inquiry, llm: ClassifyingLlm, scene: _Scene) -> list[Mention]:
    reading = inquiry.read(scene.words, scene.hints)
    mentions = [reading.tagging.best_type(at.start, at.stop) for at in scene.places.values()]
    if inquiry.wants_llm(reading):
        for at, opinion in enumerate(_llm_types(inquiry, llm, scene, inquiry.question(reading))):
            if inquiry.engine == "llm":
                mentions[at] = opinion
            elif opinion.type != mentions[at].type:
                combined = inquiry.domain.referee.combine(reading, [opinion])
                mentions[at] = next((m for m in combined if m[:3] == opinion[:3]), mentions[at])
    # The caller has fixed each extent, so only a pattern that matches all of a name has a say.
    return [
        with_patterns([m], [x for x in scene.hints.matches if x[:2] == m[:2]], inquiry.expected)[0]
        for m in mentions
    ]


def _llm_types(
    inquiry: Inquiry, llm: ClassifyingLlm, scene: _Scene, question: Question
) -> list[Mention]:
    """None at all if `auto` has to do without the LLM."""
    pairs = inquiry.consult(lambda: llm.classify(question, scene.names)) or []
    return [
        Mention(place.start, place.stop, pair.type, pair.score)
        for place, pair in zip(scene.places.values(), pairs, strict=False)
    ]


def _name_words(name: str) -> list[Word]:
    words = split_words(name)
    if len(query_windows(name, words)) != 1:
        raise InvalidError(f"the name {name!r:.80} is {'too long' if words else 'blank'}")
    return words


def _scenes(inquiry: Inquiry, names: dict[str, list[Word]]) -> Iterator[_Scene]:
    """The windows that hold names. Any other name is read alone, as if said after the text."""
    places = _places(inquiry.words, names)
    windows = query_windows(inquiry.text, inquiry.words)
    held: dict[range, dict[str, range]] = {}
    for name, words in names.items():
        place = places.get(name)
        around = [w for w in windows if place and w.start <= place.start and place.stop <= w.stop]
        if place and around:
            window = max(around, key=lambda w: min(place.start - w.start, w.stop - place.stop))
            shifted = range(place.start - window.start, place.stop - window.start)
            held.setdefault(window, {})[name] = shifted
        else:
            before = tuple(word.piece for word in inquiry.words[-CONTEXT_WORDS:])
            hints = Hints(before, inquiry.expected, tuple(inquiry.match(name, words)))
            yield _Scene(words, hints, {name: range(len(words))})
    for window, inside in held.items():
        yield _Scene(inquiry.words[window.start : window.stop], inquiry.hints(window), inside)


def _places(text: Sequence[Word], names: dict[str, list[Word]]) -> dict[str, range]:
    """Where each name stands, whatever its case: best outside any longer name, in its own case."""
    folded = [_fold(word) for word in text]
    starts: dict[str, list[int]] = {}
    for at, key in enumerate(folded):
        starts.setdefault(key, []).append(at)
    # For each word, the length of the longest name that covers it.
    longest = [0] * len(text)
    places = {}
    for name, words in sorted(names.items(), key=lambda item: -len(item[1])):
        keys, ranked = [_fold(word) for word in words], []
        for start in starts.get(keys[0], ()):
            if folded[start : start + len(keys)] == keys:
                place = range(start, start + len(keys))
                nested = any(longest[at] > len(keys) for at in place)
                recased = any(
                    text[at].piece.strip() != word.piece.strip()
                    for at, word in zip(place, words, strict=True)
                )
                ranked.append((nested, recased, start))
                for at in place:
                    longest[at] = max(longest[at], len(keys))
        if ranked:
            start = min(ranked)[-1]
            places[name] = range(start, start + len(keys))
    return places


def _fold(word: Word) -> str:
    return unicodedata.normalize("NFKC", word.piece).strip().casefold()
