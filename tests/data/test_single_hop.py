import json

import pytest
from tiny import smoke_run

from mhqg_lib.data import DatasetSettings, load_splits, read_examples
from mhqg_lib.errors import KitError
from mhqg_lib.examples import NO_ANSWER
from mhqg_lib.runs.inputs import read_split

CHOICES = [{"text": "sand", "label": "1"}, {"text": "sea", "label": "2"}, {"text": "fire", "label": "3"}]
COLUMNS = {"text": ["sand", "sea", "fire"], "label": ["1", "2", "3"]}
ARC = {"question": "Which is wet?", "options": ["sand", "sea", "fire"], "answer": "sea", "passages": []}
BOOLQ = {"question": "is it wet?", "answer": "no", "passages": [{"text": "Sand is dry."}]}
PAIR = {"question": "Who built it?", "answer": "duplicate", "passages": [{"text": "Who made it?"}]}


def read(folder, *records, name="data.jsonl", **options):
    (folder / name).write_text(
        "\n".join(r if isinstance(r, str) else json.dumps(r) for r in records), "utf-8"
    )
    return read_examples(folder / name, **options)


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ({"question": {"stem": "Which is wet?", "choices": CHOICES}, "answerKey": 2}, ARC),
        ({"question": "Which is wet?", "choices": COLUMNS, "answerKey": "2"}, ARC),
        ({"question": "is it wet", "passage": "Sand is dry.", "answer": False}, BOOLQ),
        ({"question": "is it wet", "passage": "Sand is dry.", "label": False, "idx": 3}, BOOLQ),
        ({"question1": "Who made it?", "question2": "Who built it?", "is_duplicate": 1}, PAIR),
        ({"anchor": "Who made it?", "positive": "Who built it?"}, PAIR),
    ],
)
def test_official_and_hub_shapes_give_one_record_that_reads_back(tmp_path, record, expected):
    (example,) = read(tmp_path, record).examples
    assert example.to_record() == expected | {"id": example.id}
    assert read(tmp_path, example.to_record()).examples == [example]


def test_quoras_table_keeps_only_duplicates(tmp_path):
    reading = read(
        tmp_path, "id\tquestion1\tquestion2\tis_duplicate", "1\tA?\tB?\t0", "2\tC?\tD?\t1", name="q.tsv"
    )
    assert [example.question for example in reading.examples] == ["D?"]


def test_an_answer_key_that_names_no_option_is_refused(tmp_path):
    with pytest.raises(KitError, match="line 1: the answerKey 'E'"):
        read(tmp_path, {"question": "Which?", "choices": COLUMNS, "answerKey": "E"})


@pytest.mark.parametrize(
    "cell", ["Leeds; 21,000", "Leeds, 21,000", " Leeds |21,000|", '["Leeds", "21,000"]', ["Leeds", "21,000"]]
)
def test_keywords_are_read_as_people_type_them(tmp_path, cell):
    (example,) = read(tmp_path, {"passages": ["A."], "answer": "A", "Question Keywords": cell}).examples
    assert example.question_keywords == ("Leeds", "21,000")


@pytest.mark.parametrize(
    ("source", "count"),
    [("boolq", 1000), ("arc_easy", 2376), ("arc_challenge", 1172), ("squad2", 6078), ("qqp", 437)],
)
def test_the_real_test_sets_are_whole(real_data, source, count):
    test = load_splits(DatasetSettings(source=source), real_data).test
    assert len(test) == count
    assert any(example.answer == NO_ANSWER for example in test) == (source == "squad2")


def test_extra_data_loses_the_passages_that_are_tested_on(tmp_path):
    tested = smoke_run(tmp_path / "a").examples("starter", "test")[0].passages[0].text
    records = [
        {"passages": [text], "question": f"{n}?", "answer": "a"}
        for n, text in enumerate([tested.upper(), "B", "C", "D"])
    ]
    files = {}
    for split, own in {"train": records[:2], "validation": records[2:3], "test": records[3:]}.items():
        read(tmp_path, *own, name=f"{split}.jsonl")
        files[split] = str(tmp_path / f"{split}.jsonl")
    run = smoke_run(tmp_path / "b", datasets__more={"files": files})
    assert [e.question for e in read_split(run.extra_stage("more", "starter"), "train")] == ["1?"]
