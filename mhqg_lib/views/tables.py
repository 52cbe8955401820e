"""A run's data and results as tables."""

from collections import Counter
from typing import Any

import pandas as pd

from mhqg_lib.examples import HOP_GRAPHS, Example, mentions
from mhqg_lib.runs.params import Experiment
from mhqg_lib.runs.run import Run

METRIC_NAMES = {f"bleu{n}": f"BLEU-{n}" for n in range(1, 5)}
METRIC_NAMES |= {"rouge_l": "ROUGE-L", "meteor": "METEOR", "bertscore": "BERTScore"}


def headline_metrics(results: dict[str, Any]) -> list[str]:
    """The run's metrics, of the BLEUs only the highest order."""
    metrics = list(results["experiments"][0]["metrics"])
    bleus = sorted(metric for metric in metrics if metric.startswith("bleu"))
    return [metric for metric in metrics if metric not in bleus[:-1]]


def _bounds(found: dict[str, Any], sign: str = "") -> str:
    return "" if found["low"] is None else f" [{found['low']:{sign}.1f}, {found['high']:{sign}.1f}]"


def scores_table(results: dict[str, Any], metrics: list[str] | None = None) -> pd.DataFrame:
    """Mean, ± the standard deviation over seeds where there are several, and [95% interval]."""

    def cell(found: dict[str, Any]) -> str:
        spread = "" if found["spread"] is None else f" ± {found['spread']:.1f}"
        return f"{found['mean']:.1f}{spread}{_bounds(found)}"

    shown = metrics or headline_metrics(results)
    rows = {
        f"{e['dataset']}/{e['name']}": {METRIC_NAMES[m]: cell(e["metrics"][m]) for m in shown}
        for e in results["experiments"]
    }
    return pd.DataFrame.from_dict(rows, orient="index")


def differences_table(results: dict[str, Any]) -> pd.DataFrame:
    """Each experiment minus its control, [95% paired interval], and the p-value."""
    rows = {}
    for e in filter(lambda e: e["control"], results["experiments"]):
        tests = {METRIC_NAMES[m]: e["metrics"][m]["against_control"] for m in headline_metrics(results)}
        cells = {m: f"{t['delta']:+.1f}{_bounds(t, '+')} p={t['p_value']:.3f}" for m, t in tests.items()}
        rows[f"{e['dataset']}/{e['name']} − {e['control']}"] = cells | {
            "differs in": ", ".join(e["differs_in"])
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def caveats(results: dict[str, Any]) -> list[str]:
    """What a reader must know before citing these scores."""
    notes = []
    for name, dataset in results["datasets"].items():
        if dataset["source"] == "starter":
            notes.append(
                f"{name}: the starter set is small and model-written. Its scores are for learning only."
            )
        elif any(label.endswith("left out by the limit") for label in dataset["counts"]):
            notes.append(f"{name}: only a subset was used, so the scores do not compare with published ones.")
    if len(results["seeds"]) == 1:
        notes.append("One seed: the intervals cover the choice of test questions, not the luck of training.")
    return notes


def splits_table(run: Run) -> pd.DataFrame:
    rows = {
        (name, split): {"examples": found["count"], "hash": found["hash"]}
        for name in run.datasets
        for split, found in run.data_summary(name)["splits"].items()
    }
    return pd.DataFrame.from_dict(rows, orient="index")


def counts_table(counts: dict[str, dict[str, int]]) -> pd.DataFrame:
    rows = {(name, label): {"count": n} for name, found in counts.items() for label, n in found.items()}
    return pd.DataFrame.from_dict(rows, orient="index")


def experiments_table(run: Run) -> pd.DataFrame:
    rows = {}
    for experiment in run.experiments:
        settings, method = run.params.settings_of(experiment), run.method(experiment.method)
        beams = settings.decoding.beams
        rows[str(experiment)] = {
            "method": method.__name__,
            "sees": ", ".join(["passages", "answer", *method.uses]),
            "backbone": settings.backbone,
            "epochs": settings.training.epochs,
            "decoding": "sampling"
            if settings.decoding.samples
            else f"beam {beams}"
            if beams > 1
            else "greedy",
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def by_hop_type(run: Run, metric: str) -> pd.DataFrame:
    rows = []
    for experiment in run.experiments:
        kinds = [example.hop_type or "none" for example in run.examples(experiment.dataset, "test")]
        scores = [run.scores(experiment, seed)[metric] for seed in run.params.seeds]
        for kind in sorted(set(kinds), key=[*HOP_GRAPHS, "none"].index):
            value = sum(score.subset([k == kind for k in kinds]).value for score in scores) / len(scores)
            rows.append([experiment.dataset, experiment.name, kind, kinds.count(kind), value])
    return pd.DataFrame(
        rows, columns=["data set", "experiment", "hop type", "examples", METRIC_NAMES[metric]]
    )


def surface_faults(example: Example, question: str) -> list[str]:
    """Faults that show without a model. A question that has none may still be wrong."""
    words = question.casefold().split()
    trigrams = list(zip(words, words[1:], words[2:], strict=False))
    may_name_answer = example.type == "comparison" or example.answer.casefold() in ("yes", "no")
    faults = {
        "no question mark": not question.endswith("?"),
        "names its answer": mentions(question, example.answer) and not may_name_answer,
        "repeats itself": len(set(trigrams)) < len(trigrams),
    }
    return [fault for fault, found in faults.items() if found]


def faults_table(run: Run, experiments: list[Experiment]) -> pd.DataFrame:
    """The percentage of test questions with each surface fault, with the gold questions for scale."""
    rows = {}
    for experiment in experiments:
        examples = run.examples(experiment.dataset, "test")
        systems = {"(gold)": [e.question or "" for e in examples]}
        for name, questions in (systems | {experiment.name: run.generate(experiment)["predictions"]}).items():
            found = Counter(
                f for pair in zip(examples, questions, strict=True) for f in surface_faults(*pair)
            )
            row = {f"% {fault}": 100 * count / len(examples) for fault, count in found.items()}
            words = sum(len(question.split()) for question in questions) / len(examples)
            rows[f"{experiment.dataset}/{name}"] = {"words": words} | row
    return pd.DataFrame.from_dict(rows, orient="index").fillna(0).round(1)
