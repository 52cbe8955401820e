import math
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mhqg_lib.annotate import ConstraintSettings, annotate
from mhqg_lib.annotate.intents import concise, rule_intent
from mhqg_lib.annotate.names import find_names, question_names
from mhqg_lib.annotate.perplexity import perplexities
from mhqg_lib.annotate.quality import intent_leak
from mhqg_lib.annotate.sub_questions import from_decomposition, verbalise
from mhqg_lib.errors import KitError
from mhqg_lib.examples import Example, Passage, Step


def example(question=None, text="Ida Roon was born in Velmar.", **fields):
    return Example(
        **{"id": "x", "passages": [Passage(text=text)], "answer": "Velmar"} | fields, question=question
    )


def run(examples, labels=True, **settings):
    return annotate(examples, ConstraintSettings(**settings), None, labels=labels)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("The Bank of Velmar hired J. K. Roon in Łódź.", ["Bank of Velmar", "J. K. Roon", "Łódź"]),
        ("In the U.S. she sang All Right on Roon's boat.", ["U.S.", "All Right", "Roon"]),
        ("It lies near St. Olaf's Church. However, Apollo 11 left.", ["St. Olaf's Church", "Apollo 11"]),
        ("nothing here", []),
    ],
)
def test_names(text, names):
    assert find_names(text) == names


@given(st.text("AÉb c.'s-1&,\n") | st.text())
def test_names_are_spelled_as_in_the_text(text):
    assert all(name in text and name == name.strip() for name in find_names(text))


def test_the_first_word_of_a_question_is_a_name_only_if_a_passage_agrees():
    assert question_names(example("Name the town of Ida Roon.")) == ["Ida Roon"]
    assert question_names(example("Ida Roon was born where?")) == ["Ida Roon"]


def test_every_source_is_counted_and_nothing_is_dropped():
    examples = [
        example("where was she born?"),
        example("Where was Ida Roon born?"),
        example(intent="Find it"),
    ]
    done, counts = run(examples)
    assert [e.entity for e in done] == [None, "Ida Roon", None]
    assert done[2].intent == "Find it"
    assert counts == {
        "entity: by rule": 1,
        "entity: none": 2,
        "intent: by rule": 2,
        "intent: from the record": 1,
        "plan: a chain, since no hop graph fits the passages": 3,
        "plan: by rule": 3,
        "sub-questions: none": 3,
    }
    assert run([]) == ([], {})


def test_settings_override_the_record(starter):
    for before, after in zip(starter, run(starter, False, entity="none", intent="rule")[0], strict=True):
        assert (after.entity, after.sub_questions) == (None, ())
        assert after.intent != before.intent and after.question == before.question
    assert all(len(e.intent.split()) <= 8 for e in run(starter, concise_intent=True)[0])


def test_missing_pieces_stop_the_run():
    with pytest.raises(KitError, match=r"1 of 1 examples have no intent.*'x'"):
        run([example("Who?")], intent="given")
    with pytest.raises(KitError, match=r"llm\.base_url"):
        run([example("Who?")], planner="llm")


def test_an_example_does_not_depend_on_the_others_but_on_the_seed(starter):
    together = run(starter, entity="rule")[0]
    assert together == [run([e], entity="rule")[0][0] for e in starter]
    assert all(e.entity in e.question for e in together)
    assert [e.entity for e in together] != [e.entity for e in run(starter, entity="rule", seed=1)[0]]


def test_rule_intent():
    cues = "When was the wife of the singer of Blue River born?"
    expected = "Determine a time by way of a marriage, a musical act and a birth"
    assert rule_intent(example(answer="1931"), cues) == expected
    assert concise(expected) == "Determine a time by way of a marriage"


@given(st.text(), st.text())
def test_a_rule_intent_holds_no_name_or_number(cues, answer):
    assert re.fullmatch("[A-Z][a-z ,]+", rule_intent(example(answer=answer), cues))


def test_rule_intents_do_not_copy_real_questions(musique):
    assert intent_leak(run(musique, intent="rule")[0]) < intent_leak(musique) < 5
    assert intent_leak([e.model_copy(update={"intent": e.question}) for e in musique]) == pytest.approx(100)


@pytest.mark.parametrize(
    ("step", "question"),
    [
        ("Ida Roon >> place of birth", "Where was Ida Roon born?"),
        ("Ida Roon >> spouse", "Who is the spouse of Ida Roon?"),
        ("{Ferry} >> owned by", "What is {Ferry} owned by?"),
        ("Ferry >> record label", "What is the record label of Ferry?"),
        ("who rules  Velmar , then ?", "Who rules Velmar, then?"),
    ],
)
def test_verbalise(step, question):
    assert verbalise(step) == question


@given(st.text("ab\\1{} ", min_size=1).map(lambda text: f"X{text}".strip()))
def test_earlier_answers_are_substituted_literally(answer):
    steps = [Step(question="#9 Dream >> author", answer=answer, passage=0)]
    steps.append(Step(question="#1 >> father", answer="Bo", passage=0))
    first, second = from_decomposition(example(decomposition=steps))
    assert (first.question, second.question) == (
        "Who is the author of #9 Dream?",
        f"Who is the father of {answer}?",
    )


def test_real_sub_questions_stand_alone(musique):
    labels = [label for e in musique for label in from_decomposition(e)]
    assert len(labels) == sum(len(e.passages) for e in musique)
    assert not [label for label in labels if re.search(r">>|#[1-3]\b", label.question)]


def test_perplexity_equals_the_models_own_loss(tmp_path):
    import torch
    from transformers import GPT2Config, GPT2LMHeadModel, GPT2Tokenizer

    vocabulary = {token: n for n, token in enumerate(["<|endoftext|>", *"abcĠ"])}
    tokenizer = GPT2Tokenizer(vocab=vocabulary, merges=[])
    config = GPT2Config(vocab_size=5, n_embd=8, n_layer=1, n_head=1, bos_token_id=0, eos_token_id=0)
    config.initializer_range = 0.5
    model = GPT2LMHeadModel(config).eval()
    tokenizer.save_pretrained(tmp_path)
    model.save_pretrained(tmp_path)
    texts = ["a", "cab ba"]
    rows = [torch.tensor([[0, *tokenizer.encode(text)]]) for text in texts]
    expected = sum(model(row, labels=row).loss.exp().item() for row in rows) / 2
    found = perplexities({"some": texts, "none": [""]}, str(tmp_path))
    assert found["some"] == pytest.approx(expected, rel=1e-4) and math.isnan(found["none"])


def test_importing_loads_nothing_heavy():
    code = "import sys, mhqg_lib.annotate; assert not {'torch', 'spacy', 'openai'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
