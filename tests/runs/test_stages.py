import json
import shutil
import statistics
import subprocess
import sys

import pytest
from filelock import FileLock
from tiny import largest_difference, smoke_run

from mhqg_lib.data.starter import load_starter
from mhqg_lib.errors import KitError
from mhqg_lib.files import write_lines
from mhqg_lib.methods.base import Method
from mhqg_lib.runs import worker
from mhqg_lib.runs.results import collect_results
from mhqg_lib.runs.runner import find_notebooks, run_notebooks
from mhqg_lib.runs.store import stage
from mhqg_lib.scoring import score_file
from mhqg_lib.views.report import write_report

KINDS = ("train", "generate", "score")
MINE = '''
from mhqg_lib.methods.base import Method

class Mine(Method):
    """A docstring."""
    uses = ("intent",)

    def prompt(self, example):
        return example.intent + " / " + example.answer
'''


def keys(run):
    return {kind: run.stage_folder(kind, run.experiments[0]).name for kind in KINDS}


def changed(before, after):
    return [kind for kind in KINDS if before[kind] != after[kind]]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"training__learning_rate": 0.5}, KINDS),
        ({"seeds": 2}, KINDS),
        ({"backbone": "tiny-random-bart"}, KINDS),
        ({"datasets__starter__limit__train": 9}, KINDS),
        ({"datasets__starter__setting": "supporting_sentences"}, KINDS),
        ({"datasets__starter__limit__test": 5}, KINDS[1:]),
        ({"decoding__beams": 2}, KINDS[1:]),
        ({"scoring__recipe": "cased"}, KINDS[2:]),
        ({"training__tokens_per_pass": 300, "processes": 2, "name": "other", "scoring__resamples": 5}, ()),
    ],
    ids=str,
)
def test_a_change_recomputes_only_what_depends_on_it(tmp_path, change, expected):
    assert changed(keys(smoke_run(tmp_path / "a")), keys(smoke_run(tmp_path / "b", **change))) == list(
        expected
    )


def test_edited_code_retrains_but_an_edited_comment_does_not(tmp_path):
    def with_source(source):
        (tmp_path / "mine.py").write_text(source)
        experiment = {"name": "mine", "dataset": "starter", "method": f"{tmp_path / 'mine.py'}:Mine"}
        return keys(smoke_run(tmp_path / "out", experiments=[experiment]))

    before = with_source(MINE)
    assert changed(before, with_source(MINE.replace("A docstring", "Other") + "# a comment")) == []
    assert changed(before, with_source(MINE.replace(" / ", " | "))) == list(KINDS)


def test_keys_follow_the_contents_of_files_that_a_method_reads(tmp_path):
    records = [example.to_record() for example in load_starter()["train"]]

    def with_records(name, **fields):
        write_lines(tmp_path / name, [record | fields for record in records])
        datasets = {"own": {"files": str(tmp_path / name)}}
        return keys(
            smoke_run(tmp_path / "out", datasets=datasets, experiments=[{"name": "a", "dataset": "own"}])
        )

    before = with_records("a.jsonl")
    assert changed(before, with_records("moved.jsonl", intent="Unread by the plain method")) == []
    assert changed(before, with_records("a.jsonl", answer="edited")) == list(KINDS)


def test_results_of_several_seeds_with_a_users_method(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(MINE)
    experiments = [
        {"name": "plain", "dataset": "starter"},
        {"name": "beam", "dataset": "starter", "overrides": {"decoding.beams": 2}},
        {"name": "mine", "dataset": "starter", "method": f"{tmp_path / 'mine.py'}:Mine"},
    ]
    learning = {"training__epochs": 12, "training__patience": 12, "source_tokens": 230}
    run = smoke_run(tmp_path / "out", experiments=experiments, seeds="1,2", **learning)
    results = collect_results(run)
    assert len(list((run.folder / "stages").glob("train-*"))) == 4  # beam shares plain's models
    plain, beam, mine = results["experiments"]
    assert (plain["control"], beam["control"], mine["control"]) == (None, "plain", None)
    assert (beam["differs_in"], mine["inputs"]) == (["decoding.beams"], ["passages", "answer", "intent"])
    assert largest_difference(*(run.model(run.experiments[0], seed).model for seed in (1, 2))) > 0
    for experiment, found in zip(run.experiments, results["experiments"], strict=True):
        values = [score_file(run.predictions_file(experiment, seed))["bleu1"].value for seed in (1, 2)]
        assert found["metrics"]["bleu1"]["mean"] == pytest.approx(statistics.mean(values))
        assert found["metrics"]["bleu1"]["spread"] == pytest.approx(statistics.stdev(values))
    assert Method.load(run.folder / "models/starter/beam").settings.decoding.beams == 2
    assert "starter/mine" in write_report(run, results).read_text(encoding="utf-8")

    monkeypatch.setattr(worker, "work", lambda _: pytest.fail("a finished stage was built again"))
    moved = shutil.move(run.folder, tmp_path / "moved")
    assert collect_results(smoke_run(moved, experiments=experiments, seeds="1,2", **learning)) == results
    json.dumps(results, allow_nan=False)


def test_two_processes_train_and_generate_as_one_does(tmp_path):
    # 17 examples leave a last batch of one, so that a process has no share of it.
    same = {"training__dropout": 0, "training__precision": "fp32", "datasets__starter__limit__train": 17}
    same |= {"decoding__tokens_per_pass": 600, "decoding__precision": "fp32", "decoding__samples": 1}
    one, two = (smoke_run(tmp_path / str(n), processes=n, **same) for n in (1, 2))
    experiment = one.experiments[0]
    for part in ("train", "validation"):
        losses = [[step["loss"] for step in run.train(experiment)["history"][part]] for run in (one, two)]
        assert losses[1] == pytest.approx(losses[0], abs=1e-4)
    assert largest_difference(one.model(experiment).model, two.model(experiment).model) < 1e-3
    sharded = two.generate(experiment)["predictions"]
    assert sharded == two.model(experiment).generate(two.examples("starter", "test"))
    assert len(set(sharded)) == len(sharded)


def test_a_dead_process_leaves_no_lock_and_its_work_is_found(tmp_path):
    script = """
import os, pathlib, sys
from mhqg_lib.runs.store import stage
stage(pathlib.Path(sys.argv[1]), lambda work: ((work / "half").touch(), os._exit(9)))
"""
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "stage"], check=False).returncode == 9
    assert not (tmp_path / "stage").exists()
    folder = stage(tmp_path / "stage", lambda work: (work / "rest").touch())
    assert sorted(path.name for path in folder.iterdir()) == ["half", "rest"]


def test_a_second_run_in_one_folder_is_refused(tmp_path):
    with FileLock(tmp_path / ".run.lock"), pytest.raises(KitError, match="Another run is using"):
        run_notebooks(smoke_run(tmp_path), find_notebooks())


@pytest.mark.parametrize("own", ["results.json", "models/notes.txt", "notebooks/00_start_here.ipynb"])
def test_a_users_own_files_are_never_overwritten(tmp_path, own):
    (tmp_path / own).parent.mkdir(exist_ok=True)
    shutil.copy(find_notebooks()[0], tmp_path / own)
    with pytest.raises(KitError, match="Choose another --out"):
        run_notebooks(smoke_run(tmp_path), find_notebooks())
    assert (tmp_path / own).read_bytes() == find_notebooks()[0].read_bytes()
