from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mhqg_lib.annotate import ConstraintSettings, annotate, complete
from mhqg_lib.annotate.graphs import valid_orders
from mhqg_lib.annotate.links import plan_by_links
from mhqg_lib.annotate.quality import answer_last_accuracy, order_accuracy, skeleton_quality
from mhqg_lib.annotate.weights import WEIGHTS
from mhqg_lib.examples import HOP_GRAPHS, Example, Passage, Plan, Step, mentions

FERRY = Example(
    id="ferry",
    answer="Velmar",
    passages=[
        Passage(title="Ida Roon", text="Ida Roon was an artist. She was born in Velmar."),
        Passage(title="Blue Ferry", text="Blue Ferry was painted by Ida Roon."),
    ],
)


def planned(examples):
    return annotate(examples, ConstraintSettings(), None, labels=False)[0]


def shown(example):
    return [example.passages[n].text for n in example.plan.order], example.plan.skeleton


def test_a_plan_worked_by_hand():
    skeleton = ("Blue Ferry (painted) -> Ida Roon", "Ida Roon (born) -> Velmar")
    assert plan_by_links(FERRY) == Plan(order=(1, 0), skeleton=skeleton)


@given(random=st.randoms(use_true_random=False))
def test_plans_ignore_gold_fields_and_file_order(starter, random):
    example = random.choice(starter)
    passages = [Passage(title=p.title, text=p.text) for p in example.passages]
    random.shuffle(passages)
    blind = example.model_copy(update={"question": None, "decomposition": (), "passages": tuple(passages)})
    full, bare = planned([example, blind])
    assert shown(full) == shown(bare)


@pytest.mark.parametrize(
    ("hop_type", "others"),
    [
        ("2hop", []),
        ("2hop_comparison", [(1, 0)]),
        ("3hop2", [(1, 0, 2)]),
        ("4hop2", [(1, 0, 2, 3)]),
        ("4hop3", []),
    ],
)
def test_only_symmetric_nodes_may_swap(hop_type, others):
    gold = tuple(range(HOP_GRAPHS[hop_type].hops))
    steps = [Step(question="q", answer="a", passage=n) for n in gold]
    passages = [Passage(text="t")] * len(gold)
    example = Example(id="x", answer="a", passages=passages, hop_type=hop_type, decomposition=steps)
    assert valid_orders(example) == {gold, *others}


def test_the_baseline_equals_an_enumeration(starter):
    for example in starter:
        orders = list(permutations(range(len(example.passages))))
        orders = [o for o in orders if mentions(example.passages[o[-1]].text, example.answer)] or orders
        assert answer_last_accuracy([example]) == pytest.approx(
            order_accuracy([example] * len(orders), orders)
        )


def test_real_passages_are_sorted_and_bridged(musique):
    long = planned([e for e in musique if len(e.passages) > 2])
    assert order_accuracy(long, [e.plan.order for e in long]) > 0.9 > 0.5 > answer_last_accuracy(long)
    quality = skeleton_quality(long, [e.plan for e in long])
    assert quality["bridge found"] > 0.65 and quality["words per piece"] < 13


def test_fitting_learns_the_shipped_clues(starter):
    from mhqg_lib.annotate.fit import fit_weights

    weights = fit_weights(starter)
    assert weights.keys() == WEIGHTS.keys()
    assert weights["the target's title"] > 0 > weights["in the source's title"]


def test_complete_fills_only_what_is_missing():
    done = complete(FERRY)
    assert (done.hop_type, done.entity, done.plan.order) == ("2hop", "Blue Ferry", (1, 0))
    assert done.intent == "Name something by way of a birth"
    own = {"hop_type": "2hop_two_sided", "entity": "E", "intent": "I", "extra": {"row": 1}}
    kept = FERRY.model_copy(update=own | {"plan": Plan(order=(0, 1), skeleton=("a", "b"))})
    assert complete(kept) == kept
    assert complete(FERRY.model_copy(update={"answer": "Yes"})).hop_type == "2hop_comparison"


def test_complete_never_reads_the_gold_question(starter):
    for example in starter:
        bare = example.for_generation()
        gold = {"question": example.question, "decomposition": example.decomposition, "type": example.type}
        assert complete(bare.model_copy(update=gold)) == complete(bare).model_copy(update=gold)


TEXT = st.lists(
    st.sampled_from(["Ida Roon", "Velmar", "the", "born", ".", "(x)", "->", "東京", "7", ""])
).map(" ".join)


@given(
    passages=st.lists(st.builds(Passage, title=TEXT, text=TEXT | st.text()), min_size=1, max_size=8),
    answer=TEXT,
    hop_type=st.sampled_from([None, *HOP_GRAPHS]),
)
def test_any_record_gets_one_piece_per_passage(passages, answer, hop_type):
    done = complete(Example(id="x", passages=passages, answer=answer, hop_type=hop_type))
    assert sorted(done.plan.order) == list(range(len(passages)))
    assert len(done.plan.skeleton) == len(passages) and all(done.plan.skeleton) and done.intent
    assert (done.hop_type is None) == (hop_type is None and not 2 <= len(passages) <= 4)


def test_a_chain_of_200_passages_is_recovered():
    names = [f"Town{n:03}" for n in range(201)]
    passages = [Passage(title=names[n], text=f"{names[n]} feeds {names[n + 1]}.") for n in range(200)]
    done = complete(Example(id="x", passages=passages[::-1], answer=names[-1], entity=names[0], intent="Go"))
    assert done.hop_type is None and done.plan.order == tuple(reversed(range(200)))
