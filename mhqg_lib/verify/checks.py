"""All the checks on a question, and the verdict."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from mhqg_lib.engine.hub import locate
from mhqg_lib.examples import Example
from mhqg_lib.scoring.answers import f1
from mhqg_lib.verify import HUB_READER
from mhqg_lib.verify.hops import MULTI_HOP, evidence, grounded, leaks_answer, multi_hop

if TYPE_CHECKING:
    from mhqg_lib.reader.model import Reader

LEAKS, ONE_PASSAGE = "names its answer", "draws on one passage"
UNANSWERED = "the reader does not recover the answer"
ANSWERABLE = 0.3
"""The least score that passes."""
RECOVERED = 0.5
"""The least F1 at which the reader's own answer counts as the right one."""


class Answerable(NamedTuple):
    value: float
    """From 0 to 1: the reader's likelihood of the answer, times the question's grounded share."""
    reader_answer: str
    passed: bool


def open_reader(name: str) -> "Reader":
    """The last reader stays loaded, unless its folder has changed since."""
    return _load(name, locate(name).revision)


@lru_cache(1)
def _load(name: str, revision: str) -> "Reader":
    from mhqg_lib.reader.model import Reader

    return Reader.load(name)


def answerable(examples: Sequence[Example], reader: str, journal: Path | None = None) -> list[Answerable]:
    scores = []
    for example, (given, likelihood) in zip(
        examples, open_reader(reader).read(examples, journal), strict=True
    ):
        value = likelihood * grounded(example, example.question or "")
        recovered = max(f1(given, gold) for gold in (example.answer, *example.answer_aliases)) >= RECOVERED
        scores.append(Answerable(value, given, recovered and value >= ANSWERABLE))
    return scores


def flaws(example: Example) -> list[str]:
    """Why the example's question fails, as far as that shows without a reader."""
    question = example.question or ""
    found = {
        LEAKS: leaks_answer(example, question),
        ONE_PASSAGE: multi_hop(example, question) < MULTI_HOP,
    }
    return [flaw for flaw, present in found.items() if present]


def check(
    examples: Sequence[Example], reader: str = HUB_READER, journal: Path | None = None
) -> list[dict[str, Any]]:
    """The checks on each example's `question`. With a `journal` folder, a killed call goes on."""
    found = []
    for example, read in zip(examples, answerable(examples, reader, journal), strict=True):
        question = example.question or ""
        failed = flaws(example) + [UNANSWERED] * (not read.passed)
        found.append(
            {
                "answerable": round(read.value, 4),
                "multi_hop": multi_hop(example, question),
                "leaks_answer": leaks_answer(example, question),
                "passed": not failed,
                "failed": failed,
                "reader_answer": read.reader_answer,
                "evidence": evidence(example, question),
            }
        )
    return found
