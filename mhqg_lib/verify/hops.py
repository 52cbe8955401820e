"""The checks that need no model: which passages a question draws on, and whether it gives its answer away."""

import re
from functools import lru_cache
from itertools import pairwise

from mhqg_lib.annotate.names import FUNCTION_WORDS, key, stems
from mhqg_lib.examples import Example, Passage, mentions, split_sentences

MULTI_HOP = 1.0
"""The least score that passes: one name, or two common words or word pairs."""
COMMON_WORD = 0.5
_CHOICE = re.compile(r"\b(?:or|between|out of)\b", re.IGNORECASE)


def content_words(question: str) -> dict[str, float]:
    """Stems with their weights. A name or a number is seldom shared by chance, so it counts in full."""
    weights: dict[str, float] = {}
    for word in re.findall(r"\w+", question):
        if word.casefold() not in FUNCTION_WORDS:
            stem = word.casefold()[:5]
            weights[stem] = max(weights.get(stem, 0), COMMON_WORD if word.islower() else 1)
    return weights


@lru_cache(4096)
def _terms(text: str) -> frozenset[str]:
    """The stems of the content words, and each pair of neighbours among them."""
    words = [word[:5] for word in key(text).split() if word not in FUNCTION_WORDS]
    return frozenset([*words, *map(" ".join, pairwise(words))])


def answer_passages(example: Example) -> list[Passage]:
    """Those that could answer alone: the ones that hold the answer or, if none does, all."""
    verdict = key(example.answer) in (" yes ", " no ")
    holding = [p for p in example.passages if not verdict and key(example.answer) in key(p.titled)]
    return holding or list(example.passages)


def multi_hop(example: Example, question: str) -> float:
    """The weight of the question's words that only other passages have, from the passage that lacks least.

    In a chain that is the passage with the answer. In a comparison, or with two clues to one answer, every
    passage could be, so each must lack something. Such passages are much alike, and words count double.
    """
    weights = dict.fromkeys(_terms(question), COMMON_WORD) | content_words(question)
    anywhere = {term for passage in example.passages for term in _terms(passage.titled) & weights.keys()}
    holding = answer_passages(example)
    least = min((sum(weights[term] for term in anywhere - _terms(p.titled)) for p in holding), default=0.0)
    return least * (2 if len(holding) == len(example.passages) else 1)


def grounded(example: Example, question: str) -> float:
    """From 0 to 1: how much of the question's wording the passages have. Invented names lower it."""
    weights = content_words(question)
    known = (
        weight for stem, weight in weights.items() if any(stem in _terms(p.titled) for p in example.passages)
    )
    return sum(known) / sum(weights.values()) if weights else 0.0


def leaks_answer(example: Example, question: str) -> bool:
    """Whether the question names its answer, other than as one of the choices that it offers."""
    answer = key(example.answer)
    if answer in (" yes ", " no ") or not mentions(key(question), answer):
        return False
    titles = [key(p.title.partition(" (")[0]) for p in example.passages]
    rivals = any(title.strip() and title != answer and title in key(question) for title in titles)
    beside_or = f" or{answer}" in key(question) or f"{answer}or " in key(question)
    return not (beside_or or (rivals and answer in titles and _CHOICE.search(question)))


def evidence(example: Example, question: str) -> list[list[str]]:
    """For each passage, the one or two sentences that cover most of the question and the answer."""
    words = content_words(question) | dict.fromkeys(stems(example.answer), 2.0)
    found = []
    for passage in example.passages:
        sentences = {sentence.strip(): stems(sentence) for sentence in split_sentences(passage.text)}
        left, chosen = dict(words), []
        for least in (COMMON_WORD, 2 * MULTI_HOP):
            gains = {text: sum(left.get(stem, 0) for stem in own) for text, own in sentences.items()}
            if gains and gains[best := max(gains, key=gains.__getitem__)] >= least:
                chosen.append(best)
                left = {stem: weight for stem, weight in left.items() if stem not in sentences[best]}
        found.append([text for text in sentences if text in chosen])
    return found
