"""The public face: settings, bad input, subsets, saving, imports and the `evaluate` module."""

import json
import os
import subprocess
import sys

import pytest
from pydantic import ValidationError

from mhqg_lib.errors import KitError
from mhqg_lib.scoring import Score, ScoringSettings, score

PREDICTIONS = ["Who founded the old mill?", "", "Which river flows past the town?"]
REFERENCES = ["Who built the old mill?", "Where is it?", "Which river flows past the city?"]


def python(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env=os.environ | environment
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"metrics": ["BLEU-4"]}, "Did you mean 'bleu4'"),
        ({"metrics": "bleu4,rougeL"}, "Did you mean 'rouge_l'"),
        ({"metrics": []}, "at least one metric"),
        ({"recipe": "tokenized"}, "Did you mean 'tokenised'"),
        ({"resamples": 0}, "greater than or equal to 1"),
    ],
)
def test_bad_settings(given, message):
    with pytest.raises(ValidationError, match=message):
        ScoringSettings(**given)


@pytest.mark.parametrize(
    ("predictions", "references", "message"),
    [
        (["a"], ["a", "b"], "1 predictions against 2 references"),
        ([], [], "0 predictions"),
        ("ab", "ab", "not one text"),
        (["a", "b"], ["a", " "], "Item 2: the reference is empty"),
        ([None], ["a"], "Item 1: the prediction is missing"),
        (["a"], [["a", "b"]], "Item 1: the reference must be one text"),
    ],
)
def test_bad_input(predictions, references, message):
    with pytest.raises(KitError, match=message):
        score(predictions, references)


def test_only_the_metrics_asked_for_in_their_order():
    scores = score(PREDICTIONS, REFERENCES, ScoringSettings(metrics="rouge_l, bleu2"))
    assert list(scores) == ["rouge_l", "bleu2"]
    assert scores["bleu2"].to_json() == score(PREDICTIONS, REFERENCES)["bleu2"].to_json()


@pytest.mark.parametrize("indices", [[0, 2], [True, False, True]])
def test_a_subset_equals_scoring_those_items_alone(indices):
    alone = score(PREDICTIONS[::2], REFERENCES[::2])
    for metric, result in score(PREDICTIONS, REFERENCES).items():
        assert result.subset(indices).to_json() == alone[metric].to_json()
        with pytest.raises(KitError, match="no items"):
            result.subset([])


def test_saving_loses_nothing():
    for result in score(PREDICTIONS, REFERENCES).values():
        loaded = Score.from_json(json.loads(json.dumps(result.to_json())))
        assert (loaded.value, loaded.signature) == (result.value, result.signature)
        assert loaded.per_item().tolist() == result.per_item().tolist()
    with pytest.raises(KitError, match="format 2"):
        Score.from_json({"format": 2})


def test_overlap_metrics_and_missing_pieces_import_nothing_heavy():
    code = """
import sys
from mhqg_lib.scoring import *
score(["a"], ["a"]), missing_pieces(ScoringSettings(metrics=METRICS))
print(sorted({"torch", "transformers", "evaluate", "datasets", "pandas"} & set(sys.modules)))
"""
    assert python(code).strip() == "[]"


def test_the_evaluate_module_loads_offline(tmp_path):
    code = """
import evaluate, json
from mhqg_lib.scoring import EVALUATE_MODULE
module = evaluate.load(EVALUATE_MODULE)
module.add(prediction="who wrote it ?", reference="Who wrote it?")
module.add_batch(predictions=["Why me?"], references=["Why you?"])
print(json.dumps(module.compute(metrics=["bleu1"], recipe="cased")))
"""
    printed = python(code, HF_HOME=str(tmp_path), HF_HUB_OFFLINE="1", HF_EVALUATE_OFFLINE="1")
    assert json.loads(printed) == {"bleu1": pytest.approx(100 * 5 / 7)}
