"""What calls would cost, what they did cost, and the cap."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from mhqg_lib.errors import KitError
from mhqg_lib.llm.replies import Conversation
from mhqg_lib.llm.settings import LlmSettings

_BYTES_PER_TOKEN = 4
_USUAL_REPLY_TOKENS = 200


class Estimate(NamedTuple):
    calls: int
    tokens: int
    """Of prompts and replies together."""


@dataclass
class Counts:
    calls: int = 0
    """Replies received, repairs included."""
    tokens: int = 0
    """As the server counted them; estimated where it did not."""
    cached: int = 0
    """Replies that cost nothing: saved earlier, or shared with a duplicate."""
    repaired: int = 0
    """Prompts whose second reply was accepted."""
    failed: int = 0
    """Prompts whose second reply was rejected too."""


def rough_tokens(texts: Iterable[str]) -> int:
    return math.ceil(sum(len(text.encode()) for text in texts) / _BYTES_PER_TOKEN)


class Budget:
    def __init__(self, settings: LlmSettings, counts: Counts) -> None:
        self._settings, self._counts = settings, counts
        self._in_flight: list[int] = []

    def expected_tokens(self, conversation: Conversation) -> int:
        return rough_tokens(conversation) + (self._settings.max_tokens or _USUAL_REPLY_TOKENS)

    def is_crowded(self, conversation: Conversation) -> bool:
        """Whether there is no room for this call now, but may be once those in flight are counted."""
        return bool(self._in_flight and self._cap_passed(conversation))

    @contextmanager
    def reserve(self, conversation: Conversation) -> Iterator[None]:
        """Hold room for one call while it is in flight, so that concurrent calls cannot pass a cap."""
        if name := self._cap_passed(conversation):
            cap = getattr(self._settings, name)
            raise KitError(f"The next call would pass the cap `llm.{name}` of {cap:,}. Raise it to go on.")
        self._in_flight.append(tokens := self.expected_tokens(conversation))
        try:
            yield
        finally:
            self._in_flight.remove(tokens)

    def _cap_passed(self, conversation: Conversation) -> str | None:
        if self._counts.calls + len(self._in_flight) >= self._settings.max_calls:
            return "max_calls"
        tokens = self._counts.tokens + sum(self._in_flight) + self.expected_tokens(conversation)
        return "max_total_tokens" if tokens > self._settings.max_total_tokens else None
