"""Which examples belong together, and seeded draws that never part them."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Sequence

from mhqg_lib.examples import Example
from mhqg_lib.files import digest


def hop_ids(example: Example) -> list[str]:
    return [step.id for step in example.decomposition if step.id is not None]


def content_key(example: Example) -> str:
    """Equal for two copies of a question and its answer, whatever their ids, case and punctuation."""
    texts = [example.question or "", example.answer, *example.options]
    if len(grounds := _grounds(example)) == 1:  # "When was it built?" is another question on another passage.
        texts += grounds
    return digest([re.sub(r"\W", "", unicodedata.normalize("NFKC", text).casefold()) for text in texts])


def _grounds(example: Example) -> list[str]:
    """What each gold passage contributes. No setting changes it, so that all settings get one split."""
    return sorted(" ".join(p.evidence) or p.text for p in example.passages if not p.distractor)


def clusters(examples: Sequence[Example]) -> list[int]:
    """One number per example, from 0: equal for examples that a chain of shared hops connects."""
    return _components([hop_ids(example) for example in examples])


def shuffled(examples: Iterable[Example], seed: int) -> list[Example]:
    """An order that depends on the seed and the ids alone, so that any copy of a data set gives the same."""
    return sorted(examples, key=lambda example: digest([seed, example.id]))


def hold_out(examples: Sequence[Example], size: int, seed: int) -> tuple[list[Example], list[Example]]:
    """(the rest, at most `size` others). The two share no hop, question or whole set of evidence."""
    links: list[list[Hashable]] = [
        [*hop_ids(e), ("content", content_key(e)), ("grounds", *(_grounds(e) or [e.id]))] for e in examples
    ]
    groups: dict[int, list[Example]] = {}
    for example, label in zip(examples, _components(links), strict=True):
        groups.setdefault(label, []).append(example)
    held: list[Example] = []
    for group in sorted(groups.values(), key=lambda group: digest([seed, "group", min(e.id for e in group)])):
        if len(held) + len(group) <= size:
            held += group
    held_ids = {example.id for example in held}
    return [example for example in examples if example.id not in held_ids], shuffled(held, seed)


def _components(links: Sequence[Iterable[Hashable]]) -> list[int]:
    """Union-find over items, which are joined where they have a link in common."""
    parent = list(range(len(links)))

    def root(item: int) -> int:
        while parent[item] != item:
            parent[item] = parent[parent[item]]
            item = parent[item]
        return item

    first: dict[Hashable, int] = {}
    for item, keys in enumerate(links):
        for key in keys:
            parent[root(item)] = root(first.setdefault(key, item))
    labels: dict[int, int] = {}
    return [labels.setdefault(root(item), len(labels)) for item in range(len(links))]
