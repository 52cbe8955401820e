"""Blind ratings: which questions to rate, one file for each rater, and how far the raters agree."""

import json
import os
import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from mhqg_lib.errors import KitError
from mhqg_lib.files import FORMAT, digest
from mhqg_lib.views.explorer.cases import Cases

CASES = 50
"""As many as both papers had rated."""
_FLUENCY, _COMPLEXITY = "Is it well-formed English?", "Does it take reasoning over several passages?"
SCALES: dict[str, tuple[int, dict[str, str]]] = {
    "DPKG": (
        5,
        {
            "fluency": _FLUENCY,
            "relevance": "Do the passages answer it, and does it fit them?",
            "complexity": _COMPLEXITY,
        },
    ),
    "CycleQAG": (
        3,
        {
            "fluency": _FLUENCY,
            "relevance": "Is it about these passages?",
            "answerability": "Is the given answer its answer?",
            "complexity": _COMPLEXITY,
            "diversity": "Does it use words of its own?",
        },
    ),
}
"""For each paper, the top mark (1 is the worst) and what each criterion asks."""


class Item(NamedTuple):
    case: int
    question: str
    key: str
    """A hash of the case and the question, so that a rating outlives a rerun and names no system."""


def _item(cases: Cases, case: int, question: str) -> Item:
    example = cases.examples[case]
    return Item(case, question, digest(example.id, example.answer, question))


def to_rate(cases: Cases) -> list[Item]:
    """The same for every rater: a draw of cases, each with its different questions in random order."""
    drawn = sorted(range(len(cases.examples)), key=lambda n: digest(cases.examples[n].id))[:CASES]
    items = []
    for case in drawn:
        questions = sorted({own[case].question for own in cases.attempts.values()})
        random.Random(cases.examples[case].id).shuffle(questions)
        items += [_item(cases, case, question) for question in questions]
    return items


Marks = dict[tuple[str, str, str], int]
"""By scale, item key and criterion."""


def read_marks(files: Iterable[Path]) -> dict[str, Marks]:
    """Each rater's marks. The last one given counts."""
    marks: dict[str, Marks] = defaultdict(dict)
    for path in files:
        for line in path.read_bytes().splitlines():
            with suppress(ValueError):  # a line cut off by a kill
                if not isinstance(row := json.loads(line), dict) or row.get("format") != FORMAT:
                    raise KitError(f"{path} is no file of ratings in format {FORMAT}.")
                marks[row["rater"]][row["scale"], row["item"], row["criterion"]] = row["mark"]
    return dict(marks)


def rating_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("ratings/*.jsonl"))


class Rater:
    def __init__(self, folder: Path, name: str) -> None:
        self.name = " ".join(name.casefold().split())
        if not any(map(str.isalnum, self.name)):
            raise KitError("Type your name first. Your ratings are saved under it.")
        self.path = folder / "ratings" / f"{''.join(c if c.isalnum() else '_' for c in self.name[:60])}.jsonl"
        self.marks = read_marks(rating_files(folder)).get(self.name, {})

    def give(self, scale: str, item: Item, criterion: str, mark: int) -> None:
        row = {"format": FORMAT, "rater": self.name, "scale": scale, "item": item.key}
        self.path.parent.mkdir(exist_ok=True)
        with self.path.open("a", encoding="utf-8") as file:
            file.write("\n" + json.dumps(row | {"criterion": criterion, "mark": mark}))
            file.flush()
            os.fsync(file.fileno())
        self.marks[scale, item.key, criterion] = mark

    def has_rated(self, scale: str, item: Item) -> bool:
        return all((scale, item.key, criterion) in self.marks for criterion in SCALES[scale][1])


def krippendorff_alpha(units: Iterable[Sequence[float]]) -> float:
    """For interval data: 1 is full agreement and 0 is chance. NaN if no two marks of one item can differ."""
    paired = [np.array(unit, float) for unit in units if len(unit) > 1]
    marks = np.concatenate(paired) if paired else np.zeros(2)
    within = sum(len(unit) * unit.var(ddof=1) for unit in paired) / len(marks)
    return 1 - within / marks.var(ddof=1) if marks.var() else float("nan")


def summary(cases: Cases, scale: str) -> pd.DataFrame:
    """Each system's mean marks over all raters' files in the run folder, and last their agreement."""
    raters, criteria = read_marks(rating_files(cases.folder)).values(), SCALES[scale][1]

    def marks(item: Item, criterion: str) -> list[int]:
        return [own[spot] for own in raters if (spot := (scale, item.key, criterion)) in own]

    items, rows = to_rate(cases), {}
    for system, attempts in cases.attempts.items():
        own = [_item(cases, case, attempts[case].question) for case in {item.case for item in items}]
        given = {name: [np.mean(found) for item in own if (found := marks(item, name))] for name in criteria}
        rows[system] = {name: np.mean(found) if found else np.nan for name, found in given.items()}
        rows[system]["questions"] = max(map(len, given.values()))
    agreement = {name: krippendorff_alpha(marks(item, name) for item in items) for name in criteria}
    return pd.DataFrame.from_dict(rows | {"agreement (Krippendorff's α)": agreement}, orient="index")
