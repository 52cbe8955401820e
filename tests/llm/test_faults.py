import socket

import pytest
from mock_llm import MockLlm, Response, completion, error, hang

from mhqg_lib.errors import KitError
from mhqg_lib.llm import Client, LlmSettings

KEY = "sk-made-up-for-tests"


def ask(settings, cache, prompts=("a",)):
    return Client(settings, cache).ask(prompts, lambda _, value: value["echo"], "test")


@pytest.mark.parametrize("fault", [error(429), error(500), error(503), hang()])
def test_a_passing_fault_is_retried(tmp_path, fault):
    with MockLlm(script=[fault]) as server:
        assert ask(server.settings(timeout=1), tmp_path) == ["a"]
    assert len(server.requests) == 2


def test_retry_after_is_honoured(tmp_path):
    with MockLlm(script=[error(429, retry_after=1)]) as server:
        ask(server.settings(), tmp_path)
    first, second = server.requests
    assert second.time - first.time >= 1


@pytest.mark.parametrize("status", [429, 500])
def test_exhausted_retries_stop_the_run_but_calls_in_flight_are_saved(tmp_path, status):
    def reply(prompt):
        return error(status) if prompt == "bad" else completion('{"echo": 1}', delay=0.3)

    with MockLlm(reply) as server:
        with pytest.raises(KitError, match=f"HTTP {status}.* 2 of 3 replies are saved"):
            ask(server.settings(retries=2), tmp_path, ["a", "b", "bad"])
        assert server.prompts.count("bad") == 3
        assert Client(server.settings(), tmp_path).estimate(["a", "b"]).calls == 0


def test_a_lasting_time_out_names_its_parameter(tmp_path):
    with MockLlm(lambda _: hang()) as server, pytest.raises(KitError, match=r"timed out.*llm\.timeout"):
        ask(server.settings(timeout=0.1, retries=0), tmp_path)


def test_a_server_that_is_not_running(tmp_path):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{not_listening.getsockname()[1]}/v1"
        with pytest.raises(KitError, match=r"cannot be reached|timed out"):
            ask(LlmSettings(base_url=url, model="mock", retries=0), tmp_path)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({}, "wants a key"),
        ({"api_key_env": "WRONG"}, "refused the key"),
        ({"api_key_env": "RIGHT", "model": "other"}, "HTTP 404.*llm.model"),
    ],
)
def test_a_wrong_key_or_model_stops_at_once(tmp_path, monkeypatch, overrides, message):
    monkeypatch.setenv("RIGHT", KEY)
    monkeypatch.setenv("WRONG", f"{KEY}-wrong")
    with MockLlm(key=KEY) as server, pytest.raises(KitError, match=message) as caught:
        ask(server.settings(concurrency=2, **overrides), tmp_path, list("abcdefgh"))
    assert len(server.requests) == 2
    assert KEY not in str(caught.value)


@pytest.mark.parametrize(
    "body", [b"<html>", [], {"choices": []}, {"choices": [{"message": {"content": [1]}}]}]
)
def test_an_answer_that_is_no_completion_is_not_saved(tmp_path, body):
    with MockLlm(script=[Response(body)]) as server:
        with pytest.raises(KitError, match="not with a chat completion"):
            ask(server.settings(), tmp_path)
        assert ask(server.settings(), tmp_path) == ["a"]


def test_a_redirect_takes_no_text_elsewhere(tmp_path):
    with MockLlm() as other:
        moved = Response({}, 307, {"Location": f"{other.base_url}/chat/completions"})
        with MockLlm(script=[moved]) as server, pytest.raises(KitError, match="HTTP 307"):
            ask(server.settings(), tmp_path)
    assert not other.requests


def test_openai_variables_reach_no_other_host(tmp_path, monkeypatch):
    for name in "API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID":
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"authorization: Bearer {KEY}\nX-Gateway: {KEY}")
    with MockLlm() as server, MockLlm() as other:
        monkeypatch.setenv("OPENAI_BASE_URL", other.base_url)
        ask(server.settings(), tmp_path)
    assert KEY not in str(server.requests[0].headers)
    assert not other.requests


def test_the_key_is_in_no_file_log_or_error(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("MY_KEY", f"{KEY}\n")
    caplog.set_level("DEBUG")
    with MockLlm(key=KEY, script=[{"echo": 1}, error(403, f"{KEY} may not do that")]) as server:
        settings = server.settings(api_key_env="MY_KEY", concurrency=1)
        with pytest.raises(KitError, match="may not do that") as caught:
            ask(settings, tmp_path, ["a", "b"])
    (saved,) = tmp_path.rglob("*.json")
    assert KEY not in f"{caught.value} {caplog.text} {settings!r} {saved.read_text()}"
