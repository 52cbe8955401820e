import json
import subprocess
import sys
from contextlib import suppress

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mhqg_lib.data import read_examples
from mhqg_lib.errors import KitError
from mhqg_lib.examples import Example, Passage, Step


def only(path, **options):
    (example,) = read_examples(path, **options).examples
    return example


def texts(example):
    return [passage.text for passage in example.passages]


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("supporting_sentences", ["Tarn was founded by Zoë Marr.", "Mill 0 is in Tarn."]),
        (
            "gold_paragraphs",
            ["Tarn was founded by Zoë Marr. It is wet.", "Mill 0 grinds rye. Mill 0 is in Tarn."],
        ),
    ],
)
def test_hotpot_settings_keep_file_order(write, hotpot, setting, expected):
    example = only(write("a.json", [hotpot()]), setting=setting)
    assert texts(example) == expected
    assert (example.id, example.passages[0].title, example.extra) == ("h0", "Tarn & Fell", {"level": "easy"})


def test_hotpot_distractors_are_marked(write, hotpot):
    passages = only(write("a.json", [hotpot()]), setting="distractor").passages
    assert [(p.distractor, len(p.evidence)) for p in passages] == [(False, 1), (True, 0), (False, 1)]


@pytest.mark.parametrize(
    ("change", "hop_type"),
    [
        ({}, "2hop"),
        ({"answer": "Tarn"}, "2hop_two_sided"),
        ({"answer": "Tar"}, "2hop"),
        ({"type": "Comparison"}, "2hop_comparison"),
        ({"type": "compositional", "answer": "Tarn"}, "2hop"),
        ({"type": "bridge_comparison"}, None),
    ],
)
def test_hop_type_from_the_label(write, hotpot, change, hop_type):
    assert only(write("a.json", [hotpot() | change])).hop_type == hop_type


def test_2wiki_sentences_get_spaces_and_stray_facts_are_counted(write):
    record = {
        "answer": "Ves",
        "evidences": [],
        "context": [["Ida", ["Ida sings.", "She is from Ves."]]],
        "supporting_facts": [["Ida", 5], ["Ida", -1], ["Gone", 0]],
    }
    reading = read_examples(write("a.json", [record]), setting="supporting_sentences")
    assert (reading.format, texts(reading.examples[0])) == (
        "2WikiMultiHopQA",
        ["Ida sings. She is from Ves."],
    )
    assert reading.counts["supporting facts ignored: no such sentence"] == 2
    assert reading.counts["supporting facts ignored: no such paragraph"] == 1


@pytest.mark.parametrize("setting", ["gold_paragraphs", "distractor"])
def test_musique_steps_follow_their_paragraphs(write, musique, setting):
    reading = read_examples(write("a.jsonl", [musique(), musique() | {"answerable": False}]), setting=setting)
    (example,) = reading.examples
    steps = [(step.id, example.passages[step.passage].text) for step in example.decomposition]
    assert steps == [("1", "Fort 1 is in Ves."), ("2", "Ida rules land 2.")]
    assert reading.counts["unanswerable questions skipped"] == 1


@pytest.mark.parametrize(
    ("questions", "hop_type"),
    [
        (["#9 Dream >> singer", "#1"], "2hop"),
        (["a", "b"], "2hop_two_sided"),
        (["a", "b", "#2 #1"], "3hop2"),
        (["a", "#1", "b", "#2 #3"], "4hop3"),
        (["a", "#1", "#1"], None),
    ],
)
def test_hop_type_from_the_steps(write, questions, hop_type):
    steps = [{"question": question, "answer": "x", "passage": 0} for question in questions]
    record = {"passages": ["p"], "answer": "x", "decomposition": steps}
    assert only(write("a.json", record)).hop_type == hop_type


def test_squad_nested_and_on_the_hub(write):
    asked = {"id": "s1", "question": "Who?"}
    qas = [
        asked | {"answers": [{"text": "Ida"}, {"text": "Ida"}, {"text": "Queen Ida"}]},
        {"id": "s2", "question": "Why?", "answers": [], "is_impossible": True},
    ]
    article = {"title": "Old_Ves", "paragraphs": [{"context": "Queen Ida ruled.", "qas": qas}]}
    nested = read_examples(write("a.json", {"version": "v2.0", "data": [article]}))
    row = asked | {
        "title": "Old_Ves",
        "context": "Queen Ida ruled.",
        "answers": {"text": ["Ida", "Queen Ida"]},
    }
    passages = (Passage(title="Old Ves", text="Queen Ida ruled."),)
    expected = Example(**asked, passages=passages, answer="Ida", answer_aliases=("Queen Ida",))
    assert nested.examples == [only(write("a.jsonl", [row]))] == [expected]
    assert "1 unanswerable questions skipped" in nested.summary()


@pytest.mark.parametrize(
    "table",
    [
        "Answer,Passage 10,Passage 2,Passage 3\n7,B b.,A a.,\n",
        "answer;context1;context2\n7;A a.;B b.\n",
        'answer,passages\n7,"[""A a."", {""text"": ""B b.""}]"\n',
        "answer,passages\n7,\"['A a.', 'B b.']\"\n",
        'answer,passages\n7,"A a.\n\nB b."\n',
    ],
)
def test_table_layouts_agree_down_to_the_id(write, table):
    clean = only(write("a.jsonl", [{"passages": ["A a.", "B b."], "answer": 7.0}]))
    assert (texts(clean), clean.answer) == (["A a.", "B b."], "7")
    assert only(write("a.csv", table)) == clean


