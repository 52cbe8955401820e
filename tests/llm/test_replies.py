import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mhqg_lib.errors import KitError
from mhqg_lib.llm import fill
from mhqg_lib.llm.replies import find_json

awkward = st.lists(st.sampled_from(["```", "\n", '"', "\\", "<think>", "é", *"{}[]:,1 "])).map("".join)
texts = st.text() | awkward
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=5,
)
objects = st.dictionaries(texts, values, min_size=1, max_size=3)
prose = st.lists(st.sampled_from(["Here", "it's", '"so"', "[1]", "{name}", "[see]", "\n", "4."])).map(
    " ".join
)
layouts = st.fixed_dictionaries({"indent": st.sampled_from([None, 2]), "ensure_ascii": st.booleans()})


@given(values, layouts)
def test_bare_json_is_read(value, layout):
    assert find_json(json.dumps(value, **layout)) == value


@given(prose, values, prose, layouts, st.sampled_from(["", "json", "JSON"]))
def test_fenced_json_is_read(before, value, after, layout, language):
    assert find_json(f"{before}\n```{language}\n{json.dumps(value, **layout)}\n```\n{after}") == value


@given(prose, objects, prose, layouts)
def test_json_in_prose_is_read(before, value, after, layout):
    assert find_json(f"{before} {json.dumps(value, **layout)} {after}") == value


@given(texts)
def test_any_text_gives_a_value_or_a_value_error(text):
    with suppress(ValueError):
        json.dumps(find_json(text), allow_nan=False)


@pytest.mark.parametrize(
    "text",
    [
        '<think>Maybe {"score": 1, "why": "no"}?</think>{"score": 4}',
        'At first {"score": 1}, but then {"score": 4}',
        '```json {"score": 4} ```',
        '```json\r\n{"score": 4}\r\n```',
    ],
)
def test_the_final_answer_is_taken(text):
    assert find_json(text) == {"score": 4}


@pytest.mark.parametrize(
    "text",
    ["", "No.", '{"order": [1, 2], "wh', '{"a": NaN}', '["\\ud83d"]', '<think>{"a": 1}', "[" * 100_000],
    ids=lambda text: text[:20],
)
def test_broken_json_is_refused(text):
    with pytest.raises(ValueError, match="no valid JSON"):
        find_json(text)


def test_values_stay_text_in_a_template(tmp_path):
    template = tmp_path / "prompt.txt"
    template.write_text('$first\n$second\nReply {"cost": "$$1"}\n')
    text = 'Łódź $second ${x} {y}"\nCandidate: \\1'
    first, second, last = fill(template, first=text, second=[1]).split("\n")
    assert (json.loads(first), second, last) == (text, "[1]", 'Reply {"cost": "$1"}')
    assert "Łódź" in first


@pytest.mark.parametrize("text", ["$a $b", "{a}", "$a costs $5"])
def test_a_template_must_have_exactly_its_slots(tmp_path, text):
    template = tmp_path / "prompt.txt"
    template.write_text(text)
    with pytest.raises(KitError, match=r"prompt\.txt"):
        fill(template, a=1)
