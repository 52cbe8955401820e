"""METEOR 1.5 (Denkowski and Lavie 2014). The jar aligns; the score is computed here from its counts.

An item's statistics are its weighted matches and weighted length (prediction, reference), chunks and matches.
"""

import shutil
import subprocess
from collections.abc import Sequence
from importlib.resources import files
from importlib.util import find_spec

import numpy as np

from mhqg_lib.errors import KitError
from mhqg_lib.scoring.tokens import Tokens

# The jar's parameters for English.
_ALPHA, _BETA, _GAMMA, _DELTA = 0.85, 0.2, 0.6, 0.75
_STAGE_WEIGHTS = np.array([1.0, 0.6, 0.8, 0.6])  # exact, stem, synonym, paraphrase
_WORD_WEIGHTS = np.array([_DELTA, 1 - _DELTA])  # content words, function words

# The paraphrase table is nearly all of the heap and never dies, so a small young generation saves memory.
_HEAP = ("-Xmx1G", "-Xmn64m", "-XX:+UseSerialGC")
_LOCALE = ("-Dfile.encoding=UTF-8", "-Duser.language=en", "-Duser.country=US")
SECONDS_TO_START, SECONDS_PER_ITEM = 300.0, 0.1

_GET_JAVA = "Install it with `conda install -c conda-forge openjdk`; environment.yml includes it."


def missing_pieces(*, try_java: bool) -> list[str]:
    missing = []
    if not shutil.which("java"):
        missing.append(f"METEOR needs Java, and no `java` is on PATH. {_GET_JAVA}")
    elif try_java:  # macOS has a `java` command even where it has no Java.
        try:
            _java(["-version"], "", SECONDS_TO_START)
        except KitError as error:
            missing.append(f"{error} {_GET_JAVA}")
    if not find_spec("pycocoevalcap"):
        missing.append(
            'METEOR needs pycocoevalcap. Install it with `pip install ".[meteor]"`; '
            "environment.yml includes it."
        )
    return missing


def statistics(predictions: Sequence[Tokens], references: Sequence[Tokens]) -> np.ndarray:
    counts = _align(predictions, references)
    lengths, function_words, chunks, matches = counts[:, :2], counts[:, 2:4], counts[:, 20], counts[:, 21:]
    by_stage = counts[:, 4:20].reshape(-1, 4, 2, 2)  # item, stage, kind of word, side
    weighted_matches = np.einsum("iskd,s,k->id", by_stage, _STAGE_WEIGHTS, _WORD_WEIGHTS)
    weighted_lengths = _DELTA * (lengths - function_words) + (1 - _DELTA) * function_words
    # A whole match in one piece has no fragmentation penalty, and adds none to the corpus.
    chunks = np.where((matches == lengths).all(1) & (chunks == 1), 0, chunks)
    return np.column_stack([weighted_matches, weighted_lengths, chunks, matches.mean(1)])


def value(totals: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):  # Without a match these are 0 / 0, and the score is 0.
        precision, recall = totals[..., 0] / totals[..., 2], totals[..., 1] / totals[..., 3]
        mean = precision * recall / (_ALPHA * precision + (1 - _ALPHA) * recall)
        return np.nan_to_num(mean * (1 - _GAMMA * (totals[..., 4] / totals[..., 5]) ** _BETA))


def _align(predictions: Sequence[Tokens], references: Sequence[Tokens]) -> np.ndarray:
    """The jar's 23 counts for each pair."""
    requests = "".join(
        f"SCORE ||| {_field(reference)} ||| {_field(prediction)}\n"
        for prediction, reference in zip(predictions, references, strict=True)
    )
    jar = str(files("pycocoevalcap") / "meteor" / "meteor-1.5.jar")
    arguments = [*_HEAP, *_LOCALE, "-jar", jar, "-", "-", "-stdio", "-l", "en", "-norm"]
    reply = _java(arguments, requests, SECONDS_TO_START + SECONDS_PER_ITEM * len(predictions))
    try:
        return np.array(reply.split(), float).reshape(len(predictions), 23)
    except ValueError:
        raise KitError(f"METEOR did not give counts for every item. It said: {reply[:200]!r}") from None


def _field(tokens: Tokens) -> str:
    """Tokens hold no line break. Bars are spaced, as `-norm` would do, so that none ends the field."""
    return " ".join(tokens).replace("|", " | ")


def _java(arguments: list[str], requests: str, seconds: float) -> str:
    """Java is killed on a timeout or an interrupt. If Python is killed, Java ends with its input."""
    try:
        done = subprocess.run(
            ["java", *arguments],
            input=requests,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=seconds,
        )
    except subprocess.TimeoutExpired:
        raise KitError(f"Java was stopped, as METEOR did not finish in {seconds:.0f} s.") from None
    if done.returncode:
        said = (done.stderr or done.stdout).strip()[:500]
        raise KitError(f"METEOR needs Java, which failed with status {done.returncode}: {said}")
    return done.stdout