def test_workbook_with_titles_and_own_columns(tmp_path):
    row = {"ID": 3, "Title 1": 1984, "Passage 1": "[1] A novel.", "Answer": False, "Checked By": "me"}
    pd.DataFrame([row]).to_excel(tmp_path / "a.xlsx", index=False)
    assert only(tmp_path / "a.xlsx").to_record() == {
        "id": "3",
        "passages": [{"title": "1984", "text": "[1] A novel."}],
        "answer": "no",
        "Checked By": "me",
    }


def test_made_ids_are_unique_and_survive_reordering(write):
    a, b = ({"passages": ["p"], "answer": answer} for answer in "ab")
    first, second = (read_examples(write("a.jsonl", rows)).examples for rows in ([a, b, b], [b, a]))
    assert len({example.id for example in first}) == 3
    assert first[:2] == second[::-1]


words = st.text(st.characters(codec="utf-8"), min_size=1).map(str.strip).filter(bool)
marked = st.builds(lambda t, s: Passage(title=t, text=f"{s} More.", evidence=(s,)), words, words)
examples = st.builds(
    Example,
    id=words,
    answer=words,
    passages=st.tuples(marked, st.builds(Passage, text=words, distractor=st.booleans())),
    question=st.none() | words,
    hop_type=st.just("2hop"),
    decomposition=st.tuples(st.builds(Step, question=words, answer=words, passage=st.just(0))),
    answer_aliases=st.tuples(words),
    extra=st.dictionaries(st.sampled_from(["My Note", "context", "title", "extra"]), st.integers() | words),
)


@given(examples)
def test_to_record_round_trips(tmp_path_factory, example):
    path = tmp_path_factory.mktemp("own") / "a.jsonl"
    path.write_text(json.dumps(example.to_record(), ensure_ascii=False), encoding="utf-8")
    assert only(path, setting="distractor") == example


names = st.sampled_from(
    [
        "id",
        "passages",
        "answer",
        "answers",
        "context",
        "supporting_facts",
        "paragraphs",
        "qas",
        "type",
        "text",
        "title",
        "sentences",
        "paragraph_text",
        "decomposition",
        "passage_1",
        "evidence",
    ]
)
values = st.recursive(
    st.none() | st.integers(-1, 2) | st.floats() | st.sampled_from(["", "a", '["a', "['a' 'b']"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(names, inner, max_size=3),
    max_leaves=6,
)


@given(st.lists(st.dictionaries(names, values, max_size=5), min_size=10, max_size=10))
def test_any_json_is_read_or_refused_with_a_message(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("any") / "a.jsonl"
    path.write_text("\n".join(map(json.dumps, rows)))
    with suppress(KitError):
        assert len(read_examples(path).examples) == len(rows)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"answer": " "}, "no 'answer'"),
        ({"answer": ["a", "b"]}, "'answer': Input should be a valid string"),
        ({"passages": []}, "no 'passages'"),
        ({"passages": [""]}, "every passage is empty"),
        ({"passages": "['a' 'b']"}, "'passages' starts like a JSON list"),
        ({"passages": ["p"] * 201}, "more passages than the limit"),
        ({"passages": [{"text": "p", "evidence": ["q"]}]}, "the evidence of passage 1"),
        ({"decomposition": [{"question": "q", "answer": "a", "passage": 1}]}, "step 1 rests on passage 1"),
        ({"id": "x"}, "the id 'x' is already used by line 1"),
    ],
)
def test_bad_record_is_named(write, change, message):
    good = {"passages": ["p"], "answer": "a"}
    with pytest.raises(KitError, match=f"(?s)a.jsonl.*line 2: {message}"):
        read_examples(write("a.jsonl", [good | {"id": "x"}, good | change]))


def test_many_bad_records_give_the_first_few_and_the_total(write):
    with pytest.raises(KitError, match=r"(?s)40 in all.*line 5:.*and 35 more"):
        read_examples(write("a.jsonl", [{"answer": "a"}] * 40))


def test_import_is_light():
    heavy = {"torch", "datasets", "pandas", "pyarrow", "openpyxl"}
    code = f"import sys, mhqg_lib.data; sys.exit(sorted({heavy} & set(sys.modules)) or 0)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_real_musique_hop_types_agree_with_the_ids(real_data):
    found = read_examples(real_data / "musique" / "train.jsonl").examples
    assert [e.hop_type for e in found] == [e.id.partition("__")[0] for e in found]


def test_real_hotpot_keeps_every_supporting_sentence(real_data):
    path = real_data / "hotpotqa" / "test.json"
    found = read_examples(path, setting="supporting_sentences").examples
    for example, raw in zip(found, json.loads(path.read_bytes()), strict=True):
        assert len(example.passages) == 2
        for title, index in raw["supporting_facts"]:
            assert " ".join(dict(raw["context"])[title][index].split()) in " ".join(texts(example))
