import math

import pytest
import torch
from tiny import FAMILIES, largest_difference

from mhqg_lib.data.starter import load_hops, load_pairs, load_starter
from mhqg_lib.errors import KitError
from mhqg_lib.examples import Example
from mhqg_lib.methods.base import Method
from mhqg_lib.methods.cycle import Cycle, PlainTyped, losses
from mhqg_lib.methods.cycle.paraphrase import Paraphraser
from mhqg_lib.methods.settings import MethodSettings

EXAMPLES, PAIRS = load_starter()["train"][:3], load_pairs()["train"][:4]
EXTRA = {"single_hop": load_hops()["train"][:2], "paraphrases": PAIRS}
LOGITS, GOLD = torch.tensor([[0.5, 0.25, 0.25], [0.1, 0.1, 0.8]]).log(), torch.tensor([0, 1])


def settings(backbone="tiny-random-bart", epochs=1, **options):
    return MethodSettings(
        backbone=backbone,
        source_tokens=300,
        training={"epochs": epochs, "learning_rate": 3e-3, "precision": "fp32", "dropout": 0},
        decoding={"max_tokens": 6, "precision": "fp32"},
        options=options,
    )


def test_the_printed_loss_only_rescales_cross_entropy():
    surprise = [math.log(2), math.log(10)]
    assert losses.negative_cross_entropy(LOGITS, GOLD).tolist() == pytest.approx([-s for s in surprise])
    question = losses.question_loss(LOGITS, GOLD, 0.2, "printed")
    assert losses.cycle_loss(torch.tensor(4.0), question).tolist() == pytest.approx(
        [0.5 * 4 + 0.3 * s for s in surprise]
    )


def test_negative_entropy_by_hand_and_its_optimum_is_flatter():
    assert losses.negative_entropy(LOGITS)[0] == pytest.approx(-1.5 * math.log(2))
    peak = {}
    for diversity in ("printed", "entropy"):
        logits = torch.zeros(1, 200, requires_grad=True)
        optimiser = torch.optim.Adam([logits], 0.2)
        for _ in range(200):
            optimiser.zero_grad()
            losses.question_loss(logits, GOLD[:1], 0.2, diversity).backward()
            optimiser.step()
        peak[diversity] = logits.softmax(-1).max().item()
    assert peak["entropy"] < 0.7 < 0.99 < peak["printed"]


def test_similarity_loss_by_hand():
    shares, alike = torch.tensor([[0.75, 0.25]]), torch.tensor([[0.8, -0.3]])
    assert losses.similarity_loss(shares.log() - 5, alike).item() == pytest.approx(0.75 * 0.2 + 0.25 * 1)


def test_a_weight_that_would_unlearn_the_question_is_refused():
    with pytest.raises(KitError, match="nce_weight"):
        Cycle(settings(nce_weight=0.5))


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("bf16", [False, True])
def test_every_term_moves_the_modules_that_it_should(family, bf16):
    cycle, paraphraser = Cycle(settings(family)), Paraphraser(settings(family))
    items = list(map(cycle.cycle_item, EXAMPLES))
    with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
        terms = cycle.cycle_terms(paraphraser, items, items)
    weights = [module.decoder.layers[0].feed_forward.up.weight for module in (cycle.model, cycle.answerer)]
    moved = {
        name: [
            g is not None and bool(g.any())
            for g in torch.autograd.grad(term, weights, retain_graph=True, allow_unused=True)
        ]
        for name, term in terms.items()
    }
    assert moved == {
        "qg": [True, False],
        "qa": [False, True],
        "cycle": [True, True],
        "similarity": [True, False],
    }


@torch.no_grad()
def test_each_direction_reads_what_the_other_module_wrote(monkeypatch):
    cycle, (example,) = Cycle(settings(nce_weight=0)), EXAMPLES[:1]
    monkeypatch.setattr(cycle, "_written", lambda model, *_: ["Why?" if model is cycle.model else "Ada"])
    items = [cycle.cycle_item(example)]
    qga = cycle.answerer.nll([cycle._answering(example, "Why?")]).mean()
    qag = cycle.model.nll(
        [cycle.training_item(example.model_copy(update={"answer": "Ada", "type": None}))]
    ).mean()
    assert cycle.cycle_terms(None, items, items)["cycle"] == pytest.approx(float(qga + qag) / 2, rel=1e-5)


def test_the_answer_is_highlighted_and_the_prompt_names_type_and_titles():
    passages = [
        {"title": "Cut", "text": "Ada dug it. Adam did not."},
        {"title": "Town", "text": "It has a cut."},
    ]
    example, typed = Example(id="1", passages=passages, answer="ada", type="bridge"), PlainTyped(settings())
    text = typed.tokenizer.pretrained.decode(typed.source_item(example).source)
    assert text.startswith("Write a bridge question about Town; Cut. Answer: ada.")
    assert "Cut:<answer> Ada<answer> dug it. Adam did" in text
    assert PlainTyped(settings(typed_prompt=False)).prompt(example).startswith("Write a question.")
    assert (
        typed.with_constraints([example.model_copy(update={"type": None, "answer": "yes"})])[0].type
        == "comparison"
    )


def test_the_control_meets_the_same_intermediate_examples(monkeypatch):
    met = []
    for kind in (Cycle, PlainTyped):
        monkeypatch.setattr(
            kind, "intermediate", lambda _, train, *rest: met.append([e.id for e in train]) or {}
        )
        kind(settings(epochs=0, intermediate_examples=2)).fit(
            EXAMPLES, [], extra={"single_hop": EXTRA["single_hop"]}
        )
    assert met[0] == met[1]
    assert len(met[0]) == 4


@pytest.mark.parametrize("family", FAMILIES)
def test_a_saved_model_holds_both_modules(family, tmp_path):
    cycle = Cycle(settings(family))
    history = cycle.fit(EXAMPLES, EXAMPLES[:1], extra=EXTRA)
    assert {"qa", "qg", "cycle", "similarity"} < set(history.earlier["intermediate"]["train"][0])
    cycle.save(tmp_path)
    loaded = Method.load(tmp_path)
    assert (
        largest_difference(loaded.answerer, cycle.answerer)
        == 0
        < largest_difference(loaded.answerer, Cycle(settings(family)).answerer)
    )
    assert loaded.generate(EXAMPLES) == cycle.generate(EXAMPLES)
    assert loaded.answers(EXAMPLES, ["Who?"] * 3) == cycle.answers(EXAMPLES, ["Who?"] * 3)


def test_the_paraphraser_learns_which_questions_are_alike(tmp_path):
    paraphraser = Paraphraser(settings(epochs=30))
    paraphraser.learn(PAIRS, tmp_path)
    alike = paraphraser.similarities([p.passages[0].text for p in PAIRS], [[p.question for p in PAIRS]] * 4)
    assert alike.diag().mean() > alike.mean() + 0.1


def test_without_pairs_the_message_names_the_ways_out():
    with pytest.raises(KitError, match="paraphrases: qqp"):
        Cycle(settings()).fit(EXAMPLES, [])
