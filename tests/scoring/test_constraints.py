import pytest

from mhqg_lib.errors import KitError
from mhqg_lib.examples import Example, Passage
from mhqg_lib.scoring import Score, interval, paired_test
from mhqg_lib.scoring.constraints import entity_consistency


def with_entities(*entities):
    return [Example(id="x", passages=[Passage(text="Text.")], answer="a", entity=e) for e in entities]


@pytest.mark.parametrize(
    ("entity", "question", "value"),
    [
        ("São Paulo", "Who founded são  paulo?", 100),
        ("Ada Lune", "Who was Ada Lune's teacher?", 100),
        ("São Paulo", "Who founded So Paulo?", 0),
        ("Ada Lune", "Who taught Ada?", 0),
        ("Ada", "Who governs Canada?", 0),
        ("Ada", "", 0),
    ],
)
def test_the_entity_must_occur_as_whole_words(entity, question, value):
    assert entity_consistency(with_entities(entity), [question]).value == value


def test_items_without_an_entity_keep_their_row_but_have_no_weight():
    score = entity_consistency(with_entities("Ada", None, " ", "Bo"), ["Ada?"] * 4)
    assert score.statistics[:, 1].tolist() == [1, 0, 0, 1]
    assert Score.from_json(score.to_json()).value == 50


def test_intervals_and_paired_tests():
    examples = with_entities(*["Ada", "Bo", None] * 20)
    half, full = (entity_consistency(examples, [question] * 60) for question in ("Ada?", "Ada or Bo?"))
    low, high = interval([half])
    assert 30 < low < 50 < high < 70
    difference = paired_test([full], [half])
    assert difference.delta == 50 and difference.p_value < 0.01


def test_other_entities_give_another_signature():
    assert len({entity_consistency(with_entities(e), ["Ada?"]).signature for e in ("Ada", "Bo")}) == 2


@pytest.mark.parametrize(
    ("entities", "predictions", "message"),
    [
        ([None], ["a"], "none has one"),
        (["Ada"], ["a", "b"], "2 predictions against 1"),
        ([], [], "0 predictions"),
        (["Ada"], [None], "one text"),
        (["Ada"], "a", "list of predictions"),
    ],
)
def test_bad_input(entities, predictions, message):
    with pytest.raises(KitError, match=message):
        entity_consistency(with_entities(*entities), predictions)
