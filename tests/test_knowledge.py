import re
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from tests.support import texts
from wraner.domains.catalogues import parse_catalogue
from wraner.domains.model import Catalogue, Domain, Entry, TypeRules
from wraner.knowledge import index
from wraner.knowledge.knowledge import Knowledge
from wraner.knowledge.matcher import MATCHES_A_WORD, Matcher
from wraner.knowledge.patterns import EncodedText, Pattern
from wraner.knowledge.tables import build_tables
from wraner.knowledge.terms import name_terms, text_terms
from wraner.text.words import split_words

TYPES = {
    "product": "",
    "order": {"patterns": [r"(?i)#?(?P<upper>[A-Z]-\d{5})", r"(?P<digits>\d{3} ?\d{3})"]},
    "colour": {"synonyms": {"grey": ["gray", "ash grey"]}},
    "city": "",
}
PRODUCTS = {
    "1": "Apple AirPods Pro (2nd Generation) with USB-C Case",
    "2": "Apple iPhone 15 128GB Black",
    "3": "Apple iPhone 15 256GB Black",
    "4": "Crème Brûlée Torch",
    "5": "Spider-Man",
    "6": "The Black Leather Case for Tablets",
    "7": "Galaxy S24",
    "8": "Galaxy S24+",
    "9": "東京タワー",
}


@pytest.fixture
def shop(store, tmp_path):
    entries = [{"name": name, "id": key} for key, name in PRODUCTS.items()]
    entries.append({"name": "MacBook Pro 16-inch", "aliases": ["MBP 16"], "id": "10"})
    domain = store.push("shop", TYPES, catalogues={"product": parse_catalogue(entries)})
    return Knowledge(domain, tmp_path / "cache")


def found(knowledge, text):
    words = split_words(text)
    return {
        text[words[m.start].start : words[m.end - 1].end]: m for m in knowledge.matches(text, words)
    }


def matches(entries, text, source="catalog"):
    words = split_words(text)
    matcher = Matcher(build_tables(entries), "x", source)
    return list(matcher.matches(text_terms(text, words), words))


@pytest.mark.parametrize(
    ("mention", "key", "exact", "whole"),
    [
        ("CREME brulee torch", "4", True, True),
        ("Cre\u0300me Bru\u0302le\u0301e Torch", "4", True, True),
        ("creme brulee troch", "4", False, True),
        ("spider man", "5", True, True),
        ("spiderman", "5", False, True),
        ("mbp16", "10", True, True),
        ("galaxy s24", "7", True, True),
        ("東京タワー", "9", True, True),
        ("airpods pro", "1", True, False),
        ("AirPods Pro (2nd Generation)", "1", True, False),
        ("air pods pro", "1", False, False),
        ("airpds", "1", False, False),
        ("iphone 15 256 GB", "3", True, False),
        ("16-inch macbook", "10", True, False),
        ("iphone 15", None, True, False),
    ],
)
def test_an_entry_is_found_as_customers_write_it(shop, mention, key, exact, whole):
    [(text, match)] = found(shop, f"I want 2 {mention} with that.").items()
    assert (text, match.id, match.similarity == 1, match.coverage == 1) == (
        mention,
        key,
        exact,
        whole,
    )
    assert (match.value is None) == (key is None)


@pytest.mark.parametrize("text", ["the black case", "for the", "pro", "15", "S25", "", "?!"])
def test_common_words_and_near_numbers_match_nothing(shop, text):
    assert found(shop, text) == {}


def test_a_sign_tells_entries_apart_and_a_pause_ends_a_shortened_title(shop):
    assert found(shop, "galaxy s24+")["galaxy s24+"].id == "8"
    assert list(found(shop, "my airpods. Apple said")) == ["airpods", "Apple"]


def test_patterns_and_synonyms_give_values(shop):
    text = "é😡 #a-10442, xA-10443, A-104425x, 123 456 or 1234567 in GRAY"
    values = {mention: (m.type, m.source, m.value) for mention, m in found(shop, text).items()}
    assert values == {
        "#a-10442": ("order", "pattern", "A-10442"),
        "123 456": ("order", "pattern", "123456"),
        "GRAY": ("colour", "synonym", "grey"),
    }


@pytest.mark.parametrize(
    ("text", "start", "end", "type_name", "key"),
    [
        ("my airpods pro", 1, 3, "product", "1"),
        ("my airpods pro", 1, 3, "city", None),
        ("my airpods pro", 0, 3, "product", "1"),
        ("black iphone 128gb", 1, 3, "product", "2"),
        ("galaxy s24 charger", 0, 3, "product", None),
        ("iphone 15", 0, 2, "product", None),
    ],
)
def test_a_span_is_identified_only_where_that_is_safe(shop, text, start, end, type_name, key):
    words = split_words(text)
    identity = shop.identify(shop.matches(text, words), start, end, type_name, words)
    assert identity == (PRODUCTS.get(key), key)


def test_the_types_with_knowledge_are_listed(shop):
    assert shop.types == {"product", "order", "colour"}


def test_a_domain_without_knowledge_touches_nothing(tmp_path):
    knowledge = Knowledge(Domain("a", 1, {"x": ""}, ()), tmp_path / "cache")
    assert (found(knowledge, "a text"), knowledge.types) == ({}, set())
    assert not (tmp_path / "cache").exists()


