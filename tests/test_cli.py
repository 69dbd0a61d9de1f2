import json

import pytest

from tests.support import SAMPLES
from wraner.cli import requests
from wraner.cli.arguments import parser

RETAIL = SAMPLES / "retail"
PUSH = "domain", "push", "shop", "--types", RETAIL / "types.yaml"


def test_a_domain_is_pushed_listed_shown_and_exported(cli, store, tmp_path):
    status, out, _ = cli(*PUSH, "--examples", RETAIL / "examples.jsonl")
    assert (status, out) == (0, "shop, version 1: 8 types, 40 examples\n")
    (tmp_path / "more.jsonl").write_text('{"text": "Hello", "entities": []}')
    cli("domain", "push", "shop", "--append", "--examples", tmp_path / "more.jsonl")
    [row] = json.loads(cli("domain", "list", "--json")[1])
    assert (row["name"], row["version"], row["types"], row["examples"]) == ("shop", 2, 8, 41)
    assert cli("domain", "list")[1].splitlines()[1].split()[:4] == ["shop", "2", "8", "41"]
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


def test_a_push_takes_catalogues_and_pins(cli, store):
    catalogue = f"product={RETAIL / 'catalog-product.csv'}"
    assert cli(*PUSH, "--catalog", catalogue, "--engine", "tagger", "--k", 2)[0] == 0
    domain = store.get("shop")
    assert (list(domain.catalogues), domain.pins) == (["product"], ("tagger", 2, None))


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("--expect person --expect date", {"expect": ["person", "date"]}),
        ("--context Hello --context Who?", {"context": ["Hello", "Who?"]}),
        ("--type city --min-score 0.1", {"types": ["city"], "min_score": 0.1}),
        ("--budget-ms 0 --explain", {"budget_ms": 0, "explain": True}),
        ("--task classify --name Leeds", {"task": "classify", "names": ["Leeds"]}),
    ],
)
def test_each_option_has_a_flag(flags, options):
    assert (
        requests.options(parser().parse_args(["extract", "shop", "a", *flags.split()])) == options
    )


def test_a_line_of_input_may_bring_its_own_hints(cli, samples_store, tmp_path):
    records = [
        {"text": "Jordan", "id": 7},
        {"text": "Jordan", "expect": "person"},
        {"text": "Jordan", "expect": "citi"},
        {"words": "Jordan"},
        {"text": "I live in Leeds", "names": ["Leeds"]},
    ]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, records)))
    flags = "--input", tmp_path / "in.jsonl", "--expect", "city", "--engine", "tagger"
    status, out, err = cli("extract", "retail", *flags, "--store", samples_store)
    city, person, unknown, textless, named = map(json.loads, out.splitlines())
    assert (city["entities"], person["entities"]) == (
        {"city": ["Jordan"]},
        {"person": ["Jordan"]},
    )
    assert "nearest is 'city'" in unknown["error"]
    assert 'in.jsonl:4: no "text"' in textless["error"]
    assert named["names"][0]["type"] == "city"
    assert (status, "2 of the lines failed" in err) == (1, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["extract", "absent", "a"], "not_found: no domain 'absent'"),
        (["extract", "shop"], "invalid: give either a TEXT or --input"),
        (["extract", "shop", "a", "--engine", "fast"], "invalid: option engine"),
        (["extract", "shop", "a", "--k", "many"], "invalid: bad setting: k"),
        (["eval", "shop", "absent.jsonl"], "invalid: cannot read absent.jsonl"),
        (["domain", "push", "shop"], "invalid: a push needs types, examples"),
        (["finetune", "default", "--set", "steps"], "invalid: --set takes KEY=VALUE"),
    ],
)
def test_a_failure_is_one_line_with_its_code(cli, store, arguments, message):
    status, out, err = cli(*arguments)
    assert (status, out) == (1, "")
    assert err.startswith(message)
    assert len(err.splitlines()) == 1
