"""Which of the eight hop graphs an example has."""

import re

from mhqg_lib.examples import END, HOP_GRAPHS, Example, HopType, mentions

TWO_WIKI_TYPES = ("compositional", "inference", "bridge_comparison")
TYPES = ("bridge", "comparison", *TWO_WIKI_TYPES)


def infer_hop_type(example: Example) -> HopType | None:
    """From the decomposition if there is one, else from the type label. None where no graph fits."""
    gold = [passage for passage in example.passages if not passage.distractor]
    if example.type == "comparison" and len(gold) == 2:
        return "2hop_comparison"
    if example.decomposition:
        return _from_steps([step.question for step in example.decomposition])
    if len(gold) != 2 or example.type not in ("bridge", "compositional", "inference"):
        return None
    in_both = all(mentions(passage.text, example.answer) for passage in gold)
    return "2hop_two_sided" if example.type == "bridge" and in_both else "2hop"


def _from_steps(questions: list[str]) -> HopType | None:
    """`#j` in step k is an edge from j to k. With j >= k it is part of a name, as in "#9 Dream"."""
    edges = {
        (int(j), k)
        for k, question in enumerate(questions, 1)
        for j in re.findall(r"#(\d)\b", question)
        if 0 < int(j) < k
    }
    used = {j for j, _ in edges}
    edges |= {(k, END) for k in range(1, len(questions) + 1) if k not in used}
    return next((name for name, graph in HOP_GRAPHS.items() if set(graph.edges) == edges), None)
