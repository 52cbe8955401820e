"""What the planners share: the graph to fill, a neutral order of the passages, and which orders are right."""

from itertools import permutations

from mhqg_lib.examples import END, HOP_GRAPHS, Example


def fits_graph(example: Example) -> bool:
    return example.hop_type is not None and HOP_GRAPHS[example.hop_type].hops == len(example.passages)


def successors(example: Example) -> dict[int, int]:
    """The node that each node leads to: by the hop graph if it has a node per passage, else in a chain."""
    if example.hop_type and fits_graph(example):
        return dict(HOP_GRAPHS[example.hop_type].edges)
    count = len(example.passages)
    return {node: node + 1 if node < count else END for node in range(1, count + 1)}


def canonical_order(example: Example) -> list[int]:
    """Positions of the passages sorted by their content, so that their order in the file cannot leak."""
    passages = example.passages
    return sorted(range(len(passages)), key=lambda n: (passages[n].text, passages[n].title))


def valid_orders(example: Example) -> set[tuple[int, ...]]:
    """The gold order, and those that only swap symmetric nodes. Empty without a step for each passage."""
    gold = tuple(step.passage for step in example.decomposition)
    if not fits_graph(example) or sorted(gold) != list(range(len(example.passages))):
        return set()
    edges = [(source - 1, target - 1) for source, target in successors(example).items() if target != END]

    def joined(order: tuple[int, ...]) -> set[tuple[int, int]]:
        return {(order[source], order[target]) for source, target in edges}

    return {order for order in permutations(gold) if joined(order) == joined(gold)}
