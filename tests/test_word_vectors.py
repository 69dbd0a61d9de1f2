"""gensim has no build for the tests' Python, so it is reached where it runs: in Triton's."""

import gzip
import json
import subprocess

import numpy as np
import pytest

from tests.support import FREE_PORTS, ROOT, labelled
from wraner import Client, Extractor, InvalidError
from wraner.server.environment import prepare_environment
from wraner.server.supervisor import Server
from wraner.settings import Settings

ROWS = np.random.default_rng(0).standard_normal((3, 8), np.float32)
VECTORS = dict(zip(["macbook", "laptop", "table", "desk"], 3 * ROWS[[0, 0, 1, 1]], strict=True))
GLOVE = "".join(f"{word} {' '.join(map(str, row))}\n" for word, row in VECTORS.items()).encode()
FILES = {
    "glove.txt": GLOVE,
    "glove.txt.gz": gzip.compress(GLOVE),
    "word2vec.txt": b"4 8\n" + GLOVE,
    "word2vec.bin": b"4 8\n" + b"".join(f"{w} ".encode() + v.tobytes() for w, v in VECTORS.items()),
}
PRELUDE = """import json, pathlib, sys
from wraner.retrieval.static import StaticEmbedder
def embed(word):
    return StaticEmbedder.load(pathlib.Path(sys.argv[1])).embed([word])[0].tolist()
"""


def with_gensim(program, path):
    python = prepare_environment(Settings.load().cache) / "bin/python"
    command = [python, "-c", PRELUDE + program, path]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_a_words_vector_whatever_its_case(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name])
    printed = with_gensim("print(embed(' Laptop'))", tmp_path / name).stdout
    np.testing.assert_allclose(json.loads(printed), VECTORS["laptop"], rtol=1e-6)


def test_fasttext_gives_vectors_to_words_it_never_saw(tmp_path):
    program = """from gensim.models import fasttext
model = fasttext.FastText([["macbook", "table"]], vector_size=16, min_count=1, bucket=5000)
fasttext.save_facebook_model(model, sys.argv[1])
print([embed(" macbooks"), model.wv["macbooks"].tolist()])"""
    ours, theirs = json.loads(with_gensim(program, tmp_path / "fasttext.bin").stdout)
    np.testing.assert_allclose(ours, theirs, atol=1e-6)


@pytest.mark.parametrize("content", [b"", b"some words\n", b"2 3\na 1 2 3\n", gzip.compress(b"x")])
def test_a_file_that_holds_no_vectors_is_named(tmp_path, content):
    (tmp_path / "vectors.txt").write_bytes(content)
    failure = with_gensim("embed('a')", tmp_path / "vectors.txt").stderr
    assert f"InvalidError: cannot read {tmp_path}/vectors.txt" in failure


def test_a_vector_file_in_the_working_folder_steers_a_server(tiny, store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("numpy", "gensim", "wraner"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('imported from the working folder')")
    (tmp_path / "glove.txt").write_bytes(GLOVE)
    lines = ["I want a [table](product)", "I want a [macbook](product)", "Thanks"]
    store.push("shop", None, list(map(labelled, lines)))
    settings = Settings.load(**tiny.settings(), word_vectors="glove.txt")
    with Server(settings, FREE_PORTS) as server, Client(server.addresses.grpc) as client:
        for asked, nearest in (("laptop", "macbook"), ("desk", "table")):
            result = client.extract("shop", f"one {asked}", engine="tagger", explain=True)
            assert result.explain["examples"][0]["text"].endswith(nearest)


def test_a_process_without_gensim_says_what_to_do(tiny, store, monkeypatch):
    monkeypatch.setattr("wraner.models.loading.find_spec", lambda _: None)
    store.push("shop", {"product": ""})
    with pytest.raises(InvalidError, match="wraner serve"):
        Extractor(**tiny.settings(), word_vectors="glove.txt").extract("shop", "a desk")
