"""Fit the link planner's weights: `python -m mhqg_lib.annotate.fit musique/train.jsonl` prints weights.py."""

import json
import sys
from collections import Counter
from collections.abc import Sequence
from itertools import permutations

import torch

from mhqg_lib.annotate.clues import Clues, Page, link_clues, node_clues
from mhqg_lib.annotate.graphs import successors, valid_orders
from mhqg_lib.annotate.names import choose_entity, question_names
from mhqg_lib.annotate.quality import same_name
from mhqg_lib.data import read_examples
from mhqg_lib.examples import END, Example

PENALTY = 0.003
_NEVER = -1e4


def fit_weights(examples: Sequence[Example]) -> dict[str, float]:
    """Maximise the probability of a valid order with the gold bridges, where p(route) ~ exp(its score).

    A factor is a node or an edge with its passages. Its rows are its alternatives, such as an edge's names.
    """
    rows: list[tuple[int, bool, Clues]] = []  # factor, whether gold, clues
    routes: list[tuple[int, bool]] = []  # example, whether valid
    parts: list[tuple[int, int]] = []  # route, factor
    factors: dict[tuple[object, ...], int] = {}

    examples = [example for example in examples if valid_orders(example)]
    for n, example in enumerate(examples):
        following, valid = successors(example), valid_orders(example)
        pages = [Page(passage, example) for passage in example.passages]
        bridges = {step.passage: step.answer for step in example.decomposition}
        for order in permutations(range(len(pages))):
            for node, target in following.items():
                here, first = order[node - 1], node not in following.values()
                onward = None if target == END else (order[target - 1], following[target] == END)
                if (name := (n, here, first, onward)) not in factors:
                    factors[name] = len(factors)
                    own = node_clues(pages[here], first=first, last=not onward)
                    links = [("", own)]
                    if onward:
                        links = list(link_clues(pages[here], pages[onward[0]], last=onward[1]))
                    gold = [same_name(text, bridges[here]) for text, _ in links]
                    for right, (_, clues) in zip(gold, links, strict=True):
                        rows.append((factors[name], right or not any(gold), own | clues))
                parts.append((len(routes), factors[name]))
            routes.append((n, order in valid))

    names = list(dict.fromkeys(name for *_, clues in rows for name in clues))
    values = torch.tensor([[float(clues.get(name, 0)) for name in names] for *_, clues in rows]).double()
    factor_of, is_gold = torch.tensor([row[:2] for row in rows]).T
    (example_of, is_valid), (route, factor) = torch.tensor(routes).T, torch.tensor(parts).T
    uses = Counter(step.id for example in examples for step in example.decomposition)
    # Some hops recur in hundreds of questions, and would otherwise decide the weights.
    share = torch.tensor([max(uses[step.id] for step in e.decomposition) ** -0.5 for e in examples])
    weights = torch.zeros(len(names), dtype=torch.double, requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=60, line_search_fn="strong_wolfe")

    def log_total(gold_only: bool) -> torch.Tensor:
        by_factor = _log_sum(values @ weights + gold_only * _NEVER * (1 - is_gold), factor_of)
        by_route = by_factor.new_zeros(len(routes)).index_add(0, route, by_factor[factor])
        return _log_sum(by_route + gold_only * _NEVER * (1 - is_valid), example_of)

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        value = ((log_total(False) - log_total(True)) * share).sum() / share.sum()
        value = value + PENALTY * weights.square().sum()
        value.backward()
        return value

    optimiser.step(loss)
    return {name: round(weight, 1) for name, weight in zip(names, weights.tolist(), strict=True)}


def _log_sum(scores: torch.Tensor, groups: torch.Tensor) -> torch.Tensor:
    zeros = scores.new_zeros(int(groups.max()) + 1)
    tops = zeros.scatter_reduce(0, groups, scores.detach(), "amax", include_self=False)
    return zeros.index_add(0, groups, (scores - tops[groups]).exp()).log() + tops


if __name__ == "__main__":
    read = read_examples(sys.argv[1]).examples
    fitted = fit_weights(
        [e.model_copy(update={"entity": choose_entity(question_names(e), e, 42)}) for e in read]
    )
    print('"""What each clue counts for. Printed by `python -m mhqg_lib.annotate.fit`."""\n')
    print("WEIGHTS =", json.dumps(fitted, indent=4).replace("\n}", ",\n}"))
