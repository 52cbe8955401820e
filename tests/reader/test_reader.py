import math

import pytest
import torch
from tiny import largest_difference, smoke_run

from mhqg_lib.data.starter import load_starter, starter_passages
from mhqg_lib.engine.embedding import Embedder
from mhqg_lib.errors import KitError
from mhqg_lib.examples import NO_ANSWER, Example
from mhqg_lib.methods.base import Method
from mhqg_lib.reader.format import as_answer
from mhqg_lib.reader.model import Reader
from mhqg_lib.reader.settings import ReaderSettings
from mhqg_lib.runs.results import collect_results

EXAMPLES = load_starter()["train"][:4]
CHOICE = Example(
    id="c", passages=(), question="Which is Wet?", options=("Dry sand", "The Sea"), answer="The Sea"
)


def tiny(**changes):
    return Reader(ReaderSettings(**{"backbone": "tiny-random-bart", "ranking": "words"} | changes))


def among_distractors(example):
    others = [p.model_copy(update={"distractor": True}) for p in starter_passages()[-8:]]
    return example.model_copy(update={"passages": (*others, *example.passages)})


def test_the_input_is_token_for_token_what_unifiedqa_was_trained_on():
    reader = Reader(ReaderSettings(backbone="google-t5/t5-small"))
    example = CHOICE.model_copy(update={"passages": starter_passages()[:1]})
    text = f"which is wet? \\n (a) dry sand (b) the sea \\n {example.passages[0].titled.lower()}"
    assert reader.items([example])[0].source == reader.tokenizer.pretrained.encode(text)


@pytest.mark.parametrize(
    ("output", "example", "answer"),
    [
        ("sea", CHOICE, "The Sea"),
        ("dry land", CHOICE, "Dry sand"),
        ("no answer>", EXAMPLES[0], NO_ANSWER),
        ("no", EXAMPLES[0], "no"),
    ],
)
def test_an_output_becomes_an_answer(output, example, answer):
    assert as_answer(output, example) == answer


@pytest.mark.parametrize("ranking", ["words", "none"])
def test_the_input_holds_nothing_of_the_answer_or_of_which_passages_are_gold(ranking):
    reader, marked = tiny(ranking=ranking), [among_distractors(e) for e in EXAMPLES]
    blind = [
        Example(
            id="",
            answer="?",
            question=e.question,
            passages=[{"title": p.title, "text": p.text} for p in e.passages],
        )
        for e in marked
    ]
    assert [item.source for item in reader.items(marked)] == [item.source for item in reader.items(blind)]


@pytest.mark.parametrize("ranking", ["words", "embedding"])
def test_ranking_lifts_a_gold_passage_over_eight_distractors(ranking):
    ranked = tiny(ranking=ranking).ranked([among_distractors(e) for e in EXAMPLES])
    assert [e.passages[0].distractor for e in ranked] == [False] * 4


def test_embeddings_are_those_of_the_model_card_whatever_the_batch():
    embed = Embedder("sentence-transformers/all-MiniLM-L6-v2")
    texts = ["A canal.", "The ferry leaves the island at noon on most days of the week."]
    for text, vector in zip(texts, embed(texts), strict=True):
        mean = embed.model(**embed.tokenizer(text, return_tensors="pt")).last_hidden_state[0].mean(0).detach()
        assert vector == pytest.approx((mean / mean.norm()).numpy(), abs=1e-5)


@torch.no_grad()
def test_likelihood_is_that_of_transformers():
    reader = tiny(decoding={"precision": "fp32"})
    for item, ours in zip(reader.items(EXAMPLES), reader.likelihood(EXAMPLES), strict=True):
        loss = reader.model.pretrained(torch.tensor([item.source]), labels=torch.tensor([item.target])).loss
        assert ours == pytest.approx(math.exp(-loss), rel=1e-4)


def test_it_learns_from_replayed_examples_and_its_folder_opens_only_as_a_reader(tmp_path):
    reader = tiny(source_tokens=48, training={"epochs": 60, "learning_rate": 1e-2, "dropout": 0})
    span = EXAMPLES[0].model_copy(update={"answer": "Ada"})
    reader.fit([span], [], extra={"arc": [CHOICE]})
    reader.save(tmp_path)
    loaded = Reader.load(tmp_path)
    assert largest_difference(loaded.model, reader.model) == 0
    assert loaded.answer([span, CHOICE]) == ["ada", "The Sea"]
    with pytest.raises(KitError, match="holds a reader"):
        Method.load(tmp_path)


def test_a_run_reports_the_reader_and_each_round_trip_beside_the_gold_questions(tmp_path, monkeypatch):
    gold = {e.question: e.answer for e in load_starter()["test"]}
    monkeypatch.setattr(
        Reader, "answer", lambda _, examples, journal: [gold.get(e.question, "?") for e in examples]
    )
    results = collect_results(smoke_run(tmp_path, select="plain,reader"))
    assert results["datasets"]["starter"]["gold_questions"]["round_trip_em"]["mean"] == 100
    assert results["experiments"][0]["metrics"]["round_trip_f1"]["mean"] == 0
    assert {name: test["f1"]["after"] for name, test in results["reader"]["tests"].items()} == {
        "hops": 0,
        "starter": 100,
    }
    assert (tmp_path / "models/starter/reader/model.safetensors").exists()
    assert "reader" not in collect_results(smoke_run(tmp_path, select="plain"))


def test_the_reader_is_trained_again_only_if_its_inputs_change(tmp_path):
    def key(**changes):
        return smoke_run(tmp_path, **changes).reader._train_stage()

    assert key() == key(decoding__beams=2) == key(training__tokens_per_pass=64) == key(reader__tests=[])
    assert (
        len(
            {
                key(),
                key(reader__replay={"hops": 2}),
                key(training__epochs=1),
                key(reader__overrides__ranking="none"),
            }
        )
        == 4
    )
