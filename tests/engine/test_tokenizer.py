import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mhqg_lib.engine.pretrained import load_tokenizer


@pytest.fixture(scope="module", params=["google/flan-t5-small", "facebook/bart-base", "tiny-random-t5"])
def tokenizer(request):
    return load_tokenizer(request.param)


@pytest.mark.parametrize(
    "name",
    ["São Paulo", "Łódź", "Brønnick's", "Nguyễn Văn", "Αθήνα", "Москва", "北京", "{x^2}", "C:\\temp", "~50"],
)
def test_a_copied_name_keeps_the_passage_spelling(tokenizer, name):
    question = f"Who lives near {name} today?"
    ids = tokenizer.encode(question)
    assert tokenizer.pretrained.unk_token_id not in ids
    assert tokenizer.decode(ids, [f"It lies by the sea, near {name}."]) == question


def test_a_word_that_the_passage_also_spells_plainly_is_left(tokenizer):
    assert tokenizer.decode(tokenizer.encode("Who is Sao?"), ["Sao went to São Paulo."]) == "Who is Sao?"


def test_accents_typed_as_separate_marks_read_the_same(tokenizer):
    assert tokenizer.encode(unicodedata.normalize("NFD", "São José")) == tokenizer.encode("São José")


@given(st.lists(st.sampled_from(["</s>", "<pad>", "<s>", "<unk>", "<extra_id_0>"]) | st.text(max_size=8)))
def test_no_text_becomes_a_special_or_unknown_token(tokenizer, parts):
    frame = tokenizer.encode("")
    special = set(tokenizer.pretrained.all_special_ids)
    assert [token for token in tokenizer.encode("".join(parts)) if token in special] == frame
