"""A model's reply, and the JSON in it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal, NamedTuple

Conversation = tuple[str, ...]
"""The user's and the model's turns, alternating; the user's come first and last."""

_THINKING = re.compile(r"\A\s*<think>.*?(</think>|\Z)", re.DOTALL)
_FENCED = re.compile(r"```\w*[ \t\r]*\n(.*?)\n[ \t]*```", re.DOTALL)
_OPENING = re.compile(r"[{\[]")


class Reply(NamedTuple):
    text: str
    ending: Literal["complete", "cut_off", "refused"]

    def value(self) -> Any:
        """The reply's JSON. A ValueError says why it has none, in words meant for the model."""
        if self.ending == "cut_off":
            raise ValueError("it was cut off at the length limit, so be briefer")
        if self.ending == "refused":
            raise ValueError("it was a refusal")
        return find_json(self.text)


def find_json(text: str) -> Any:
    """The whole text as JSON, else its last fenced JSON, else the longest object or array in its prose."""
    text = _THINKING.sub("", text)
    for candidate in _candidates(text):
        with suppress(ValueError, RecursionError):
            value = json.loads(candidate)
            # Python also reads NaN and half a surrogate pair, which no UTF-8 JSON file could then store.
            json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
            return value
    raise ValueError("it holds no valid JSON")


def _candidates(text: str) -> Iterator[str]:
    yield text
    yield from reversed(_FENCED.findall(text))
    longest, position, decoder = "", 0, json.JSONDecoder()
    while opening := _OPENING.search(text, position):
        try:
            _, position = decoder.raw_decode(text, opening.start())
            longest = max(text[opening.start() : position], longest, key=len)
        except json.JSONDecodeError as error:  # Skip what was read: part of a broken value is no answer.
            position = max(error.pos, opening.end())
        except (ValueError, RecursionError):
            return
    yield longest
