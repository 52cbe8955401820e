"""Tokens, BLEU and ROUGE-L against sacreBLEU and pycocoevalcap."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.rouge.rouge import Rouge
from sacrebleu import sentence_bleu
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from mhqg_lib.scoring import ScoringSettings, score
from mhqg_lib.scoring.tokens import RECIPES


def sentences(shortest):
    """Few distinct words, so that n-grams match and repeat; some longer than a machine word has bits."""
    words = st.sampled_from(["who", "wrote", "łódź", "?"])
    return (st.lists(words, min_size=shortest, max_size=9) | st.lists(words, min_size=65, max_size=80)).map(
        " ".join
    )


corpora = st.lists(st.tuples(sentences(0), sentences(1)), min_size=1, max_size=6)


def as_coco(texts):
    return {i: [text] for i, text in enumerate(texts)}


@settings(max_examples=150)
@given(corpora)
def test_bleu_and_rouge_equal_coco_caption(pairs):
    predictions, references = zip(*pairs, strict=True)
    scores = score(predictions, references)
    bleus, _ = Bleu(4).compute_score(as_coco(references), as_coco(predictions), verbose=0)
    rouge, rouges = Rouge().compute_score(as_coco(references), as_coco(predictions))
    assert [s.value / 100 for s in scores.values()] == pytest.approx([*bleus, rouge], rel=1e-9)
    assert scores["rouge_l"].per_item() / 100 == pytest.approx(rouges)


@given(corpora)
def test_bleu_per_item_is_sacrebleus_add_one(pairs):
    expected = [sentence_bleu(p, [r], smooth_method="add-k", smooth_value=1).score for p, r in pairs]
    assert score(*zip(*pairs, strict=True))["bleu4"].per_item() == pytest.approx(expected, abs=1e-5)


@settings(max_examples=400)
@given(st.lists(st.sampled_from([*"aÉ19 .,-'?(|\n\t\u00a0²", "&amp;", "&quot;", "1,000.5"])).map("".join))
def test_tokens_equal_sacrebleus_13a(text):
    assert RECIPES["cased"].tokenise(text) == Tokenizer13a()(text).split()
    assert RECIPES["default"].tokenise(text) == Tokenizer13a()(text.lower()).split()


@pytest.mark.parametrize(("recipe", "share"), [("default", 4 / 4), ("cased", 3 / 4), ("tokenised", 1 / 4)])
def test_recipes(recipe, share):
    scores = score(["who wrote it ?"], ["Who wrote it?"], ScoringSettings(metrics=["bleu1"], recipe=recipe))
    assert scores["bleu1"].value == pytest.approx(100 * share)


def test_empty_predictions_score_zero():
    for result in score(["", " \n"], ["Who?", "Which river?"]).values():
        assert result.value == 0
        assert result.per_item().tolist() == [0, 0]
