"""One piece of a skeleton, from a passage and the names by which it is entered and left."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from mhqg_lib.annotate.clues import Page
from mhqg_lib.annotate.names import FUNCTION_WORDS, key, stems
from mhqg_lib.examples import Example

KEY_WORDS = 7
_WORD = re.compile(r"\w+(?:[-'’.,]\w+)*")


class Hop(NamedTuple):
    subject: str
    relation: str
    finds: str

    def __str__(self) -> str:
        return f"{self.subject} {f'({self.relation}) ' if self.relation else ''}-> {self.finds}".strip()


def describe_hop(page: Page, given: Sequence[str], finds: str, example: Example) -> Hop:
    """`given` is what earlier nodes found. A node with none starts from the entity, its title or a name."""
    subject = ", ".join(dict.fromkeys(filter(None, given))) or _start(page, finds, example)
    ends, wanted = stems(f"{subject} {finds}"), stems(example.intent or "")
    found = key(finds)

    def relevance(n: int) -> float:
        sentence = page.sentence_keys[n]
        words = stems(sentence)
        return 3 * (found in sentence) + len(words & ends) / max(len(ends), 1) + len(words & wanted)

    best = max(range(len(page.sentences)), key=relevance, default=None)
    sentence = "" if best is None else page.sentences[best]
    return Hop(subject, _key_words(sentence, subject, finds, wanted), finds)


def _start(page: Page, finds: str, example: Example) -> str:
    entity = [example.entity] if example.entity and page.has(page.entity) else []
    title = [page.title] if page.title else []
    beside = [text for name, text in page.names.items() if name in page.around(key(finds))]
    options = [*(title if page.entity in page.heading else []), *entity, *title, *beside]
    if example.hop_type == "2hop_comparison" and options:
        return (title or options)[0]  # one of the things compared may well be the answer
    return next((option for option in options if key(finds) not in key(option)), next(iter(options), ""))


def _key_words(sentence: str, subject: str, finds: str, wanted: set[str]) -> str:
    """The content words that the intent shares, then those nearest to what the hop finds."""
    words = _WORD.findall(sentence)
    keys = [key(word) for word in words]
    ends, found = key(f"{subject} {finds}"), key(finds)
    anchors = [n for n, word in enumerate(keys) if word in found and word.strip() not in FUNCTION_WORDS] or [
        0
    ]

    def cost(n: int) -> float:
        distance = min(anchor - n if n < anchor else 2 * (n - anchor) for anchor in anchors)
        return distance - 30 * (keys[n].strip()[:5] in wanted)

    content = [n for n, word in enumerate(keys) if word not in ends and word.strip() not in FUNCTION_WORDS]
    return " ".join(dict.fromkeys(words[n] for n in sorted(sorted(content, key=cost)[:KEY_WORDS])))
