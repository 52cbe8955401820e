import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mock_llm import MockLlm

from mhqg_lib.annotate import ConstraintSettings, annotate
from mhqg_lib.annotate.graphs import valid_orders
from mhqg_lib.examples import Passage
from mhqg_lib.llm import Client

BY_LLM = {"entity": "llm", "intent": "llm", "planner": "llm", "sub_questions": "llm"}


@pytest.fixture
def ask(tmp_path):
    def ask(examples, reply, labels=False, **settings):
        with MockLlm(reply) as server:
            client = Client(server.settings(), tmp_path / str(len(list(tmp_path.iterdir()))))
            return *annotate(examples, ConstraintSettings(**settings), client, labels=labels), server.prompts

    return ask


def oracle(examples):
    """Reads a prompt as a model would, and answers from the gold decomposition."""

    def reply(prompt):
        listed = json.loads(re.findall(r'^\[\{"passage".*', prompt, re.MULTILINE)[-1])
        if '"skeleton"' in prompt:
            return {"skeleton": [f"about {passage['title']}" for passage in listed]}
        example = next(e for e in examples if e.intent in prompt)
        step = example.decomposition[int(re.search(r"belongs at #(\d)", prompt)[1]) - 1]
        return {
            "passage": next(p["passage"] for p in listed if p["text"] == example.passages[step.passage].text)
        }

    return reply


def test_sorting_runs_backwards_by_round_and_skips_the_last(starter, ask):
    done, counts, prompts = ask(starter, oracle(starter), planner="llm")
    assert counts["plan: by LLM"] == len(starter)
    for example in done:
        assert example.plan.order in valid_orders(example)
        assert example.plan.skeleton == tuple(
            f"about {example.passages[n].title}" for n in example.plan.order
        )
    assert len(prompts) == sum(len(e.passages) for e in starter)  # n - 1 rounds and one skeleton
    assert all("already placed:\n[]" in prompt for prompt in prompts[: len(starter)])


def test_prompts_ignore_gold_fields_and_file_order(starter, ask):
    example = next(e for e in starter if e.hop_type == "4hop3")
    passages = tuple(Passage(title=p.title, text=p.text) for p in reversed(example.passages))
    blind = example.model_copy(update={"question": None, "decomposition": (), "passages": passages})
    full, bare = (ask([e], oracle([example]), planner="llm")[2] for e in (example, blind))
    assert full == bare


def test_constraints_and_labels(starter, ask):
    example = starter[0]
    steps = [{"question": f"Q{n}?", "answer": "A"} for n in range(len(example.passages))]
    reply = {"intent": " Find a thing ", "entities": ["Not There", "the", example.entity], "steps": steps}
    (done,), counts, _ = ask([example], lambda _: reply, True, **BY_LLM | {"planner": "links"})
    assert (done.intent, done.entity) == ("Find a thing", example.entity)
    assert sorted(label.passage for label in done.sub_questions) == list(range(len(steps)))
    assert counts == dict.fromkeys(
        ["entity: by LLM", "intent: by LLM", "plan: by rule", "sub-questions: by LLM"], 1
    )


def test_unusable_replies_fall_back_on_the_rules_and_are_counted(starter, ask):
    bad = {"intent": "", "entities": "x", "passage": 9, "steps": []}
    done, counts, _ = ask(starter[:2], lambda _: bad, True, **BY_LLM)
    assert (
        done == annotate(starter[:2], ConstraintSettings(entity="rule", intent="rule"), None, labels=True)[0]
    )
    for field in ("entity", "intent", "plan", "sub-questions"):
        assert counts[f"{field}: no usable LLM reply"] == counts[f"{field}: by rule"] == 2


KEYS = st.sampled_from(["intent", "entities", "steps", "passage", "skeleton", "question", "answer"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(0, 3) | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner),
)


@given(reply=JSON)
def test_any_reply_is_used_or_rejected(starter, reply):
    class Parrot:
        def ask(self, prompts, parse, label):
            try:
                return [parse(n, reply) for n in range(len(prompts))]
            except ValueError:
                return [None] * len(prompts)

    (done,), _ = annotate(starter[:1], ConstraintSettings(**BY_LLM), Parrot(), labels=True)
    assert done.intent and sorted(done.plan.order) == list(range(len(done.passages)))
