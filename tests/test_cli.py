import json
import subprocess
import sys

import pytest
from tiny import smoke_run

from mhqg_lib.cli import main
from mhqg_lib.files import read_lines, write_lines
from mhqg_lib.methods.base import Method

READER = ["--reader", "tiny-random-t5"]
RECORDS = [
    {
        "id": "a",
        "passages": [{"text": "Łódź has a mill."}, {"text": "Tea.", "distractor": True}],
        "answer": "a mill",
    },
    {"id": "b", "passages": [{"text": "Ada dug it."}], "answer": "Ada", "question": "Who?", "owner": "me"},
]


@pytest.fixture
def records(tmp_path):
    write_lines(tmp_path / "in.jsonl", RECORDS)
    return str(tmp_path / "in.jsonl")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    run = smoke_run(tmp_path_factory.mktemp("run"), decoding__samples=1, select="plain")
    run.generate(run.experiments[0])
    return run


@pytest.mark.parametrize("command", [["--help"], ["inspect", "FILE"], ["inspect", "FILE", "--json"]], ids=str)
def test_light_commands_do_not_import_torch(records, command):
    arguments = [records if word == "FILE" else word for word in command]
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "mhqg_lib", *arguments], capture_output=True, check=True
    )
    imported = {line.split(b"|")[-1].strip() for line in result.stderr.splitlines()}
    assert b"mhqg_lib.cli" in imported
    assert not imported & {b"torch", b"transformers", b"pandas"}


def test_inspect_prints_the_kits_own_records(records, capsys):
    assert main(["inspect", records, "--json", "--setting", "distractor"]) == 0
    printed = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert printed == RECORDS


def test_generate_keeps_every_record_whole(records, run, tmp_path):
    model, out = run.model_folder(run.experiments[0]), tmp_path / "new" / "out.jsonl"
    assert main(["generate", records, "--model", str(model), "--out", str(out), *READER]) == 0
    written = read_lines(out)
    assert [record.pop("checks")["multi_hop"] for record in written] == [0, 0]
    assert all(isinstance(record.pop("prediction"), str) for record in written)
    assert written == [RECORDS[0], RECORDS[1] | {"reference": "Who?"}]
    assert list(out.parent.iterdir()) == [out]


def test_generate_from_the_saved_model_repeats_the_run(run, tmp_path):
    model, predictions = run.model_folder(run.experiments[0]), run.predictions_file(run.experiments[0])
    assert (
        main(
            ["generate", str(predictions), "--model", str(model), "--out", str(tmp_path / "a.jsonl"), *READER]
        )
        == 0
    )
    written = read_lines(tmp_path / "a.jsonl")
    assert [record.pop("checks")["passed"] for record in written] == [False] * len(written)
    assert written == read_lines(predictions)
    assert Method.load(model).settings.decoding.samples == 1


def test_score_prints_json(tmp_path, capsys):
    write_lines(tmp_path / "p.jsonl", [{"prediction": "who dug it ?", "reference": "Who built that?"}])
    assert main(["score", str(tmp_path / "p.jsonl"), "--metrics", "bleu1,rouge_l", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == pytest.approx({"bleu1": 50, "rouge_l": 50})


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run quik", "Did you mean 'quick'"),
        ("run smoke --set training.epoch=2", "Did you mean 'epochs'"),
        ("run smoke --set epochs", "KEY=VALUE"),
        ("run smoke --only 77", "no notebook 77"),
        ("run smoke --experiments plian", "Did you mean 'plain'"),
        ("doctor smoke --set datasets.starter.source=hotpotqa --data-dir .", "lacks hotpotqa"),
        ("inspect absent.json", "absent.json"),
        ("score in.jsonl", "in.jsonl: line 1: the prediction is missing"),
        ("score in.jsonl --metrics blue4", "Did you mean 'bleu4'"),
        ("generate in.jsonl --model . --out out.jsonl", "not a model folder"),
        ("generate in.jsonl --model . --out in.jsonl", "is the input"),
    ],
)
def test_a_fault_is_one_message_and_a_non_zero_exit(command, message, records, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(command.split()) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "outputs").exists()


def test_doctor_names_missing_java(monkeypatch, capsys):
    assert main(["doctor", "smoke"]) == 0
    monkeypatch.setenv("PATH", "")
    assert main(["doctor", "smoke", "--set", "scoring.metrics=meteor"]) == 1
    assert "Java" in capsys.readouterr().err
