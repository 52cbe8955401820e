"""No test here sends anything."""

import pytest

from mhqg_lib.errors import KitError
from mhqg_lib.llm import LlmSettings
from mhqg_lib.settings import checked

LOCAL = {"base_url": "http://localhost:8000/v1", "model": "m"}
OPENAI = "https://api.openai.com/v1"


def test_endpoint_and_model_have_no_default(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", LOCAL["base_url"])
    with pytest.raises(KitError, match=r"base_url: Field required\n.*model: Field required"):
        checked(LlmSettings, {}, "llm")


@pytest.mark.parametrize(
    "slip",
    [
        {"base_url": "https://me:s3cret@example.org/v1"},
        {"base_url": "https://example.org/v1?key=s3cret"},
        {"base_url": "https://me:s3cret/v1"},
        {"base_url": "s3cret"},
        {"api_key_env": "hf_s3cret"},
        {"api_key": "s3cret"},
    ],
)
def test_a_pasted_key_is_refused_and_not_repeated(slip):
    with pytest.raises(KitError) as from_file:
        checked(LlmSettings, LOCAL | slip, "llm")
    with pytest.raises(ValueError) as from_code:
        LlmSettings(**LOCAL | slip)
    assert "s3cret" not in f"{from_file.value} {from_code.value}"


@pytest.mark.parametrize(
    ("url", "key"),
    [
        (OPENAI, "made-up"),
        ("http://api.openai.com/v1", None),
        ("https://api.openai.com.example.org/v1", None),
        (LOCAL["base_url"], None),
    ],
)
def test_the_openai_key_is_the_default_only_for_openai(monkeypatch, url, key):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    assert LlmSettings(base_url=url, model="m").api_key() == key


@pytest.mark.parametrize("value", ["", "two\nlines", "“quoted”"])
def test_an_unusable_key_is_named_by_its_variable(monkeypatch, value):
    monkeypatch.setenv("MY_KEY", value)
    with pytest.raises(KitError, match="variable MY_KEY"):
        LlmSettings(**LOCAL, api_key_env="MY_KEY").api_key()


def test_openai_gets_its_own_name_for_the_reply_limit():
    settings = LlmSettings(base_url=OPENAI, model="m", max_tokens=5)
    assert settings.request() == {"model": "m", "max_completion_tokens": 5}


def test_identity_ignores_a_final_slash_and_the_pace():
    assert LlmSettings(base_url=f"{LOCAL['base_url']}/", model="m", concurrency=2).identity() == LOCAL