def test_an_index_is_private_built_once_and_rebuilt_if_cut_off(tmp_path):
    loads = []
    catalogue = Catalogue("digest", 1, lambda: loads.append(1) or [Entry("Yoga mat")])
    domain = Domain("a", 1, {"x": ""}, (), catalogues={"x": catalogue})
    assert all(found(Knowledge(domain, tmp_path), "yoga mat") for _ in range(2))
    assert len(loads) == 1
    files = list(tmp_path.glob("*/*.npy"))
    assert not any(path.stat().st_mode & 0o077 for path in (files[0].parent, *files))
    files[0].write_bytes(b"")
    assert found(Knowledge(domain, tmp_path), "yoga mat")


def test_a_search_that_was_cut_short_names_no_entry_but_finds_whole_names():
    crowd = [
        Entry(f"{word} no {at}") for word in ("oak", "elm") for at in range(index.MOST_CANDIDATES)
    ]
    entries = [Entry("oak elm"), Entry("elm oak desk top"), Entry("oak elm oak elm", id="8")]
    [shortened] = matches(crowd + entries, "elm oak")
    assert shortened.value is None
    assert "8" in {match.id for match in matches(crowd + entries, "oak elm oak elm")}


def test_hostile_input_gives_a_bounded_number_of_matches(tmp_path):
    entries = [Entry("la " * count) for count in range(1, 99)]
    assert len(matches(entries, "la " * 200)) <= 200 * MATCHES_A_WORD
    rules = {"x": TypeRules((r"(a+ ?)+b|a",))}
    text = "a " * 5_000
    knowledge = Knowledge(Domain("a", 1, {"x": ""}, (), rules), tmp_path)
    assert len(knowledge.matches(text, split_words(text))) == 5_000


def test_any_text_matches_itself_as_an_entry():
    @settings(derandomize=True, deadline=None)
    @given(texts)
    def check(text):
        words = split_words(text)
        terms = text_terms(text, words)
        assert tuple(term.text for term in terms) == name_terms(text)
        all_found = matches([Entry(text)], text)
        assert all(0 <= match.start < match.end <= len(words) for match in all_found)
        assert bool(terms) == any(m.similarity == m.coverage == 1 for m in all_found)

    check()


VOCABULARY = ["kodak", "nikon", "zeiss", "leica", "canon", "fujix", "sigma"]
TYPOS = ["kodka", "nikkon", "zeisz", "ricoh"]


def phrases(words, most):
    return st.lists(st.sampled_from(words), min_size=1, max_size=most)


def plain_whole_names(names, text):
    """Compare each run of words with each name."""
    expected = {}
    for start, end in combinations(range(len(text) + 1), 2):
        owners = {}
        for key, name in enumerate(names):
            if len(name) == end - start:
                edits = list(map(OSA.distance, name, text[start:end]))
                if max(edits) <= 1 and sum(edits) <= 2:
                    owners[str(key)] = 1 - sum(edits) / len("".join(text[start:end]))
        if owners:
            expected[start, end] = max(owners.values()), min(owners) if len(owners) == 1 else None
    return expected


def plain_short_names(names, text):
    """The longest runs that some name holds."""

    def holders(start, end):
        run = text[start:end]
        return [key for key, name in enumerate(names) if len(set(run) & set(name)) == len(run)]

    runs = [run for run in combinations(range(len(text) + 1), 2) if holders(*run)]
    expected = {}
    for start, end in runs:
        keys = holders(start, end)
        longest = (start - 1, end) not in runs and (start, end + 1) not in runs
        if longest and (end - start > 1 or len(keys) <= 3):
            coverage = (end - start) / min(len(names[key]) for key in keys)
            expected[start, end] = coverage, str(keys[0]) if len(keys) == 1 else None
    return expected


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(phrases(VOCABULARY, 4), min_size=1, max_size=9), st.data())
def test_the_matcher_agrees_with_a_plain_twin(names, data):
    entries = [Entry(" ".join(name), id=str(key)) for key, name in enumerate(names)]
    text = data.draw(phrases(VOCABULARY + TYPOS, 9))
    whole = matches(entries, " ".join(text), "synonym")
    assert {m[:2]: (m.similarity, m.id) for m in whole} == plain_whole_names(names, text)
    text = data.draw(phrases(VOCABULARY, 9))
    expected = plain_short_names(names, text) | plain_whole_names(names, text)
    assert {m[:2]: (m.coverage, m.id) for m in matches(entries, " ".join(text))} == expected


@pytest.mark.parametrize("source", [r"\d+ \d+", r"a-\d|a-\d\d( \d)?", r"é?1", r"1 a-"])
@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.text("12a- é", max_size=30), st.integers(0, 70))
def test_a_pattern_agrees_with_a_plain_twin(source, text, padding):
    text = "ü " * padding + text
    words, expected = split_words(text), []
    for start in range(len(words)):
        runs = [
            (start, end, text[words[start].start : word.end]) for end, word in enumerate(words, 1)
        ]
        if not expected or expected[-1][1] <= start:
            expected += [run for run in runs if re.fullmatch(source, run[2])][-1:]
    assert list(Pattern(source).find(EncodedText(text, words))) == expected
