"""The sub-question pairs that pass from RUBY's first model to its second."""

import random
from collections.abc import Sequence

from mhqg_lib.examples import Example, Plan, SubQuestion
from mhqg_lib.files import digest
from mhqg_lib.methods.ruby.stages import read_pair, route, write_pair


def hops(example: Example, hdr: bool) -> list[Example]:
    """One single-passage example for each step of the route. Its `question` is the gold pair, if any."""
    assert example.plan
    labels = {label.passage: write_pair(label.question, label.answer) for label in example.sub_questions}
    pieces = dict(zip(example.plan.order, example.plan.skeleton, strict=True))
    shared = example.for_generation(("intent", "entity"))
    return [
        shared.model_copy(
            update={
                "passages": (shared.passages[position],),
                "plan": Plan(order=(0,), skeleton=(pieces[position],)),
                "question": labels.get(position),
            }
        )
        for position in route(example, hdr)
    ]


def labelled_hops(examples: Sequence[Example], hdr: bool) -> list[Example]:
    """Each labelled hop once: MuSiQue reuses hops so often that a model would learn them by heart."""
    found = (hop for example in examples for hop in hops(example, hdr) if hop.question)
    return list({(hop.passages[0].text, hop.question): hop for hop in found}.values())


def to_decompose(example: Example, labels: Sequence[SubQuestion] = ()) -> list[Example]:
    """The decomposer's task (appendix B) is SQAG's, with the whole gold question in the intent's place."""
    pairs = {label.passage: write_pair(label.question, label.answer) for label in labels}
    bare = example.for_generation()
    return [
        bare.model_copy(update={"passages": (passage,), "intent": example.question, "question": pairs.get(n)})
        for n, passage in enumerate(bare.passages)
        if n in pairs or not labels
    ]


def held_back(hop: Example, share: float) -> bool:
    """True for about `share` of all passages. By passage, since a hop recurs in many questions."""
    return int(digest(hop.passages[0].text), 16) % 1000 < 1000 * share


def noisy(pair: str, others: Sequence[str], rate: float, rng: random.Random) -> str:
    """With probability `rate`, the pair as a model might miswrite it: about something else, or garbled."""
    if rng.random() >= rate:
        return pair
    if rng.random() < 0.5:
        return rng.choice(others)
    question, answer = read_pair(pair)
    words = question.split()
    kept = sorted(rng.sample(range(len(words)), 2 * len(words) // 3))
    return write_pair(" ".join(words[place] for place in kept), answer)
