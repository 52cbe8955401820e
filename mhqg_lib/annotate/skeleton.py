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
        return 6 * (found in sentence) + 3 * len(words & ends) / max(len(ends), 1) + len(words & wanted)

    best = max(range(len(page.sentences)), key=relevance, default=None)
    sentence = "" if best is None else page.sentences[best]
    return Hop(subject, key_words(sentence, subject, finds, wanted), finds)


def _start(page: Page, finds: str, example: Example) -> str:
    entity = [example.entity] if example.entity and page.has(page.entity) else []
    title = [page.title] if page.title else []
    beside = [text for name, text in page.names.items() if name in page.around(key(finds))]
    options = [*(title if page.entity in page.heading else []), *entity, *title, *beside]
    if example.hop_type == "2hop_comparison" and options:
        return (title or options)[0]  # one of the things compared may well be the answer
    return next((option for option in options if key(finds) not in key(option)), next(iter(options), ""))


def key_words(sentence: str, subject: str, finds: str, wanted: set[str]) -> str:
    """Content words in their order: those in `wanted` first, then those nearest to what the hop finds."""
    words = _WORD.findall(sentence)
    content = {n: key(word) for n, word in enumerate(words) if word.lower() not in FUNCTION_WORDS}
    found, ends = key(finds), key(f"{subject} {finds}")
    anchors = [n for n, word in content.items() if word in found] or [0]

    def cost(n: int) -> tuple[bool, int]:
        distance = min(abs(anchor - n) for anchor in anchors)
        return not stems(words[n]) & wanted, distance + 8 * words[n][0].isdigit()  # dates crowd a biography

    chosen = sorted((n for n, word in content.items() if word not in ends), key=cost)[:KEY_WORDS]
    return " ".join(dict.fromkeys(words[n] for n in sorted(chosen)))
