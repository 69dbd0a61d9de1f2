"""`wraner demo`: a real server on free ports, with a store that is thrown away."""

import tempfile
import time
from argparse import Namespace
from pathlib import Path

from wraner.cli.arguments import given_settings
from wraner.client.blocking import Client
from wraner.domains.store import Store
from wraner.formats.examples import read_examples
from wraner.formats.files import json_line
from wraner.formats.types import read_types
from wraner.server.addresses import Addresses
from wraner.server.supervisor import Server
from wraner.settings import Settings

SAMPLES = Path(__file__).parents[1] / "samples"


def run(arguments: Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings.load(**given_settings(arguments), store=f"{folder}/store.db")
        store = Store(settings.store)
        free_ports = Addresses(grpc_port=0, http_port=0, metrics_port=0)
        with Server(settings, free_ports) as server, Client(server.addresses.grpc) as client:
            for sample in sorted(SAMPLES.iterdir()):
                _show(sample, store, client)
        store.database.close()


def _show(sample: Path, store: Store, client: Client) -> None:
    types, examples = read_types(sample / "types.yaml"), read_examples(sample / "examples.jsonl")
    started = time.perf_counter()
    store.push(sample.name, types, examples)
    client.extract(sample.name, "")
    seconds = time.perf_counter() - started
    print(
        f"\n== {sample.name}: {len(types)} types, {len(examples)} examples, live in {seconds:.1f} s"
    )
    for message in (sample / "messages.txt").read_text("utf-8").splitlines():
        started = time.perf_counter()
        entities = client.extract(sample.name, message).entities
        milliseconds = 1000 * (time.perf_counter() - started)
        print(f"\n{message}\n  {json_line(entities)}  ({milliseconds:.0f} ms)", flush=True)
