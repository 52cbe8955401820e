import pytest

from mhqg_lib.errors import KitError
from mhqg_lib.scoring import score_file

GOOD = '{"prediction": "Who won?", "reference": "who won ?"}\n'


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("out.jsonl", GOOD + '{"prediction": "", "reference": "Why?"}\n'),
        ("out.csv", "id;Prediction;Reference\r\n1;Who won?;who won ?\r\n2;;Why?\r\n"),
    ],
)
def test_an_empty_prediction_scores_zero(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert score_file(tmp_path / name)["rouge_l"].per_item() == pytest.approx([100, 0])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"prediction": "Why?"}', "the reference is missing"),
        ('{"prediction": "Why?", "reference": ""}', "the reference is empty"),
        ('{"prediction": null, "reference": "Why?"}', "the prediction is missing"),
        ('{"prediction": ["Why?"], "reference": "Why?"}', "the prediction must be one text"),
        ('{"prediction": "Why', "the JSON is invalid"),
    ],
)
def test_errors_name_file_position_and_cause(tmp_path, line, cause):
    (tmp_path / "out.jsonl").write_text(GOOD + line)
    with pytest.raises(KitError, match=f"out.jsonl: line 2: {cause}"):
        score_file(tmp_path / "out.jsonl")
