"""The only module that talks to a server. The openai package's retries are the one retry layer."""

import os
from typing import Any

import openai

from mhqg_lib.errors import KitError
from mhqg_lib.llm.replies import Conversation, Reply
from mhqg_lib.llm.settings import LlmSettings
from mhqg_lib.llm.spending import rough_tokens

_NO_KEY = "unused"  # The package insists on a key, and would take OpenAI's from the environment.
_CONNECT_SECONDS = 10


class Endpoint:
    def __init__(self, settings: LlmSettings) -> None:
        self._settings, self._key = settings, settings.api_key()
        key = self._key or _NO_KEY
        withheld: dict[str, Any] = (
            {} if settings.is_openai else dict.fromkeys(_ambient_headers(), openai.omit)
        )
        self._api = openai.AsyncOpenAI(
            base_url=settings.base_url,
            api_key=key,
            default_headers=withheld | {"Authorization": f"Bearer {key}"},
            timeout=openai.Timeout(settings.timeout, connect=min(settings.timeout, _CONNECT_SECONDS)),
            max_retries=settings.retries,
            http_client=openai.DefaultAsyncHttpxClient(follow_redirects=False),
        )

    async def aclose(self) -> None:
        await self._api.close()

    async def complete(self, conversation: Conversation) -> tuple[Reply, int]:
        """The model's next turn, and the tokens that it cost."""
        messages: Any = [
            {"role": "assistant" if turn % 2 else "user", "content": text}
            for turn, text in enumerate(conversation)
        ]
        try:
            response = await self._api.chat.completions.with_raw_response.create(
                messages=messages, **self._settings.request()
            )
        except openai.APIError as error:
            if error.code == "content_filter":  # About this one prompt: it must not block all the others.
                return Reply("", "refused"), rough_tokens(conversation)
            raise KitError(f"{self._settings.base_url} {self._explain(error)}") from None
        try:
            body = response.http_response.json()
            reply = _read(body["choices"][0])
            tokens = int((body.get("usage") or {}).get("total_tokens") or 0)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise KitError(
                f"{self._settings.base_url} answered, but not with a chat completion. Check `llm.base_url`."
            ) from None
        return reply, tokens or rough_tokens([*conversation, reply.text])

    def _explain(self, error: openai.APIError) -> str:
        if isinstance(error, openai.APITimeoutError):
            return "timed out. Raise `llm.timeout` or lower `llm.concurrency`."
        if not isinstance(error, openai.APIStatusError):
            return "cannot be reached. Check `llm.base_url`, and that the server is running."
        status = error.status_code
        if status == 401:  # The server's words are left out: they often quote part of the key.
            problem = "refused the key" if self._key else "wants a key"
            return f"{problem} (HTTP 401). `llm.api_key_env` names the variable that holds it."
        if status == 429:
            remedy = "Lower `llm.concurrency`, raise `llm.retries`, or check the account's quota."
        elif status >= 500:
            remedy = "Try again later, or raise `llm.retries`."
        else:
            remedy = f"Check `llm.model` ('{self._settings.model}'), `llm.base_url` and the other parameters."
        said = str(error.body.get("message", error.body) if isinstance(error.body, dict) else error.body)
        said = said.replace(self._key, "[key]") if self._key else said
        return f"answered HTTP {status}: {said!r:.300}. {remedy}"


def _ambient_headers() -> list[str]:
    """Headers that the package fills from OPENAI_* variables, which are meant for OpenAI alone."""
    custom = [line.partition(":")[0].strip() for line in os.getenv("OPENAI_CUSTOM_HEADERS", "").split("\n")]
    return [
        "OpenAI-Organization",
        "OpenAI-Project",
        *(n for n in custom if n and n.lower() != "authorization"),
    ]


def _read(choice: dict[str, Any]) -> Reply:
    message, reason = choice["message"], choice.get("finish_reason")
    text = (message.get("content") or "").encode(errors="replace").decode()
    if message.get("refusal") or reason == "content_filter":
        return Reply(text, "refused")
    return Reply(text, "cut_off" if reason == "length" else "complete")
