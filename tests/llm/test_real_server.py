"""The real protocol, against `transformers serve` on loopback."""

import socket
import subprocess
import sys
import time
from contextlib import suppress
from importlib.util import find_spec

import psutil
import pytest
from conftest import skip_or_fail

from mhqg_lib.errors import KitError
from mhqg_lib.llm import Client, LlmSettings

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def base_url(tmp_path):
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        skip_or_fail("needs fastapi and uvicorn for `transformers serve`")
    with socket.create_server(("127.0.0.1", 0)) as free:
        host, port = free.getsockname()
    options = f"serve {MODEL} --host {host} --port {port} --device cpu --dtype float32".split()
    log = tmp_path / "server.log"
    with log.open("w") as file:
        command = [sys.executable, "-m", "transformers.cli.transformers", *options]
        server = psutil.Popen(command, stdout=file, stderr=subprocess.STDOUT)
    try:
        deadline = time.monotonic() + 300
        while not is_listening(host, port):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.5)
        yield f"http://{host}:{port}/v1"
    finally:
        with suppress(psutil.NoSuchProcess):
            for process in server, *server.children(recursive=True):  # The model has a process of its own.
                process.kill()
        server.wait()


def is_listening(host, port):
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


def test_replies_cut_offs_and_a_wrong_model(base_url, tmp_path):
    def client(**overrides):
        given = {"base_url": base_url, "model": MODEL, "temperature": 0, "seed": 1, "max_tokens": 40}
        return Client(LlmSettings(**given | overrides, timeout=300), tmp_path / "cache")

    def keep(index, value):
        return value

    prompts = ['Repeat this JSON exactly, and write nothing else: {"city": "Paris"}']
    first, again = client(), client()
    assert first.ask(prompts, keep, "test") == again.ask(prompts, keep, "test") == [{"city": "Paris"}]
    assert first.counts.tokens > 0 and again.counts.calls == 0

    brief = client(max_tokens=2)
    assert brief.ask(prompts, keep, "test") == [None]
    assert (brief.counts.calls, brief.counts.failed) == (2, 1)

    with pytest.raises(KitError, match=r"HTTP 4\d\d.*llm\.model"):
        client(model="other").ask(prompts, keep, "test")
