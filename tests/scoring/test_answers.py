import pytest

from mhqg_lib.examples import Example
from mhqg_lib.scoring import ScoringSettings
from mhqg_lib.scoring.answers import answer_scores
from mhqg_lib.scoring.diversity import distinct, self_bleu
from mhqg_lib.scoring.keywords import keyword_scores


@pytest.mark.parametrize(
    ("given", "gold", "expected"),
    [
        ("the Heron Cut.", ["Heron cut"], (100, 100, 100, 100)),
        ("Cut near town", ["Heron Cut"], (0, 40, 0, 40)),
        ("yes it is", ["yes"], (0, 0, 0, 0)),
        ("no", ["no man"], (0, 0, 0, 0)),
        ("1987", ["1986"], (0, 0, 100, 100)),
        ("Quill", ["Osbert Quill", "Quill"], (100, 100, 100, 100)),
        ("", ["Quill"], (0, 0, 0, 0)),
    ],
)
def test_strict_and_fuzzy_scores_by_hand(given, gold, expected):
    example = Example(id="1", passages=(), answer=gold[0], answer_aliases=gold[1:])
    assert [score.value for score in answer_scores([example], [given]).values()] == pytest.approx(expected)


def test_keyword_scores_by_hand():
    written = [{"question": ["Who", "canal"], "document": ["Ada"]}, {"keyword": ["mill"]}]
    found = keyword_scores([["who", "Ada"], ["town"]], written, ["Who dug it?", "What?"], ScoringSettings())
    assert {name: score.value for name, score in found.items()} == pytest.approx(
        {"keyword_f1": 40, "keywords_used": 50}
    )


def test_diversity_by_hand():
    same, unlike = [["who dug the long canal"] * 2], [["who dug the long canal", "where is an old mill"]]
    assert (distinct(same), distinct(unlike)) == (50, 100)
    assert (self_bleu(same), self_bleu(unlike)) == pytest.approx((100, 0), abs=1e-3)
