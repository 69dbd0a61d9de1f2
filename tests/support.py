import re
import time
from itertools import pairwise
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from hypothesis import strategies

from wraner.cli import demo
from wraner.domains.model import Example, LabelledSpan
from wraner.server.addresses import Addresses
from wraner.text.words import split_words

ROOT = Path(__file__).parents[1]
SAMPLES, push_sample = demo.SAMPLES, demo.push_sample
FREE_PORTS = Addresses(grpc_port=0, http_port=0, metrics_port=0)

AWKWARD = [
    *("Zoë", "Zoe\u0308", "👩‍👩‍👧", "😡", "東京", "สวัสดี", "مرحبا", "Chavez's", "4:30", "A-17"),
    *(" ", " ", " ", "\r\n", "\n", "\t", "\0", "\xa0", "\u200b", "\u2028", ".", ",", "2", "2"),
    *('"', "\\", '"]]', '","', "<|im_end|>", "</s>", "Answer:", "x" * 70),
]
texts = strategies.one_of(
    strategies.text(max_size=40),
    strategies.lists(strategies.sampled_from(AWKWARD), max_size=25).map("".join),
)


def labelled(markup):
    """An example from ``a [blue](colour) mat``."""
    text, spans = "", []
    for plain, mention, name in re.findall(r"([^[]*)(?:\[(.*?)\]\((.*?)\))?", markup):
        text += plain + mention
        if mention:
            spans.append(LabelledSpan(len(text) - len(mention), len(text), name))
    return Example(text, tuple(spans))


def pieces_of(text):
    return [word.piece for word in split_words(text)]


def assert_well_formed(result, text, types):
    for span in result.spans:
        assert span.text == text[span.start : span.end] == span.text.strip() != ""
        assert span.type in types
        assert 0 <= span.score <= 1
    assert all(first.end <= second.start for first, second in pairwise(result.spans))


def http_get(port, path):
    with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}{path}") as response:
        return response.read()


def says_ready(addresses):
    try:
        http_get(addresses.http_port, "/v2/health/ready")
    except OSError:
        return False
    return True


def wait_until(condition):
    """The limit only stops a hang."""
    give_up = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.05)
