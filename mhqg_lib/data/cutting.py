"""Shortening a generator's input, using only what the generator may know: the passages and the answer."""

import re
from collections.abc import Callable
from itertools import accumulate, groupby

from mhqg_lib.errors import KitError
from mhqg_lib.examples import Example, mentions, split_sentences

OPENING = 8
"""Words at the start of each passage, and on each side of the answer, that are kept before all others."""
_WORD = re.compile(r"\S{1,30}\s*")  # bounded, for scripts that are written without spaces


def _ranked_words(text: str, answer: str) -> list[tuple[tuple[int, int], str]]:
    """The words of a passage in order, each with a rank. The lowest ranks are kept longest."""
    ranked: list[tuple[tuple[int, int], str]] = []
    mentioned = 0
    for sentence in split_sentences(" ".join(text.split())):
        words = _WORD.findall(sentence)
        span = _answer_span(words, answer) if mentions(sentence, answer) else None
        mentioned += span is not None
        for place, word in enumerate(words):
            rank = (0 if len(ranked) < OPENING else 3, len(ranked))
            if span:
                distance = max(span[0] - place, place - span[1], 0)
                tier = 2 if mentioned > 1 else 1 if distance > OPENING else 0
                rank = min(rank, (tier, mentioned if tier == 2 else distance))
            ranked.append((rank, word))
    return ranked


def _answer_span(words: list[str], answer: str) -> tuple[int, int]:
    """The first and last of the `words` in which the answer stands."""
    folded, answer = [word.casefold() for word in words], " ".join(answer.casefold().split())
    start = "".join(folded).find(answer)
    ends = list(accumulate(map(len, folded)))
    return sum(end <= start for end in ends), sum(end < start + len(answer) for end in ends)


def cut_to_fit(example: Example, size: Callable[[Example], int], limit: int) -> Example:
    """`example` with as much of its passages as keeps `size(example)` within `limit`.

    Each passage's opening and the sentences that hold the answer go last. Before that, the longest passages
    lose their ends.
    """
    if (too_big := size(example)) <= limit:
        return example
    passages = [_ranked_words(passage.text, example.answer) for passage in example.passages]
    order = sorted((rank, p, w) for p, words in enumerate(passages) for w, (rank, _) in enumerate(words))

    def keeping(count: int) -> Example:
        kept = groupby(sorted((p, w) for _, p, w in order[:count]), key=lambda pair: pair[0])
        texts = {p: "".join(passages[p][w][1] for _, w in pairs).strip() for p, pairs in kept}
        cut = tuple(
            old.model_copy(update={"text": texts.get(p, "")}) for p, old in enumerate(example.passages)
        )
        return example.model_copy(update={"passages": cut})

    low, high = sum(rank == (0, 0) for rank, _, _ in order), len(order) + 1
    if (small := size(keeping(low))) > limit:
        raise KitError(
            f"Example '{example.id}': its answer, its titles and one word of each of its {len(passages)} "
            f"passages take {small} tokens, but source_tokens is {limit}."
        )
    while high - low > 1 and small < 0.99 * limit:  # interpolation search: size is nearly linear in words
        guess = min(high - 1, low + max(1, (high - low) * (limit - small) // (too_big - small)))
        if (found := size(keeping(guess))) <= limit:
            low, small = guess, found
        else:
            high, too_big = guess, found
    return keeping(low)
