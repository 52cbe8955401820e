"""What to ask: chains of two to four linked passages with an answer at the end, and pairs to compare."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import cycle

from mhqg_lib.annotate.links import find_hops
from mhqg_lib.annotate.names import key, stems
from mhqg_lib.examples import Example, HopType, Passage, split_sentences
from mhqg_lib.files import digest
from mhqg_lib.recipes.entities import ASIDE, about, opener, subject
from mhqg_lib.recipes.facts import Fact, askable, definition, facts, whole_sentence
from mhqg_lib.recipes.linking import Graph, Link

CHAINS: dict[int, HopType] = {2: "2hop", 3: "3hop1", 4: "4hop1"}
MIX = (2, 2, 3, 2, 0, 2, 2, 3, 2, 2, 4, 2, 2, 2, 2, 2)
"""The passages of each plan in turn. 0 is a comparison."""
_EVENT = re.compile(
    r"\b(born|founded|formed|established|released|opened|built|published)\b[^.;()]{0,40}?\b(1\d{3}|20\d\d)\b"
)


@dataclass(frozen=True)
class Chain:
    example: Example
    """Its passages stand in the order of the hops."""
    hops: tuple[Fact, ...] = ()
    """For each passage, the statement that leads on, and what it leads to: a bridge or the answer."""
    places: tuple[int, ...] = ()
    """The passages' positions in the collection."""
    wording: str = ""
    """A comparison's question."""


def plans(graph: Graph, seed: int) -> Iterator[Chain]:
    """Chains of simple statements come first, and among them the best links."""
    rng = random.Random(seed)
    planner = _Planner(graph, rng)
    for simple in (True, False):
        sources = {size: planner.chains(size, simple) for size in CHAINS}
        sources |= {0: _comparisons(graph, rng)} if simple else {}
        for size in cycle(MIX):
            if size in sources and (chain := next(sources[size], None)):
                yield chain
            elif sources.pop(size, None) and not sources:
                break


class _Planner:
    """A passage's fact is asked for once, and a bridge serves at most twice in chains of one length."""

    def __init__(self, graph: Graph, rng: random.Random) -> None:
        self.graph, self.rng, self.used = graph, rng, Counter[object]()
        self.links = sorted(graph.links, key=lambda link: 0.3 * rng.random() - link.score)
        self.onward: dict[int, list[Link]] = defaultdict(list)
        for link in self.links:
            self.onward[link.source].append(link)
        self.opening, self.facts = cache(self._opening), cache(self._facts)

    def chains(self, size: int, simple: bool) -> Iterator[Chain]:
        for first in self.links * 2:
            if not (opening := self.opening(first.source, first.bridge, simple)) or not self._needs_both(
                first, opening
            ):
                continue
            for path, hops in self._paths([first], [opening], size, simple):
                bridges = [(key(link.bridge), size) for link in path]
                if all(self.used[bridge] < 2 for bridge in bridges) and (last := self._ending(path, simple)):
                    places = (first.source, *(link.target for link in path))
                    self.used.update([*bridges, (places[-1], last.answer)])
                    example = _example(
                        [self.graph.passages[n] for n in places], last.answer, "bridge", CHAINS[size]
                    )
                    yield Chain(example, (*hops, last), places)
                    break

    def _paths(
        self, path: list[Link], hops: list[Fact], size: int, simple: bool
    ) -> Iterator[tuple[list[Link], list[Fact]]]:
        if len(path) + 1 == size:
            yield path, hops
            return
        seen = [self.graph.passages[link.source] for link in path]
        for link in self.onward[path[-1].target][:8]:
            # Were the next bridge in an earlier passage, a reader could skip a hop.
            fresh = all(
                p != self.graph.passages[link.target] and key(link.bridge) not in key(p.titled) for p in seen
            )
            for fact in self.facts(link.source, path[-1].bridge, link.bridge, simple)[:1] if fresh else ():
                yield from self._paths([*path, link], [*hops, fact], size, simple)

    def _ending(self, path: list[Link], simple: bool) -> Fact | None:
        graph, last = self.graph, path[-1]
        options = [
            fact
            for fact in self.facts(last.target, last.bridge, "", simple)
            if fact.answer in graph.passages[last.target].text
            and not any(key(fact.answer) in key(graph.passages[link.source].titled) for link in path)
            and not stems(fact.answer) & stems(last.bridge)
            and not (graph.is_ubiquitous(fact.answer) or self.used[last.target, fact.answer])
        ]
        return self.rng.choice(options) if options else None

    def _facts(self, place: int, name: str, wanted: str, simple: bool) -> list[Fact]:
        """What a passage states of `name`; only what leads to `wanted`, if that is given."""
        graph = self.graph
        sentences = [
            s
            for s in about(graph.passages[place], name, is_subject=graph.is_about(place, name))
            if wanted in s
        ]
        found = [fact for s in sentences for fact in facts(s, name, graph.common, wanted)]
        if not simple:
            found += [
                f
                for s in sentences
                for f in whole_sentence(s, [wanted] if wanted else askable(s, graph.common))
            ]
        return [fact for fact in found if not wanted or fact.answer == wanted]

    def _opening(self, place: int, bridge: str, simple: bool) -> Fact | None:
        """The first hop: a fact of another name that ends in the bridge, or else its definition."""
        graph = self.graph
        sentences = [s.strip() for s in split_sentences(graph.passages[place].text) if bridge in s]
        names = [
            graph.subjects[place],
            *(n for n in map(opener, sentences) if n.islower() or n.casefold() not in graph.common),
        ]
        found = [fact for name in names if name for fact in self.facts(place, name, bridge, simple)]
        # Two passages that each say what a name is are often about namesakes, so these come late.
        found += () if simple else filter(None, (definition(sentence, bridge) for sentence in sentences))
        found += (
            () if simple else (fact for sentence in sentences for fact in whole_sentence(sentence, [bridge]))
        )
        return next(iter(found), None)

    def _needs_both(self, link: Link, opening: Fact) -> bool:
        """False if the next passage says the same, or if the two may be about namesakes."""
        source, target = (self.graph.passages[n] for n in link[:2])
        if self.graph.is_about(link.source, link.bridge) and ASIDE.search(source.title + target.title):
            return False
        return len(stems(opening.sentence) - stems(target.titled)) >= 2


