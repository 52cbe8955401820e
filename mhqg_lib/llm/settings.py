"""Which endpoint to ask, how, and how much to spend."""

import os
import re
from typing import Any
from urllib.parse import urlsplit

from pydantic import ConfigDict, Field, field_validator

from mhqg_lib.errors import KitError
from mhqg_lib.settings import Settings


class LlmSettings(Settings):
    model_config = ConfigDict(hide_input_in_errors=True)  # A refused value may be a pasted key.

    base_url: str
    """The endpoint, such as `http://localhost:8000/v1`. Text is sent nowhere else."""
    model: str = Field(min_length=1)
    api_key_env: str | None = None
    """The name of the variable that holds the key. Unset: OPENAI_API_KEY for OpenAI, no key elsewhere."""
    temperature: float | None = Field(default=None, ge=0)
    max_tokens: int | None = Field(default=None, ge=1)
    """The longest reply."""
    seed: int | None = None
    concurrency: int = Field(default=16, ge=1, le=512)
    timeout: float = Field(default=120, gt=0)
    """Seconds to wait for the server, at each attempt."""
    retries: int = Field(default=5, ge=0)
    """Further attempts after a rate limit, a server error, a time-out or a lost connection."""
    max_calls: int = Field(default=2000, ge=0)
    """The most calls that one client makes. Cached replies are free."""
    max_total_tokens: int = Field(default=2_000_000, ge=0)
    """The most tokens, of prompts and replies together, that one client spends."""
    dry_run: bool = False
    """Send nothing, and stop with an estimate."""

    @field_validator("base_url")
    @classmethod
    def _plain_address(cls, url: str) -> str:
        if re.search("[@?#]", url):
            raise ValueError("must hold no credentials and no query; name a variable in `api_key_env`")
        try:
            parts = urlsplit(url)
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid or re.search(r"\s", url):
            raise ValueError("must be an address such as http://localhost:8000/v1")
        return url.rstrip("/")

    @field_validator("api_key_env")
    @classmethod
    def _name_not_key(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch("[A-Z_][A-Z0-9_]*", name):
            raise ValueError("must be the upper-case name of an environment variable, never the key itself")
        return name

    @property
    def is_openai(self) -> bool:
        parts = urlsplit(self.base_url)
        return (parts.scheme, parts.hostname) == ("https", "api.openai.com")

    def identity(self) -> dict[str, Any]:
        """The parameters that decide replies, for cache and stage keys."""
        deciding = {"base_url", "model", "temperature", "max_tokens", "seed"}
        return self.model_dump(include=deciding, exclude_none=True)

    def request(self) -> dict[str, Any]:
        """What each request holds beside its messages: only what the user set."""
        fields = self.identity()
        del fields["base_url"]
        if self.is_openai and self.max_tokens:  # Its reasoning models refuse the older name.
            fields["max_completion_tokens"] = fields.pop("max_tokens")
        return fields

    def api_key(self) -> str | None:
        """The key from the environment, or None for an endpoint that is given none."""
        name = self.api_key_env or ("OPENAI_API_KEY" if self.is_openai else None)
        if name is None:
            return None
        key = os.environ.get(name, "").strip()
        if not re.fullmatch("[!-~]+", key):
            raise KitError(
                f"{self.base_url} needs a key in the variable {name}, which is unset or not a key."
            )
        return key
