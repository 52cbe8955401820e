"""Which passages a reader sees first, when not all of them fit."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from mhqg_lib.engine.embedding import Embedder
from mhqg_lib.examples import Example

_AT_ONCE = 256


def by_words(example: Example) -> list[float]:
    """For each passage, the rarity among these passages of the words that it shares with the question."""
    asked, *passages = (
        set(re.findall(r"\w+", text.casefold()))
        for text in (example.question or "", *(passage.titled for passage in example.passages))
    )
    found = Counter(word for words in passages for word in words & asked)
    return [
        math.fsum(math.log(1 + len(passages) / found[word]) for word in words & asked) for words in passages
    ]


def by_embedding(examples: Sequence[Example], embed: Embedder) -> list[list[float]]:
    """For each example, each passage's cosine with the question."""
    scores = []
    for start in range(0, len(examples), _AT_ONCE):
        block = examples[start : start + _AT_ONCE]
        texts = list(
            dict.fromkeys(t for e in block for t in (e.question or "", *(p.titled for p in e.passages)))
        )
        vectors = dict(zip(texts, embed(texts), strict=True))
        scores += [[float(vectors[p.titled] @ vectors[e.question or ""]) for p in e.passages] for e in block]
    return scores


def best_first(example: Example, scores: Sequence[float]) -> Example:
    order = sorted(range(len(scores)), key=lambda n: -scores[n])
    return example.model_copy(update={"passages": tuple(example.passages[n] for n in order)})