def _comparisons(graph: Graph, rng: random.Random) -> Iterator[Chain]:
    """Neighbours whose subjects each have a year for the same event."""
    events = [_first_event(p, name) for p, name in zip(graph.passages, graph.subjects, strict=True)]
    taken: set[int] = set()
    for one in rng.sample(range(len(events)), len(events)):
        for other in map(int, graph.neighbours[one]):
            a, b, names = events[one], events[other], [graph.subjects[one], graph.subjects[other]]
            if (
                a
                and b
                and a[0] == b[0]
                and a[1] != b[1]
                and not {one, other} & taken
                and stems(names[0]).isdisjoint(stems(names[1]))
            ):
                taken |= {one, other}
                pair, answer = [graph.passages[one], graph.passages[other]], names[a[1] > b[1]]
                wording = (
                    f"{'Who' if a[0] == 'born' else 'Which'} was {a[0]} first, {names[0]} or {names[1]}?"
                )
                yield Chain(
                    _example(pair, answer, "comparison", "2hop_comparison"), (), (one, other), wording
                )


def _first_event(passage: Passage, name: str) -> tuple[str, int] | None:
    """Only from the opening sentence, which is surely about the subject."""
    found = name and _EVENT.search(split_sentences(passage.text)[0])
    return (found[1], int(found[2])) if found else None


def _example(passages: list[Passage], answer: str, kind: str, hop_type: HopType) -> Example:
    name = digest([p.text for p in passages], answer)
    return Example(id=name, passages=tuple(passages), answer=answer, type=kind, hop_type=hop_type)


def through(example: Example) -> Chain:
    """A chain through a record's own passages to its own answer, in the order that RUBY's planner finds."""
    seen = example.for_generation()
    route = find_hops(seen)[0]
    passages, hops = [seen.passages[n] for n in route.order], []
    for passage, found in zip(passages, route.finds, strict=True):
        name = subject(passage)
        sentences = [*(about(passage, name, is_subject=True) if name else ()), *split_sentences(passage.text)]
        simple = (
            fact for s in sentences if name for fact in facts(s, name, (), found) if fact.answer == found
        )
        whole = (Fact(s, found, simple=False) for s in sentences if key(found) in key(s))
        hops.append(next(simple, None) or next(whole, Fact(passage.text, found, simple=False)))
    return Chain(seen.model_copy(update={"passages": tuple(passages)}), tuple(hops))
