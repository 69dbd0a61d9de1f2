"""`wraner serve` as a process: stopped, killed and restarted. The models are tiny."""

import fcntl
import os
import platform
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import psutil
import pytest

import wraner
from tests.support import FREE_PORTS, push_sample, says_ready, wait_until
from wraner.server.handover import Handover
from wraner.service import LLM_PLACES
from wraner.settings import Settings


class Served:
    def __init__(self, tiny, folder):
        self.folder, self.addresses = folder, FREE_PORTS.claimed()
        folder.mkdir()
        _, grpc, http, _ = self.addresses
        flags = [f"--grpc-port={grpc}", f"--http-port={http}", "--metrics-port=0"]
        ours = Settings.load(**tiny.settings()).as_environment() | {"TMPDIR": str(folder)}
        # Under nohup or in a shell's background, it would inherit ignored signals.
        command = ["env", "--default-signal", sys.executable, "-m", "wraner", "serve", *flags]
        self.process = psutil.Popen(command, env=os.environ | ours)
        self.client = wraner.Client(self.addresses.grpc, retries=0)
        # Triton says that it is ready a moment before `serve` starts to watch it.
        wait_until(lambda: says_ready(self.addresses) or self.process.poll() is not None)
        self.children = self.process.children(recursive=True)
        [self.run_folder] = folder.glob("wraner-*")

    def named(self, name):
        return next(child for child in self.children if name in " ".join(child.cmdline()))

    def is_gone(self):
        regions = Path("/dev/shm").glob(f"*{self.run_folder.name}*")
        return not (any(map(is_alive, self.children)) or any(regions) or self.run_folder.exists())


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.fixture
def served(tiny, store, tmp_path):
    push_sample(store, "retail")
    server = Served(tiny, tmp_path / "temporary")
    yield server
    if server.process.poll() is None:
        server.process.terminate()
        server.process.wait()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGHUP, signal.SIGKILL])
def test_nothing_is_left_however_it_ends(served, how):
    assert not served.is_gone()
    served.process.send_signal(how)
    wait_until(lambda: served.process.poll() is not None)
    wait_until(served.is_gone)


def test_sigterm_finishes_the_requests_in_flight(served):
    def in_flight():
        with Handover(served.run_folder, "")._lock(fcntl.LOCK_EX) as free:
            return not free

    llm = served.named("models/llm")
    llm.suspend()
    patient = wraner.Client(served.addresses.grpc)
    answer = ThreadPoolExecutor().submit(patient.extract, "retail", "two mugs", engine="llm")
    wait_until(in_flight)
    served.process.terminate()
    wait_until((served.run_folder / "draining").exists)
    with pytest.raises(wraner.OverloadedError, match="shutting down"):
        served.client.extract("retail", "too late")
    llm.resume()
    assert answer.result().domain == "retail"
    assert served.process.wait() == 0
    assert served.is_gone()


@pytest.mark.parametrize("victim", ["bin/tritonserver", "models/llm"])
def test_a_dead_process_is_replaced_and_a_client_retries_through_it(served, victim):
    before = served.client.extract("retail", "two mugs", engine="llm")
    served.named(victim).kill()
    wait_until(served.is_gone)
    patient = wraner.Client(served.addresses.grpc, retries=30)
    assert patient.extract("retail", "two mugs", engine="llm") == before


def test_a_full_llm_queue_refuses_its_engine_but_holds_up_no_other(served, store):
    # With no examples and this encoder, `auto` always wants the LLM.
    store.push("retail", examples=[])
    extract = partial(served.client.extract, "retail", "order A-77310")
    llm = served.named("models/llm")
    llm.suspend()
    pool = ThreadPoolExecutor(LLM_PLACES + 1)
    calls = [pool.submit(extract, engine="llm") for _ in range(LLM_PLACES + 1)]
    wait_until(lambda: any(call.done() for call in calls))
    tagged, auto = extract(engine="tagger"), extract()
    llm.resume()
    assert (auto.engine, auto.fallback, auto.spans) == ("tagger", "overloaded", tagged.spans)
    assert [type(call.exception()) for call in calls if call.exception()] == [
        wraner.OverloadedError
    ]


def test_a_server_that_is_not_there_is_unavailable():
    with pytest.raises(wraner.UnavailableError):
        wraner.Client(FREE_PORTS.claimed().grpc, retries=1).extract("retail", "a")


def test_a_taken_port_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, err = cli("serve", "--grpc-port", taken.getsockname()[1])
    assert status == 1
    assert "Choose another --grpc-port" in err


def test_where_triton_cannot_run_serve_says_what_to_do(cli, monkeypatch):
    monkeypatch.setattr(platform, "libc_ver", lambda: ("", ""))
    status, _, err = cli("serve")
    assert status == 1
    assert "WSL 2" in err


def test_without_a_python_for_triton_serve_says_what_to_do(cli, monkeypatch, tmp_path):
    monkeypatch.setattr("wraner.server.environment.PYTHON", "3.99")
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
    ports = [f"--{name}-port=0" for name in ("grpc", "http", "metrics")]
    status, _, err = cli("serve", "--cache", tmp_path, *ports)
    assert status == 1
    assert "so that python3.99 is on the path" in err
