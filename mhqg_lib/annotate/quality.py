"""How good plans and intents are, measured against gold decompositions and gold questions."""

from collections.abc import Sequence
from math import factorial, nan
from statistics import fmean

from mhqg_lib.annotate.graphs import successors, valid_orders
from mhqg_lib.annotate.names import key, stems
from mhqg_lib.annotate.sub_questions import from_decomposition
from mhqg_lib.examples import END, Example, Plan, mentions
from mhqg_lib.scoring import ScoringSettings, score


def _mean(values: Sequence[float]) -> float:
    return fmean(values) if values else nan


def order_accuracy(examples: Sequence[Example], orders: Sequence[Sequence[int]]) -> float:
    """The share of valid orders, among the examples that have a gold one. NaN if none has."""
    pairs = zip(map(valid_orders, examples), orders, strict=True)
    return _mean([tuple(order) in valid for valid, order in pairs if valid])


def answer_last_accuracy(examples: Sequence[Example]) -> float:
    """The exact expectation of `order_accuracy` with an answer passage last and the rest at random."""
    chances = []
    for example in examples:
        if valid := valid_orders(example):
            everything = range(len(example.passages))
            ends = [n for n in everything if mentions(example.passages[n].text, example.answer)] or everything
            chances.append(sum(order[-1] in ends for order in valid) / len(ends) / factorial(everything[-1]))
    return _mean(chances)


def same_name(a: str, b: str) -> bool:
    """Equal but for case, punctuation, "the" and what follows a comma."""
    a, b = (key(name.partition(",")[0]).removeprefix(" the ").strip() for name in (a, b))
    return a == b


def skeleton_quality(examples: Sequence[Example], plans: Sequence[Plan]) -> dict[str, float]:
    """Each piece against the gold step of the same passage."""
    found, recalled, lengths = [], [], []
    for example, plan in zip(examples, plans, strict=True):
        if not valid_orders(example):
            continue
        pieces = dict(zip(plan.order, plan.skeleton, strict=True))
        following = successors(example)
        for node, step in enumerate(from_decomposition(example), 1):
            piece, asked = pieces[step.passage], stems(step.question)
            if following[node] != END:
                found.append(same_name(piece.rpartition("->")[2], step.answer))
            recalled.append(len(asked & stems(piece)) / max(len(asked), 1))
            lengths.append(len(piece.replace("->", " ").split()))
    return {
        "bridge found": _mean(found),
        "sub-question words": _mean(recalled),
        "words per piece": _mean(lengths),
    }


def intent_leak(examples: Sequence[Example]) -> float:
    """BLEU-4 of each intent taken as the prediction: what a generator would get by copying it."""
    intents, questions = [e.intent or "" for e in examples], [e.question or "" for e in examples]
    return score(intents, questions, ScoringSettings(metrics=("bleu4",)))["bleu4"].value
