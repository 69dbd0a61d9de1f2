import json

import pytest

from tests.support import SAMPLES

RETAIL = SAMPLES / "retail"
PUSH = "domain", "push", "shop", "--types", RETAIL / "types.yaml"


def test_a_domain_is_pushed_listed_shown_and_exported(cli, store):
    status, out, _ = cli(*PUSH, "--examples", RETAIL / "examples.jsonl")
    assert (status, out) == (0, "shop, version 1: 8 types, 40 examples\n")
    cli("domain", "push", "shop", "--append", "--examples", RETAIL / "test.jsonl")
    [row] = json.loads(cli("domain", "list", "--json")[1])
    assert (row["name"], row["version"], row["types"], row["examples"]) == ("shop", 2, 8, 52)
    assert cli("domain", "list")[1].splitlines()[1].split()[:4] == ["shop", "2", "8", "52"]
    assert "A city or town." in cli("domain", "show", "shop")[1]
    exported = cli("domain", "export", "shop", "--version", 1)[1]
    assert exported == (RETAIL / "examples.jsonl").read_text("utf-8")


def test_extract_and_eval_work_without_a_server(cli, samples_store, tmp_path):
    store = "--store", samples_store
    _, out, _ = cli("extract", "retail", "--engine", "llm", "I live in Leeds", *store)
    assert json.loads(out)["entities"] == {"city": ["Leeds"]}
    spans = [{"start": 10, "end": 15, "type": "CITY"}, {"start": 0, "end": 1, "type": "person"}]
    (tmp_path / "a.jsonl").write_text(json.dumps({"text": "I live in Leeds", "entities": spans}))
    _, out, _ = cli("eval", "retail", tmp_path / "a.jsonl", *store)
    assert out.splitlines()[-1].split() == ["(all)", "100.0", "50.0", "66.7", "2"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["extract", "absent", "a"], "not_found: no domain 'absent'"),
        (["extract", "shop"], "invalid: give either a TEXT or --input"),
        (["extract", "shop", "a", "--engine", "fast"], "invalid: option engine"),
        (["extract", "shop", "a", "--k", "many"], "invalid: bad setting: k"),
        (["eval", "shop", "absent.jsonl"], "invalid: cannot read absent.jsonl"),
        (["domain", "push", "shop"], "invalid: a push needs types, examples or both"),
        (["finetune", "default", "--set", "steps"], "invalid: --set takes KEY=VALUE"),
    ],
)
def test_a_failure_is_one_line_with_its_code(cli, store, arguments, message):
    status, out, err = cli(*arguments)
    assert (status, out) == (1, "")
    assert err.startswith(message)
    assert len(err.splitlines()) == 1
