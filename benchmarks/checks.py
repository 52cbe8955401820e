"""The figures in docs/checks.md: python benchmarks/checks.py DATA_DIR validation|test [READER]"""

import random
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

from mhqg_lib.annotate.sub_questions import from_decomposition
from mhqg_lib.data import DatasetSettings, load_splits
from mhqg_lib.examples import Example, Passage
from mhqg_lib.files import read_lines
from mhqg_lib.verify import checks
from mhqg_lib.verify.hops import MULTI_HOP, evidence, leaks_answer, multi_hop


def auc(positive: Sequence[float], negative: Sequence[float]) -> float:
    return float((np.sign(np.subtract.outer(positive, negative)).mean() + 1) / 2)


def hops(example: Example) -> float:
    return multi_hop(example, example.question)


def length(example: Example) -> float:
    return len(example.question.split())


def equally_long(real: list[Example], squad: list[Example], *, same_article: bool) -> list[Example]:
    """For each real question, a SQuAD question of the nearest length, with as many passages in all."""
    rng, articles = random.Random(0), defaultdict(dict)
    for example in squad:
        articles[example.passages[0].title][example.passages[0]] = None
    pool, made = rng.sample(squad, len(squad)), []
    for example in real:
        pool.remove(match := min(pool, key=lambda other: abs(length(other) - length(example))))
        own = match.passages[0]
        others = [p for p in articles[own.title] if p != own] if same_article else example.passages
        beside = rng.sample(list(others), min(len(others), len(example.passages) - 1))
        made.append(match.model_copy(update={"passages": (own, *beside)}))
    return made


def rated(folder: Path, split: str) -> tuple[list[Example], list[bool]]:
    """QGEval's even passages validate, and its odd ones test."""
    rows = read_lines(folder / "known_scores" / "qgeval_ratings.jsonl")[split == "test" :: 2]
    pairs = [(row, question) for row in rows for question in row["questions"]]
    examples = [
        Example(
            id=row["id"],
            passages=[Passage(text=text) for text in row["passage"].split("\n")],
            answer=row["answer"],
            question=question["prediction"],
        )
        for row, question in pairs
    ]
    return examples, [question["answer_consistency"] >= 2.5 for _, question in pairs]


def share(test: Callable[[Example], bool], examples: list[Example]) -> str:
    return f"{fmean(map(test, examples)):.1%} of {len(examples)}"


def main(folder: str, split: str, reader: str | None = None) -> None:
    def load(source: str, part: str = split) -> list[Example]:
        return getattr(load_splits(DatasetSettings(source=source), Path(folder)), part)

    musique, hotpotqa, squad = load("musique"), load("hotpotqa"), load("squad", "train")
    squad = squad[split == "test" :: 2]
    negatives = {
        "own last step": [
            e.model_copy(update={"question": from_decomposition(e)[-1].question}) for e in musique
        ],
        "equally long, beside MuSiQue's passages": equally_long(musique, squad, same_article=False),
        "equally long, beside its own article's": equally_long(musique, squad, same_article=True),
    }
    print("MuSiQue kept:", share(lambda e: hops(e) >= MULTI_HOP, musique))
    for name, others in negatives.items():
        areas = [auc(list(map(score, musique)), list(map(score, others))) for score in (hops, length)]
        refused = share(lambda e: hops(e) < MULTI_HOP, others)
        print(f"{name}: AUC {areas[0]:.3f}, length alone {areas[1]:.3f}, refused {refused}")
    for kind in sorted({e.hop_type or "" for e in hotpotqa}):
        own = [e for e in hotpotqa if e.hop_type == kind]
        kept, leaking = (
            share(lambda e: hops(e) >= MULTI_HOP, own),
            share(lambda e: leaks_answer(e, e.question), own),
        )
        print(f"HotpotQA {kind}: kept {kept}, leaks {leaking}")
    found = [({s for own in evidence(e, e.question) for s in own}, e) for e in hotpotqa]
    pairs = [(ours, {s.strip() for p in e.passages for s in p.evidence}) for ours, e in found]
    print(f"evidence F1 {fmean(2 * len(a & b) / (len(a) + len(b)) for a, b in pairs):.3f}")
    if reader:
        examples, good = rated(Path(folder), split)
        start, found = time.monotonic(), checks.answerable(examples, reader)
        scores, passing, good = map(np.array, ([s.value for s in found], [s.passed for s in found], good))
        print(
            f"QGEval: AUC {auc(scores[good], scores[~good]):.3f}, "
            f"kept {passing[good].mean():.1%} of {good.sum()}, "
            f"refused {1 - passing[~good].mean():.1%} of {(~good).sum()}, "
            f"{len(examples) / (time.monotonic() - start):.1f} questions a second"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
