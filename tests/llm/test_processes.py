"""Kernels, interrupts, kills, and two processes with one cache."""

import subprocess
import sys
import time

import pytest
from jupyter_client.manager import start_new_kernel
from mock_llm import MockLlm, hang

from mhqg_lib.llm import Client

PROMPTS = list("abcdef")


def program(server, cache):
    return (
        "from mhqg_lib.llm import Client, LlmSettings\n"
        f"client = Client({server.settings()!r}, {str(cache)!r})\n"
        f"assert client.ask({PROMPTS}, lambda _, value: value['echo'], 'test') == {PROMPTS}"
    )


@pytest.fixture
def stalling():
    """A server that answers all but the last prompt."""
    with MockLlm(lambda prompt: hang() if prompt == PROMPTS[-1] else {"echo": prompt}) as server:
        yield server


def wait_for_the_stall(server, cache):
    client, deadline = Client(server.settings(), cache), time.monotonic() + 60
    while client.estimate(PROMPTS).calls > 1 or len(server.requests) < len(PROMPTS):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    server.reply = lambda prompt: {"echo": prompt}


def test_a_kernel_can_be_interrupted_and_then_goes_on(stalling, tmp_path):
    manager, kernel = start_new_kernel()
    try:
        kernel.execute(program(stalling, tmp_path), stop_on_error=False)
        wait_for_the_stall(stalling, tmp_path)
        manager.interrupt_kernel()
        assert kernel.get_shell_msg(timeout=20)["content"]["ename"] == "KeyboardInterrupt"
        rerun = kernel.execute(program(stalling, tmp_path), reply=True, timeout=60)
        assert rerun["content"]["status"] == "ok"
    finally:
        kernel.stop_channels()
        manager.shutdown_kernel(now=True)
    assert stalling.prompts[len(PROMPTS) :] == PROMPTS[-1:]


def test_a_kill_loses_no_reply_that_arrived(stalling, tmp_path):
    with subprocess.Popen([sys.executable, "-c", program(stalling, tmp_path)]) as process:
        try:
            wait_for_the_stall(stalling, tmp_path)
        finally:
            process.kill()
    client = Client(stalling.settings(), tmp_path)
    assert client.ask(PROMPTS, lambda _, value: value["echo"], "test") == PROMPTS
    assert client.counts.calls == 1


def test_two_processes_share_a_cache(tmp_path):
    with MockLlm(delay=0.5) as server:
        processes = [subprocess.Popen([sys.executable, "-c", program(server, tmp_path)]) for _ in range(2)]
        assert [process.wait(60) for process in processes] == [0, 0]
    assert sum(path.is_file() for path in tmp_path.rglob("*")) == len(PROMPTS)
