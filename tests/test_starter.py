import json
import re
from collections import Counter
from itertools import combinations

import pytest

from mhqg_lib.data.starter import FILES, load_starter, starter_passages
from mhqg_lib.examples import END, HOP_GRAPHS, mentions, split_sentences

SPLITS = load_starter()
EXAMPLES = [example for split in SPLITS.values() for example in split]
PASSAGES = starter_passages()


def hop_ids(examples):
    return {step.id for example in examples for step in example.decomposition}


def edges(example):
    return HOP_GRAPHS[example.hop_type].edges


def passage_of(example, k):
    return example.passages[example.decomposition[k - 1].passage]


def words(text):
    return re.findall(r"\w+", text.casefold())


def test_counts():
    sizes = {name: len(split) for name, split in SPLITS.items()}
    assert sizes == {"train": 170, "validation": 30, "test": 50}
    assert len(PASSAGES) >= 96
    assert min(Counter(example.hop_type for example in EXAMPLES).values()) >= 10
    assert {"yes", "no"} <= {example.answer for example in EXAMPLES}


@pytest.mark.parametrize("split", SPLITS)
def test_a_split_opens_with_every_hop_type(split):
    assert {example.hop_type for example in SPLITS[split][:8]} == set(HOP_GRAPHS)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_ids_are_unique(path):
    ids = [json.loads(line)["id"] for line in path.read_text(encoding="utf-8").splitlines()]
    assert len(set(ids)) == len(ids)


def test_lengths():
    for passage in PASSAGES:
        assert 40 <= len(passage.text.split()) <= 90, passage.title
        assert 3 <= len(split_sentences(passage.text)) <= 5, passage.title
    for example in EXAMPLES:
        assert 7 <= len(example.question.split()) <= 30, example.id
        assert example.question.endswith(("?", ".")), example.id
        assert 10 <= len(example.intent.split()) <= 18, example.id


def test_every_passage_is_used_and_some_titles_have_accents():
    titles = {passage.title for passage in PASSAGES}
    assert len(titles) == len(PASSAGES)
    assert titles == {passage.title for example in EXAMPLES for passage in example.passages}
    assert sum(not title.isascii() for title in titles) >= 12


def test_references_agree_with_the_graph():
    for example in EXAMPLES:
        steps = example.decomposition
        assert len(steps) == HOP_GRAPHS[example.hop_type].hops, example.id
        assert sorted(step.passage for step in steps) == list(range(len(example.passages))), example.id
        found = {(int(j), k) for k, step in enumerate(steps, 1) for j in re.findall(r"#(\d)", step.question)}
        assert found == {(j, k) for j, k in edges(example) if k != END}, example.id
        assert (example.type == "comparison") == (example.hop_type == "2hop_comparison"), example.id


def test_passage_order_does_not_give_away_step_order():
    for example in EXAMPLES:
        titles = [passage.title for passage in example.passages]
        assert titles == sorted(set(titles)), example.id
    pairs = [example for example in EXAMPLES if example.hop_type == "2hop"]
    assert 0.35 < sum(example.decomposition[0].passage for example in pairs) / len(pairs) < 0.65


def test_each_step_is_answered_by_evidence_from_its_passage():
    for example in EXAMPLES:
        for step in example.decomposition:
            passage = example.passages[step.passage]
            assert all(sentence in passage.text for sentence in passage.evidence), step.id
            assert mentions(" ".join(passage.evidence), step.answer), step.id


def test_the_answer_comes_from_the_final_steps():
    for example in EXAMPLES:
        answers = [step.answer for step in example.decomposition]
        if example.hop_type == "2hop_comparison":
            assert example.answer in {"yes", "no", *(p.title for p in example.passages)}, example.id
        elif example.hop_type == "2hop_two_sided":
            # Each side offers several candidates, so neither is enough alone.
            assert all(mentions(a, example.answer) and " and " in a for a in answers), example.id
        else:
            assert example.answer == answers[-1], example.id


def test_questions_name_neither_bridge_nor_answer():
    for example in EXAMPLES:
        if example.type == "bridge":
            hidden = [example.answer, *(step.answer for step in example.decomposition)]
            assert not any(mentions(example.question, phrase) for phrase in hidden), example.id


def test_a_bridging_passage_does_not_hold_the_answer():
    for example in EXAMPLES:
        for j, k in edges(example):
            assert k == END or not mentions(passage_of(example, j).text, example.answer), example.id


def test_the_entity_is_a_name_in_the_question():
    for example in EXAMPLES:
        assert example.entity[0].isupper() and example.entity in example.question, example.id


def test_intents_hold_no_names_and_do_not_copy_the_question():
    def runs(text):
        tokens = words(text)
        return {tuple(tokens[i : i + 5]) for i in range(len(tokens) - 4)}

    for example in EXAMPLES:
        assert example.intent[1:].islower() and not re.search(r"\d", example.intent), example.id
        assert not runs(example.intent) & runs(example.question), example.id


def test_a_hop_id_always_means_the_same_fact():
    facts = {
        (step.id, example.passages[step.passage], step.answer)
        for example in EXAMPLES
        for step in example.decomposition
    }
    assert len(facts) == len(hop_ids(EXAMPLES)) == len({fact[1:] for fact in facts})


@pytest.mark.parametrize(("first", "second"), list(combinations(SPLITS, 2)))
def test_splits_share_no_hop_and_no_passage(first, second):
    assert not hop_ids(SPLITS[first]) & hop_ids(SPLITS[second])
    a, b = ({p.title for example in SPLITS[name] for p in example.passages} for name in (first, second))
    assert not a & b


def test_the_test_split_has_many_small_clusters():
    clusters = []
    for example in SPLITS["test"]:
        linked = [cluster for cluster in clusters if hop_ids(cluster) & hop_ids([example])]
        merged = [example, *(member for cluster in linked for member in cluster)]
        clusters = [cluster for cluster in clusters if cluster not in linked] + [merged]
    assert len(clusters) >= 20
    assert max(map(len, clusters)) <= 12


def test_no_question_is_repeated():
    assert len({tuple(words(example.question)) for example in EXAMPLES}) == len(EXAMPLES)
    assert len({frozenset(hop_ids([example])) for example in EXAMPLES}) == len(EXAMPLES)


def test_no_template_dominates():
    def frame(question):
        return re.sub(r"(?<= )[A-ZŁ]\w*(?: [A-ZŁ]\w*)*", "X", question)

    assert max(Counter(frame(example.question) for example in EXAMPLES).values()) <= 2
    openings = Counter(tuple(words(example.question)[:3]) for example in EXAMPLES)
    assert max(openings.values()) <= 0.1 * len(EXAMPLES)
