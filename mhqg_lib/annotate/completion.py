"""Constraints for a record that has no gold question."""

from mhqg_lib.annotate.intents import rule_intent
from mhqg_lib.annotate.links import find_hops, plan_by_links
from mhqg_lib.annotate.names import key
from mhqg_lib.examples import HOP_GRAPHS, Example, HopType, mentions

JOIN_MARGIN = 1.0
"""By how much a graph with a join must outscore the chain, which is far more common."""


def complete(example: Example) -> Example:
    """Fill what is missing of the hop type, entity, intent and plan from the passages and the answer."""
    seen = example.for_generation(("hop_type", "entity", "intent", "plan"))
    seen = seen.model_copy(update={"hop_type": seen.hop_type or guess_hop_type(seen)})
    if not (seen.entity and seen.intent):
        hops = find_hops(seen)[1]
        starts = [hop.subject for hop in hops if hop.subject]
        if seen.hop_type != "2hop_comparison":
            starts = [start for start in starts if key(seen.answer) not in key(start)]
        entity = seen.entity or next(iter(starts), None)
        intent = seen.intent or rule_intent(seen, "; ".join(hop.relation for hop in reversed(hops)))
        seen = seen.model_copy(update={"entity": entity, "intent": intent})
    filled = {"hop_type": seen.hop_type, "entity": seen.entity, "intent": seen.intent}
    return example.model_copy(update=filled | {"plan": seen.plan or plan_by_links(seen)})


def guess_hop_type(example: Example) -> HopType | None:
    """For two passages, by where the answer is. For three or four, the graph with the best route."""
    passages, answer = example.passages, example.answer
    if len(passages) == 2:
        if key(answer) in (" yes ", " no "):
            return "2hop_comparison"
        if all(mentions(passage.text, answer) for passage in passages):
            return "2hop_two_sided"
        linked = any(mentions(a.text, b.title.partition(" (")[0]) for a, b in (passages, passages[::-1]))
        named = any(key(passage.title.partition(" (")[0]) == key(answer) for passage in passages)
        return "2hop_comparison" if named and not linked else "2hop"

    def score(hop_type: HopType) -> float:
        route = find_hops(example.model_copy(update={"hop_type": hop_type}))[0]
        return route.score + JOIN_MARGIN * hop_type.endswith("hop1")

    fitting = [name for name, graph in HOP_GRAPHS.items() if graph.hops == len(passages)]
    return max(fitting, key=score, default=None)
