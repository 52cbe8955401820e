import pytest
from hypothesis import given
from hypothesis import strategies as st

from mhqg_lib.data.cutting import cut_to_fit
from mhqg_lib.errors import KitError
from mhqg_lib.examples import Example, Passage, split_sentences

SENTENCE = st.lists(st.sampled_from(["mill", "river", "stone", "old", "by"]), min_size=1, max_size=15).map(
    lambda words: "The " + " ".join(words) + "."
)
PASSAGES = st.lists(st.lists(SENTENCE, min_size=1, max_size=12), min_size=1, max_size=4)
KEY = "It was designed by Ada Venn in the autumn of that year for a fee of ten crowns."


def words(example):
    return sum(len(passage.text.split()) for passage in example.passages)


def example_of(*texts, answer="Ada Venn"):
    return Example(id="x", passages=[Passage(title="T", text=text) for text in texts], answer=answer)


@given(PASSAGES, st.integers(0, 99), st.integers(55, 200))
def test_the_answer_sentence_and_part_of_every_passage_are_kept(passages, place, limit):
    passages[place % len(passages)].insert(place % 13, KEY)
    whole = example_of(*map(" ".join, passages))
    cut = cut_to_fit(whole, words, limit)
    assert 0.98 * min(limit, words(whole)) <= words(cut) <= limit
    assert KEY in cut.passages[place % len(passages)].text
    for before, after in zip(whole.passages, cut.passages, strict=True):
        remaining = iter(before.text.split())
        assert after.text
        assert all(word in remaining for word in after.text.split())  # in their order


def test_an_answer_deep_in_one_endless_sentence_is_kept():
    cut = cut_to_fit(example_of("word " * 5000 + "ADA VENN " + "word " * 5000, "Another passage."), words, 30)
    assert "ADA VENN" in cut.passages[0].text
    assert cut.passages[1].text == "Another passage."


def test_a_script_without_spaces_is_cut():
    whole = example_of("山" * 3000 + "北京" + "川" * 3000, answer="北京")
    cut = cut_to_fit(whole, lambda e: len(e.passages[0].text), 400)
    assert "北京" in cut.passages[0].text
    assert 300 < len(cut.passages[0].text) <= 400


def test_what_cannot_fit_is_refused():
    with pytest.raises(KitError, match=r"Example 'x'.* 9 passages"):
        cut_to_fit(example_of(*["Some words."] * 9), words, 5)


@given(st.text())
def test_sentences_join_to_the_text(text):
    assert "".join(split_sentences(text)) == text


def test_initials_and_titles_do_not_end_a_sentence():
    text = 'Dr. A. Venn left St. Orrin in 1871. "Why?" Émile asked. 3.5 miles is far.'
    assert [s.strip() for s in split_sentences(text)] == [
        "Dr. A. Venn left St. Orrin in 1871.",
        '"Why?"',
        "Émile asked.",
        "3.5 miles is far.",
    ]
