"""METEOR against the jar's own scores, and what happens when Java misbehaves."""

import os
import re
import subprocess
import sys
import time
from importlib.resources import files

import psutil
import pytest

from mhqg_lib.errors import KitError
from mhqg_lib.scoring import ScoringSettings, meteor, missing_pieces, score, score_file

METEOR = ScoringSettings(metrics=["meteor"], recipe="tokenised")
PAIRS = [
    ("who founded the mill ?", "who founded the mill ?"),
    ("the mill ? who founded", "who founded the mill ?"),
    ("which large rivers flow past the town ?", "which big river flows through the city ?"),
    ("he was in charge of a number of ships", "he was responsible for several ships"),
    ("", "where is the harbour ?"),
    ("zebra", "where is the harbour ?"),
    ("who ||| built |||| the\nbridge |", "| who built ||| the\r\nold\u2028bridge ?"),
    ("is łódź near são paulo ?", "is łódż far from são paulo ?"),
]


def test_equals_the_jars_own_scores(java, tmp_path):
    sides = list(zip(*PAIRS, strict=True))
    paths = [tmp_path / "predictions", tmp_path / "references"]
    for path, texts in zip(paths, sides, strict=True):
        path.write_text("".join(" ".join(text.split()) + "\n" for text in texts), encoding="utf-8")
    jar = files("pycocoevalcap") / "meteor" / "meteor-1.5.jar"
    command = ["java", "-Xmx1G", "-XX:+UseSerialGC", "-jar", jar, *paths, "-l", "en", "-norm"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    *segments, corpus = (100 * float(x) for x in re.findall(r"(?:Segment \d+|Final) score:\s+(\S+)", report))

    result = score(*sides, METEOR)["meteor"]
    assert result.per_item() == pytest.approx(segments)
    assert result.value == pytest.approx(corpus)
    assert abs(result.value - result.per_item().mean()) > 1


def test_mulqg_gets_its_published_scores(real_data, java):
    settings = ScoringSettings(metrics="bleu4,meteor,rouge_l", recipe="tokenised")
    scores = score_file(real_data / "known_scores" / "mulqg_predictions.jsonl", settings)
    assert [round(result.value, 2) for result in scores.values()] == [15.20, 20.51, 35.30]


def test_missing_pieces_name_their_commands(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setitem(sys.modules, "pycocoevalcap", None)
    no_java, no_jar = missing_pieces(METEOR)
    assert "conda install -c conda-forge openjdk" in no_java
    assert 'pip install ".[meteor]"' in no_jar
    assert missing_pieces(ScoringSettings()) == []
    with pytest.raises(KitError, match="needs Java"):
        score(["a"], ["a"], METEOR)


@pytest.fixture
def fake_java(monkeypatch, tmp_path):
    if os.name == "nt":
        pytest.skip("needs a POSIX shell")

    def install(script):
        (tmp_path / "java").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "java").chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)

    return install


def test_a_java_that_fails_is_reported(fake_java):
    fake_java("echo Unable to locate a Java Runtime >&2; exit 1")
    assert "Unable to locate" in missing_pieces(METEOR)[0]
    with pytest.raises(KitError, match="status 1: Unable to locate"):
        score(["a"], ["a"], METEOR)


def test_a_short_reply_is_an_error(fake_java):
    fake_java("echo 1.0 2.0")
    with pytest.raises(KitError, match="did not give counts"):
        score(["a"], ["a"], METEOR)


def test_a_java_that_hangs_is_stopped(fake_java, monkeypatch):
    fake_java("exec sleep 60")
    monkeypatch.setattr(meteor, "SECONDS_TO_START", 0.2)
    before = psutil.Process().children()
    with pytest.raises(KitError, match="did not finish"):
        score(["a"], ["a"], METEOR)
    assert psutil.Process().children() == before


def test_java_ends_after_python_is_killed(java):
    code = "from mhqg_lib.scoring import *; score(['a'], ['a'], ScoringSettings(metrics='meteor'))"
    with psutil.Popen([sys.executable, "-c", code]) as python:
        while not (jvms := [child for child in python.children() if child.name().startswith("java")]):
            assert python.poll() is None
            time.sleep(0.05)
        python.kill()
    deadline = time.monotonic() + 120
    try:
        while jvms[0].status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.1)
    except psutil.NoSuchProcess:
        pass
