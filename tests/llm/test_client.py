import json
import subprocess
import sys
import threading

import pytest
from mock_llm import TOKENS_PER_CALL, MockLlm, completion, cut_off, error, refusal

from mhqg_lib.errors import KitError
from mhqg_lib.llm import Client, Counts, DryRun

PROMPTS = [f"prompt {number}" for number in range(40)]


def echo(index, value):
    if "echo" not in value:
        raise ValueError("it has no 'echo'")
    return value["echo"]


def test_replies_keep_the_order_of_prompts_and_a_rerun_is_free(tmp_path):
    def first_is_slow(prompt):
        return completion(json.dumps({"echo": prompt}), delay=0.1 * (prompt == PROMPTS[0]))

    with MockLlm(first_is_slow) as server:
        for _ in range(2):
            client = Client(server.settings(), tmp_path)
            assert client.ask(PROMPTS, echo, "test") == PROMPTS
    assert sorted(server.prompts) == sorted(PROMPTS)
    assert client.counts == Counts(cached=40)


def test_duplicates_are_asked_once_but_parsed_each(tmp_path):
    with MockLlm() as server:
        client = Client(server.settings(), tmp_path)
        assert client.ask(["a", "b", "a"], lambda index, _: index, "test") == [0, 1, 2]
    assert client.counts == Counts(calls=2, tokens=2 * TOKENS_PER_CALL, cached=1)


@pytest.mark.parametrize("overrides", [{}, {"concurrency": 3}])
def test_as_many_calls_run_at_once_as_the_settings_say(tmp_path, overrides):
    concurrency = overrides.get("concurrency", 16)
    together = threading.Barrier(concurrency, timeout=30)
    with MockLlm(lambda _: together.wait()) as server:
        Client(server.settings(**overrides), tmp_path).ask(PROMPTS[: 2 * concurrency], max, "test")
    assert server.most_in_flight == concurrency


@pytest.mark.parametrize(
    ("change", "calls"),
    [
        ({"temperature": 0}, 2),
        ({"seed": 0}, 2),
        ({"max_tokens": 9}, 2),
        ({"concurrency": 1, "timeout": 9, "retries": 0, "max_calls": 0, "api_key_env": "UNSET_NAME"}, 1),
    ],
)
def test_only_settings_that_decide_replies_are_in_the_key(tmp_path, change, calls):
    with MockLlm() as server:
        for settings in server.settings(), server.settings(**change):
            Client(settings, tmp_path).ask(["a"], echo, "test")
    assert len(server.requests) == calls


def test_endpoint_and_model_are_in_the_key(tmp_path):
    with MockLlm() as server, MockLlm() as other:
        Client(server.settings(), tmp_path).ask(["a"], echo, "test")
        variants = server.settings(), server.settings(model="other"), other.settings()
        assert [Client(settings, tmp_path).estimate(["a"]).calls for settings in variants] == [0, 1, 1]


@pytest.mark.parametrize("given", [{}, {"temperature": 0, "seed": 0, "max_tokens": 7}])
def test_only_what_is_set_is_sent(tmp_path, given):
    with MockLlm() as server:
        Client(server.settings(**given), tmp_path).ask(["a"], echo, "test")
    assert (
        server.requests[0].body == {"model": "mock", "messages": [{"role": "user", "content": "a"}]} | given
    )


def test_fenced_json_needs_no_repair(tmp_path):
    with MockLlm(lambda _: 'Sure!\n```json\n{"echo": "Łódź"}\n```\nAnything else?') as server:
        assert Client(server.settings(), tmp_path).ask(["a"], echo, "test") == ["Łódź"]
    assert len(server.requests) == 1


BAD_REPLIES = [
    (cut_off('{"echo": "a"} but'), "cut off"),
    (refusal(), "refusal"),
    (completion("", "content_filter"), "refusal"),
    (error(400, code="content_filter"), "refusal"),
    (completion(None), "no valid JSON"),
    ("Half a pair: \ud83d", "no valid JSON"),
    ({"other": 1}, "no 'echo'"),
]


