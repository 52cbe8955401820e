import os
import shutil
import subprocess
import sys

from mhqg_lib.cli import main
from mhqg_lib.data.starter import load_starter
from mhqg_lib.files import write_lines
from mhqg_lib.runs import handout
from mhqg_lib.runs.profiles import KIT


def test_copying_the_lessons_keeps_edits(tmp_path):
    assert main(["copy", str(tmp_path)]) == 0
    (tmp_path / "params/quick.yaml").write_text("mine")
    assert handout.copy_lessons(tmp_path) == 0
    assert (tmp_path / "params/quick.yaml").read_text() == "mine"
    assert (tmp_path / "notebooks/01_data.ipynb").read_bytes() == (
        KIT / "notebooks/01_data.ipynb"
    ).read_bytes()


def test_a_moved_handout_runs_without_its_data_or_java_and_trains_nothing(tmp_path, monkeypatch):
    write_lines(data := tmp_path / "mine.jsonl", (e.to_record() for e in load_starter()["train"][:40]))
    (tmp_path / "class.yaml").write_text(
        "backbone: tiny-random-t5\ndecoding: {max_tokens: 4}\nscoring: {metrics: [bleu4, meteor]}\n"
        "datasets: {mine: {files: mine.jsonl}}\nexperiments: [{name: plain, dataset: mine}]"
    )
    run = subprocess.run
    monkeypatch.setattr(
        subprocess, "run", lambda command, **options: run([*command, "--only", "10"], **options)
    )
    assert main(["prepare", str(tmp_path / "class.yaml"), "--out", str(tmp_path / "made")]) == 0
    data.unlink()
    moved = shutil.move(tmp_path / "made", tmp_path / "a laptop")
    stages = set(moved.glob("outputs/class/stages/*"))
    bare = os.environ | {"PATH": str(tmp_path)}
    command = [sys.executable, "-m", "papermill", "11_case_explorer.ipynb", "done.ipynb"]
    result = run(command, cwd=moved / "notebooks", env=bare, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    assert set(moved.glob("outputs/class/stages/*")) == stages
    assert (moved / "outputs/class/models/mine/plain/model.safetensors").exists()


def test_a_handout_never_goes_into_a_folder_in_use(tmp_path, capsys):
    (tmp_path / "notes.txt").touch()
    assert main(["prepare", "smoke", "--out", str(tmp_path)]) == 1
    assert "not empty" in capsys.readouterr().err
