"""The starter set: a model-written fictional encyclopaedia and questions on it, for learning only."""

import json
from pathlib import Path
from typing import Any

from mhqg_lib.examples import HOP_GRAPHS, Example, Passage, Step, split_sentences

FILES: tuple[Path, ...] = tuple(
    Path(__file__).with_name(f"{name}.jsonl") for name in ("passages", "hops", "questions", "pairs")
)
"""The data files. Their contents identify a version of the set."""

_Row = dict[str, Any]


def starter_passages() -> list[Passage]:
    """The whole encyclopaedia, with no evidence marked."""
    return [Passage(title=row["title"], text=row["text"]) for row in _read(FILES[0]).values()]


def load_starter() -> dict[str, list[Example]]:
    """The `train`, `validation` and `test` splits, each ordered so that a prefix mixes the hop types."""
    passages, hops, questions = map(_read, FILES[:3])
    splits: dict[str, list[Example]] = {"train": [], "validation": [], "test": []}
    for row in questions.values():
        splits[row["split"]].append(_example(row, [hops[name] for name in row["hops"]], passages))
    return splits


def load_hops() -> dict[str, list[Example]]:
    """Each hop as a single-hop example, in the split of the questions that use it."""
    passages, hops, questions = map(_read, FILES[:3])
    splits: dict[str, list[Example]] = {"train": [], "validation": [], "test": []}
    for name, split in {name: row["split"] for row in questions.values() for name in row["hops"]}.items():
        hop = hops[name]
        passage = _passage(passages[hop["passage"]], hop["evidence"])
        splits[split].append(
            Example(id=name, passages=(passage,), answer=hop["answer"], question=hop["question"])
        )
    return splits


def load_pairs() -> dict[str, list[Example]]:
    """Questions that mean the same, in the shape of Quora's pairs."""
    return {
        "train": [
            Example(
                id=name, passages=(Passage(text=row["first"]),), answer="duplicate", question=row["second"]
            )
            for name, row in _read(FILES[3]).items()
        ]
    }


LOADERS = {"starter": load_starter, "starter_hops": load_hops, "starter_pairs": load_pairs}


def _read(path: Path) -> dict[str, _Row]:
    with path.open(encoding="utf-8") as lines:
        return {row["id"]: row for row in map(json.loads, lines)}


def _example(row: _Row, hops: list[_Row], passages: dict[str, _Row]) -> Example:
    # Title order says nothing about the order of the steps.
    shown = sorted(hops, key=lambda hop: passages[hop["passage"]]["title"])
    steps = []
    for k, hop in enumerate(hops, start=1):
        question = hop["question"]
        for source, target in HOP_GRAPHS[row["hop_type"]].edges:
            if target == k:
                question = question.replace(hops[source - 1]["answer"], f"#{source}")
        steps.append(Step(question=question, answer=hop["answer"], passage=shown.index(hop), id=hop["id"]))
    return Example(
        id=row["id"],
        passages=tuple(_passage(passages[hop["passage"]], hop["evidence"]) for hop in shown),
        answer=row["answer"],
        question=row["question"],
        type="comparison" if row["hop_type"] == "2hop_comparison" else "bridge",
        hop_type=row["hop_type"],
        decomposition=tuple(steps),
        intent=row["intent"],
        entity=row["entity"],
    )


def _passage(row: _Row, evidence: list[int]) -> Passage:
    sentences = split_sentences(row["text"])
    return Passage(
        title=row["title"], text=row["text"], evidence=tuple(sentences[i].strip() for i in evidence)
    )
