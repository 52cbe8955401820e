"""A run folder's test cases, with every method's question, to search, filter and sort. No widget is here."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mhqg_lib.errors import KitError
from mhqg_lib.examples import KEYWORDS, Example
from mhqg_lib.files import read_json, read_lines
from mhqg_lib.runs.inputs import RESULTS
from mhqg_lib.scoring import ScoringSettings, score
from mhqg_lib.scoring.answers import f1
from mhqg_lib.verify.checks import LEAKS, ONE_PASSAGE, RECOVERED, UNANSWERED, flaws

GOLD = "gold"
METRICS = ("rouge_l", "bleu4")
CHECKS = (ONE_PASSAGE, LEAKS, UNANSWERED)
_TOLD = {"entity", "intent", "plan", *KEYWORDS}
ORDERS = ("file order", "A's worst first", "A's best first", "A's lead over B")


class Attempt(NamedTuple):
    """One system's question for one case."""

    question: str
    trace: dict[str, Any]
    reader_answer: str | None
    """None if the run has no reader."""


@dataclass(frozen=True)
class Query:
    a: str
    b: str
    text: str = ""
    """Words that the passages, the answer or any question must all hold."""
    hop_type: str | None = None
    fails: str | None = None
    """One of CHECKS, which A's question must fail."""
    a_beats_b: bool = False
    metric: str = METRICS[0]
    order: str = ORDERS[0]


def _reported(folder: Path) -> list[dict[str, Any]]:
    return read_json(folder / RESULTS)["experiments"] if (folder / RESULTS).exists() else []


def experiments_in(folder: Path) -> dict[str, list[str]]:
    """For each data set, the experiments with predictions: those of `results.json`, if there is one."""
    found = [(path.parent.name, path.stem) for path in sorted(folder.glob("predictions/*/*.jsonl"))]
    if listed := [(e["dataset"], e["name"]) for e in _reported(folder)]:
        found = [pair for pair in listed if pair in found]
    if not found:
        raise KitError(f"{folder} has no predictions. Name a run folder, such as outputs/quick.")
    return {dataset: [name for own, name in found if own == dataset] for dataset, _ in found}


class Cases:
    def __init__(self, folder: Path, dataset: str) -> None:
        self.folder, self.dataset, self.methods = folder, dataset, experiments_in(folder)[dataset]
        self.examples: list[Example] = []
        self.attempts: dict[str, list[Attempt]] = {}
        self.given: dict[str, list[dict[str, Any]]] = {}
        """For each method, the constraints and keywords that it was told of each case."""
        self._inputs = {e["name"]: e["inputs"] for e in _reported(folder) if e["dataset"] == dataset}
        for method in self.methods:
            self._read(method)
        gold = [example.question or "" for example in self.examples]
        self.attempts[GOLD] = self._attempts(f".{GOLD}", gold, [{}] * len(gold))
        self.scores = {}
        for method in self.methods:
            found = score([a.question for a in self.attempts[method]], gold, ScoringSettings(metrics=METRICS))
            self.scores[method] = {metric: found[metric].per_item() for metric in METRICS}
        self._texts = [
            " ".join(
                [
                    e.id,
                    e.answer,
                    *(p.titled for p in e.passages),
                    *(a[n].question for a in self.attempts.values()),
                ]
            ).casefold()
            for n, e in enumerate(self.examples)
        ]
        self._failed: dict[tuple[str, int], list[str]] = {}

    def find(self, query: Query) -> list[int]:
        words, found = query.text.casefold().split(), range(len(self.examples))
        a, b = (self.scores[method][query.metric] for method in (query.a, query.b))
        kept = [
            n
            for n in found
            if query.hop_type in (None, self.examples[n].hop_type)
            and (not query.a_beats_b or a[n] > b[n])
            and all(word in self._texts[n] for word in words)
            and (not query.fails or query.fails in self.failed(query.a, n))
        ]
        keys = dict(zip(ORDERS, (np.zeros(len(a)), a, -a, b - a), strict=True))[query.order]
        return sorted(kept, key=keys.__getitem__)

    def failed(self, method: str, case: int) -> list[str]:
        if (method, case) not in self._failed:
            example, (question, _, read) = self.examples[case], self.attempts[method][case]
            golds = (example.answer, *example.answer_aliases)
            missed = read is not None and max(f1(read, gold) for gold in golds) < RECOVERED
            posed = example.model_copy(update={"question": question})
            self._failed[method, case] = flaws(posed) + [UNANSWERED] * missed
        return self._failed[method, case]

    def as_given(self, method: str, case: int) -> Example:
        return Example.model_validate(self.examples[case].model_dump() | self.given[method][case])

    def _read(self, method: str) -> None:
        path = self.folder / "predictions" / self.dataset / f"{method}.jsonl"
        records, told = read_lines(path), {"plan", *self._inputs.get(method, _TOLD)} & _TOLD
        if not self.examples:
            fields = Example.model_fields.keys() - _TOLD
            self.examples = [Example.model_validate({k: r[k] for k in fields & r.keys()}) for r in records]
        if [record["id"] for record in records] != [example.id for example in self.examples]:
            raise KitError(f"{path} is of another test set than {self.methods[0]}'s. Finish the run first.")
        self.given[method] = [{name: r[name] for name in told if name in r} for r in records]
        questions, traces = [r["prediction"] for r in records], [r.get("trace", {}) for r in records]
        self.attempts[method] = self._attempts(method, questions, traces)

    def _attempts(self, name: str, questions: list[str], traces: list[dict[str, Any]]) -> list[Attempt]:
        path = self.folder / "answers" / self.dataset / f"{name}.jsonl"
        read = {(r["id"], r["question"]): r["answer"] for r in (read_lines(path) if path.exists() else ())}
        return [
            Attempt(question, trace, read.get((example.id, question)))
            for example, question, trace in zip(self.examples, questions, traces, strict=True)
        ]
