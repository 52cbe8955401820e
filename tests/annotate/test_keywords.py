from statistics import mean

import pytest
from tiny import smoke_run

from mhqg_lib.annotate import ConstraintSettings, annotate_keywords, keywords
from mhqg_lib.data import read_examples
from mhqg_lib.examples import Example

EXAMPLE = Example(
    id="1",
    question="Which canal did the engineer born in Leeds on 3 May 1780 complete?",
    answer="Heron Cut",
    passages=[
        {"text": "Ada Quill was born in Leeds on 3 May 1780. She liked Paris. She kept bees."},
        {
            "text": "Quill dug a canal, the Heron Cut. It freezes in Norway.",
            "evidence": ["Quill dug a canal, the Heron Cut."],
        },
        {"text": "Rome has no canal.", "distractor": True},
    ],
)


def annotated(example=EXAMPLE, **settings):
    return annotate_keywords([example], ConstraintSettings(keywords="rules", **settings))[0]


def test_question_keywords_are_in_the_evidence_and_document_keywords_are_the_rest_of_it():
    found = annotated()
    assert found.question_keywords == ("Which", "canal", "born", "Leeds", "3 May 1780")
    assert found.document_keywords == ("Ada Quill", "Quill", "Heron Cut")


def test_version_2_keeps_what_only_the_question_says():
    assert annotated(keyword_version=2).question_keywords == (
        "Which",
        "canal",
        "engineer born",
        "Leeds",
        "3 May 1780",
        "complete",
    )


def test_typed_keywords_are_kept():
    typed = EXAMPLE.model_copy(update={"question_keywords": ("bees",)})
    assert annotated(typed) == typed


@pytest.mark.parametrize(
    ("file", "paper"), [("hotpotqa/test.json", (5, 10)), ("musique/test.jsonl", (3, 24))]
)
def test_the_means_are_within_a_quarter_of_the_papers(real_data, spacy_model, file, paper):
    examples = [e for e in read_examples(real_data / file).examples if len(e.passages) == 2]
    found = annotate_keywords(examples, ConstraintSettings())
    means = mean(len(e.question_keywords) for e in found), mean(len(e.document_keywords) for e in found)
    assert means == pytest.approx(paper, rel=0.25)


def test_a_missing_model_stops_a_run_with_the_remedy(tmp_path, monkeypatch):
    monkeypatch.setattr(keywords, "SPACY_MODEL", "en_core_web_none")
    (problem,) = smoke_run(tmp_path, constraints__keywords="spacy").problems()
    assert "spacy download" in problem


def test_only_the_gold_variant_sees_test_keywords_and_both_share_one_model(tmp_path):
    run = smoke_run(tmp_path, select="dpkg,dpkg_gold")
    own, gold = run.experiments
    assert not any(e.question_keywords or e.document_keywords for e in run.test_examples(own))
    assert all(e.question_keywords for e in run.test_examples(gold))
    assert run.stage_folder("train", own) == run.stage_folder("train", gold)
    assert run.given(own) == ["passages", "answer"] != run.given(gold)
