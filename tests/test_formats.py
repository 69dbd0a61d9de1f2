import gzip
import json

import pytest

from tests.support import labelled
from wraner import InvalidError, limits
from wraner.formats.examples import read_examples
from wraner.formats.texts import read_texts
from wraner.formats.types import read_types

EXAMPLES = [labelled("😡 [Zoë](person)\u2028"), labelled("thanks")]
LINES = "".join(json.dumps(example.to_json(), ensure_ascii=False) + "\n" for example in EXAMPLES)


@pytest.fixture
def file(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("clean.jsonl", LINES),
        ("windows.jsonl", "\ufeff" + LINES.replace("\n", "\r\n")),
        ("gaps.jsonl", "\n" + LINES.replace("\n", "\n \n")),
        ("case.jsonl", LINES.replace("text", "Text").replace("start", "START")),
        ("numbers.jsonl", LINES.replace(": 2,", ": 2.0,").replace(": 5,", ': "5",')),
        ("packed.JSONL.GZ", gzip.compress(LINES.encode())),
    ],
)
def test_examples_read_the_same_however_they_are_saved(file, name, content):
    assert read_examples(file(name, content)) == EXAMPLES


@pytest.mark.parametrize(
    ("entities", "cause"),
    [
        ([{"start": 2, "end": 9, "type": "x"}], "outside its text"),
        ([{"start": -1, "end": 2, "type": "x"}], "outside its text"),
        ([{"start": 2, "end": 2, "type": "x"}], "holds no text"),
        ([{"start": 0, "end": 2, "type": "x"}, {"start": 1, "end": 3, "type": "x"}], "overlap"),
        ([{"start": 0, "end": 1, "type": "x", "text": "b"}], "code points"),
        ([{"start": True, "end": 2, "type": "x"}], "whole numbers"),
        ([{"start": 0.5, "end": 2, "type": "x"}], "whole numbers"),
        (None, "list of"),
    ],
)
def test_each_bad_example_is_listed_with_its_line(file, entities, cause):
    bad = json.dumps({"text": "abc", "entities": entities})
    with pytest.raises(InvalidError, match=rf"a.jsonl:3: .*{cause}.*\n.*a.jsonl:4: not valid JSON"):
        read_examples(file("a.jsonl", f"{LINES}{bad}\n{{"))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jsonl", b"", "no examples"),
        ("a.jsonl", LINES.encode("utf-16"), "save it as UTF-8"),
        ("a.jsonl.gz", gzip.compress(LINES.encode())[:-9], "cannot read"),
        ("a.jsonl", b"[" * 10**5, "not valid JSON"),
    ],
    ids=["empty", "utf-16", "cut off", "nested"],
)
def test_an_unreadable_file_is_named(file, name, content, cause):
    with pytest.raises(InvalidError, match=cause):
        read_examples(file(name, content))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("types.json", '\ufeff{"no": "A refusal.", "007": null}'),
        ("types.yaml", "no: A refusal.\r\n\r\n007:\r\n"),
        ("types.yml", "no:\n  Definition: A refusal.\n007: {}"),
    ],
)
def test_type_names_stay_text(file, name, content):
    assert read_types(file(name, content)) == {"no": "A refusal.", "007": ""}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a: one\na: two", "same name"),
        ("a_b: one\nA B: two", "same name"),
        ("- a", "map of type name"),
        ("a: [", "not valid YAML"),
        ("a: {patterns: [x]}", "only 'definition'"),
        ("".join(f"t{at}:\n" for at in range(limits.TYPES + 1)), "1 to 200 types"),
    ],
)
def test_bad_types_are_named(file, content, cause):
    with pytest.raises(InvalidError, match=rf"types\.yaml: .*{cause}"):
        read_types(file("types.yaml", content))


def test_texts_line_up_with_their_file(file):
    plain = list(read_texts(file("a.txt", 'one\r\n\r\n{"text": "two"}')))
    assert plain == ["one", "", '{"text": "two"}']
    first, blank, bad, last = read_texts(
        file("b.txt", '{"text": "a\\nb"}\n\n{"id": 1}\n{"Text": "c"}')
    )
    assert (first, blank, last) == ("a\nb", "", "c")
    assert "b.txt:3" in str(bad)


def test_a_json_array_is_not_taken_for_plain_texts(file):
    lines = read_texts(file("a.json", json.dumps([{"text": "a"}], indent=1)))
    assert {type(line) for line in lines} == {InvalidError}