@pytest.mark.parametrize(("bad", "reason"), BAD_REPLIES)
def test_a_bad_reply_is_repaired_with_its_reason(tmp_path, bad, reason):
    with MockLlm(script=[bad]) as server:
        client = Client(server.settings(), tmp_path)
        assert client.ask(["a"], echo, "test") == ["a"]
    messages = server.requests[1].body["messages"]
    assert [message["role"] for message in messages] == ["user", "assistant", "user"]
    assert messages[1]["content"] and reason in messages[2]["content"]
    assert (client.counts.repaired, client.counts.failed) == (1, 0)


def test_a_second_bad_reply_is_counted_and_not_paid_for_again(tmp_path, caplog):
    with MockLlm(lambda prompt: refusal() if prompt == "b" else {"echo": prompt}) as server:
        for _ in range(2):
            client = Client(server.settings(), tmp_path)
            assert client.ask(["a", "b", "c"], echo, "test") == ["a", None, "c"]
            assert (client.counts.repaired, client.counts.failed) == (0, 1)
    assert len(server.requests) == 4
    assert "1 of 3 replies were unusable" in caplog.text


def test_a_bug_in_parse_is_not_taken_for_a_bad_reply(tmp_path):
    with MockLlm() as server, pytest.raises(ZeroDivisionError):
        Client(server.settings(), tmp_path).ask(["a"], lambda index, _: 1 / index, "test")


def test_the_call_cap_holds_under_concurrency_and_a_rerun_goes_on(tmp_path):
    with MockLlm(delay=0.01) as server:
        settings = server.settings(max_calls=20)
        with pytest.raises(KitError, match=r"llm\.max_calls.* 20 of 40 replies are saved"):
            Client(settings, tmp_path).ask(PROMPTS, echo, "test")
        assert len(server.requests) == 20
        client = Client(settings, tmp_path)
        assert client.ask(PROMPTS, echo, "test") == PROMPTS
        with pytest.raises(KitError, match=r"llm\.max_calls"):
            client.ask(["one more"], echo, "test")


def test_the_token_cap_is_used_up_but_not_passed(tmp_path):
    with MockLlm() as server:
        client = Client(server.settings(max_total_tokens=500, max_tokens=100), tmp_path)
        with pytest.raises(KitError, match=r"llm\.max_total_tokens"):
            client.ask(PROMPTS, echo, "test")
    assert 500 - client.estimate(PROMPTS[-1:]).tokens < client.counts.tokens <= 500


def test_tokens_are_estimated_where_the_server_counts_none(tmp_path):
    reply = completion('{"echo": 12}')
    del reply.body["usage"]
    with MockLlm(script=[reply]) as server:
        client = Client(server.settings(), tmp_path)
        client.ask(["x" * 400], echo, "test")
    assert client.counts.tokens == 103


def test_a_dry_run_sends_nothing_and_counts_only_what_is_new(tmp_path):
    prompts = ["saved", "x" * 400, "x" * 400, "y" * 4000]
    with MockLlm() as server:
        Client(server.settings(max_tokens=50), tmp_path).ask(prompts[:1], echo, "test")
        client = Client(server.settings(max_tokens=50, dry_run=True), tmp_path)
        assert client.estimate(prompts) == (2, 1200)
        with pytest.raises(DryRun, match="2 uncached calls and about 1,200 tokens"):
            client.ask(prompts, echo, "test")
    assert server.prompts == ["saved"]


def test_a_reply_from_a_newer_format_is_refused(tmp_path):
    with MockLlm() as server:
        client = Client(server.settings(), tmp_path)
        client.ask(["a"], echo, "test")
        (saved,) = tmp_path.rglob("*.json")
        saved.write_text(json.dumps({"format": 99}))
        with pytest.raises(KitError, match="format 99"):
            client.ask(["a"], echo, "test")


def test_no_prompts_and_one_text(tmp_path):
    with MockLlm() as server:
        client = Client(server.settings(), tmp_path)
        assert client.ask([], echo, "test") == []
        with pytest.raises(KitError, match="list of prompts"):
            client.ask("abc", echo, "test")


def test_importing_brings_neither_openai_nor_torch():
    code = "import sys, mhqg_lib.llm; assert not {'openai', 'torch'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
