"""Links between passages, from an index of names and from embeddings. No table of all pairs is made."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mhqg_lib.annotate.names import FUNCTION_WORDS, key, stems
from mhqg_lib.examples import Passage, split_sentences
from mhqg_lib.recipes.entities import ASIDE, mentioned, opener, subject

NEIGHBOURS, NEAR_COPY, UNRELATED = 4, 0.93, 0.15
EMBEDDED_TOKENS = 96
"""A passage's opening tells its subject well enough."""
PARTNERS = 8
"""The most links that one name gives one passage."""


class Link(NamedTuple):
    """`source` mentions `bridge`, and `target` says more about it."""

    source: int
    target: int
    bridge: str
    score: float


class Graph:
    def __init__(self, passages: Sequence[Passage], vectors: np.ndarray) -> None:
        """`vectors` has each passage's embedding, at unit length."""
        self.passages, self.vectors = passages, vectors
        self.common = common_words(passages)
        self.subjects = list(map(subject, passages))
        self.names = [{key(name): name for name in mentioned(p.text, self.common)} for p in passages]
        self._add_subjects_of_others()
        self.holders: dict[str, list[int]] = defaultdict(list)
        for n, (names, own) in enumerate(zip(self.names, self.subjects, strict=True)):
            for name in {*names, key(own)} - {key("")}:
                self.holders[name].append(n)
        self.ubiquitous = max(8, round(math.sqrt(len(passages))))
        """A name in more passages than this, such as a country or the manual's own product, links nothing."""
        self.neighbours = nearest(vectors)
        self.links = sorted(self._links(), key=lambda link: -link.score)

    def is_about(self, passage: int, name: str) -> bool:
        return key(self.subjects[passage]) == key(name)

    def is_ubiquitous(self, name: str) -> bool:
        return len(self.holders.get(key(name), ())) > self.ubiquitous

    def _add_subjects_of_others(self) -> None:
        """Titles such as "Gone with the Wind" or `dpkg` are names, though their spelling hides it."""
        by_opening = defaultdict(set)
        openers = (opener(sentence) for p in self.passages for sentence in split_sentences(p.text))
        for name in {*self.subjects, *filter(str.islower, openers)} - {""}:
            if name.casefold() not in self.common or (name.islower() and name not in FUNCTION_WORDS):
                by_opening[tuple(re.findall(r"\w+", name)[:2])].add(name)
        for passage, names in zip(self.passages, self.names, strict=True):
            words = re.findall(r"\w+", passage.text)
            for opening in dict.fromkeys([*pairwise(words), *zip(words)]):
                for name in sorted(by_opening.get(opening, ())):
                    whole = rf"(?<![\w-]){re.escape(name)}(?![\w-])"
                    within = any(key(name) in other for other in names)
                    if not within and re.search(whole, passage.text):
                        names[key(name)] = name

    def _may_mean(self, source: int, target: int) -> bool:
        """A passage that never speaks of films does not mean "Casablanca (film)"."""
        sense = stems(" ".join(ASIDE.findall(self.passages[target].title)))
        return not sense or not sense.isdisjoint(stems(self.passages[source].titled))

    def _links(self) -> list[Link]:
        links = []
        for source, names in enumerate(self.names):
            for name, spelling in names.items():
                holders = self.holders[name]
                if self.is_ubiquitous(name) or (
                    name in key(self.subjects[source]) and not self.is_about(source, name)
                ):
                    continue
                found = []
                for target in holders:
                    likeness = float(self.vectors[source] @ self.vectors[target])
                    if (
                        target != source
                        and UNRELATED < likeness < NEAR_COPY
                        and self._may_mean(source, target)
                    ):
                        about = self.is_about(target, name) - self.is_about(source, name) / 2
                        score = 2 * about + min(likeness, 0.5) + 0.5 / len(holders)
                        found.append(Link(source, target, spelling, score))
                links += sorted(found, key=lambda link: -link.score)[:PARTNERS]
        return links


def common_words(passages: Sequence[Passage]) -> set[str]:
    """Words that a capital does not make a name: often in lower case, or only ever at a start."""
    lower, capitalised, inside = Counter[str](), set[str](), set[str]()
    for passage in passages:
        lower.update(set(re.findall(r"(?<![\w./-])[a-z]+\b", passage.text)))
        capitalised.update(re.findall(r"\b[A-Z][a-z]+\b", passage.text))
        inside.update(re.findall(r'(?<=[\w,] )["(]?([A-Z][a-z]+)\b', passage.text))
    often = {word for word, count in lower.items() if count > len(passages) / 2000}
    return often | {word.lower() for word in capitalised - inside}


def nearest(vectors: np.ndarray) -> np.ndarray:
    """[passages, up to NEIGHBOURS]: each one's likest others, worked out a block of rows at a time."""
    count = min(NEIGHBOURS, len(vectors) - 1)
    found, rows = np.zeros((len(vectors), count), int), max(1, 2**23 // len(vectors))
    for start in range(0, len(vectors) if count else 0, rows):
        distances = -(vectors[start : start + rows] @ vectors.T)
        np.fill_diagonal(distances[:, start:], np.inf)
        found[start : start + rows] = np.sort(distances.argpartition(count - 1)[:, :count])
    return found
