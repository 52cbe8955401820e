"""The planner that needs no LLM: it finds the route whose passages are best linked by shared names."""

import heapq
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from mhqg_lib.annotate.clues import Clues, Page, link_clues, node_clues
from mhqg_lib.annotate.graphs import canonical_order, successors
from mhqg_lib.annotate.skeleton import Hop, describe_hop
from mhqg_lib.annotate.weights import WEIGHTS
from mhqg_lib.examples import END, Example, Plan

BEAM = 24
"""As many as there are orders of four passages. With more than six passages the search is greedy."""


class Route(NamedTuple):
    """The last nodes of the hop graph, or all of them: each one's passage and the name that it hands on."""

    score: float
    order: tuple[int, ...]
    finds: tuple[str, ...]


def weigh(clues: Clues) -> float:
    return sum(WEIGHTS[name] * value for name, value in clues.items() if value)


def ranked_links(source: Page, target: Page, *, last: bool) -> list[tuple[float, str]]:
    """The three likeliest names for an edge, with their scores."""
    return heapq.nlargest(3, ((weigh(clues), name) for name, clues in link_clues(source, target, last=last)))


def best_route(example: Example, pages: Sequence[Page]) -> Route:
    """A beam search backwards from the answer. No name carries two edges, if another can be found."""
    following, candidates = successors(example), canonical_order(example)

    @cache
    def links(source: int, target: int, last: bool) -> list[tuple[float, str]]:
        return ranked_links(pages[source], pages[target], last=last)

    @cache
    def fit(passage: int, first: bool, last: bool) -> float:
        return weigh(node_clues(pages[passage], first=first, last=last))

    beam = [Route(0.0, (), ())]
    for node, target in sorted(following.items(), reverse=True):
        first, longer = node not in following.values(), []
        for score, order, finds in beam:
            for passage in (p for p in candidates if p not in order):
                options = [(0.0, example.answer)]
                if target != END:
                    options = links(passage, order[target - node - 1], following[target] == END)
                    options = [option for option in options if option[1] not in finds][:2] or options[:1]
                placed = score + fit(passage, first, target == END)
                longer += [Route(placed + gain, (passage, *order), (name, *finds)) for gain, name in options]
        beam = heapq.nlargest(BEAM if len(pages) <= 6 else 1, longer, key=lambda route: route.score)
    return beam[0]


def find_hops(example: Example) -> tuple[Route, list[Hop]]:
    """The best route, and what each of its nodes starts from, passes through and finds."""
    pages = [Page(passage, example) for passage in example.passages]
    route, following = best_route(example, pages), successors(example)
    hops = []
    for node, (passage, found) in enumerate(zip(route.order, route.finds, strict=True), 1):
        given = [route.finds[source - 1] for source, target in following.items() if target == node]
        hops.append(describe_hop(pages[passage], given, found, example))
    return route, hops


def plan_by_links(example: Example) -> Plan:
    route, hops = find_hops(example)
    return Plan(order=route.order, skeleton=tuple(map(str, hops)))
