"""`results.json`: scores with intervals, and each experiment against its control. No data-set text."""

import math
from collections import Counter
from importlib.metadata import version
from statistics import mean, stdev
from typing import Any

from mhqg_lib.files import write_json
from mhqg_lib.runs.inputs import RESULTS
from mhqg_lib.runs.params import Experiment
from mhqg_lib.runs.run import Run
from mhqg_lib.scoring import Score, interval, paired_test


def collect_results(run: Run) -> dict[str, Any]:
    """Build whatever is missing, write `results.json`, and return its content."""
    params = run.params
    scores = {str(e): [run.scores(e, seed) for seed in params.seeds] for e in run.experiments}
    results = {
        "name": params.name,
        "versions": {package: version(package) for package in ("mhqg", "torch", "transformers")},
        "seeds": list(params.seeds),
        "datasets": {name: _dataset(run, name) for name in run.datasets},
        "experiments": [_experiment(run, experiment, scores) for experiment in run.experiments],
    }
    write_json(run.folder / RESULTS, results)
    return results


def control_of(run: Run, experiment: Experiment) -> Experiment | None:
    """The named control, or else the first experiment that had the same data and saw the same fields."""
    peers = [other for other in run.experiments if other.dataset == experiment.dataset]
    if experiment.control:
        return next((other for other in peers if other.name == experiment.control), None)
    first = next(other for other in peers if _given(run, other) == _given(run, experiment))
    return None if first == experiment else first


def _inputs(run: Run, experiment: Experiment) -> list[str]:
    """A plan is made from the other inputs, so it is a method's own work and not something it is given."""
    return ["passages", "answer", *sorted(set(run.method(experiment.method).uses) - {"plan"})]


def _given(run: Run, experiment: Experiment) -> list[list[str]]:
    return [run.contents(experiment, split, *_inputs(run, experiment)) for split in ("train", "test")]


def _dataset(run: Run, name: str) -> dict[str, Any]:
    settings, summary = run.params.datasets[name], run.data_summary(name)
    return settings.model_dump(mode="json", exclude={"files", "ids"}) | {
        "splits": {split: {"count": s["count"], "hash": s["hash"]} for split, s in summary["splits"].items()},
        "test_clusters": len(set(summary["clusters"])),
        "counts": summary["counts"],
    }


def _experiment(
    run: Run, experiment: Experiment, scores: dict[str, list[dict[str, Score]]]
) -> dict[str, Any]:
    scoring, control = run.params.scoring, control_of(run, experiment)
    resampling = {"resamples": scoring.resamples, "seed": scoring.seed}
    clusters = run.data_summary(experiment.dataset)["clusters"]
    metrics = {}
    for metric in scores[str(experiment)][0]:
        own = [found[metric] for found in scores[str(experiment)]]
        values = [score.value for score in own]
        low, high = interval(own, clusters, **resampling)
        metrics[metric] = _without_nan({"mean": mean(values), "low": low, "high": high}) | {
            "spread": stdev(values) if len(values) > 1 else None,
            "by_seed": values,
            "signature": own[0].signature,
        }
        theirs = [found[metric] for found in scores.get(str(control), ()) if metric in found]
        if theirs and theirs[0].signature == own[0].signature:  # a judge's differs if the intents do
            test = paired_test(own, theirs, clusters, **resampling)
            metrics[metric]["against_control"] = _without_nan(test._asdict())
    return {
        "name": experiment.name,
        "dataset": experiment.dataset,
        **_recipe(run, experiment),
        "control": control and control.name,
        "differs_in": _differences(_recipe(run, experiment), _recipe(run, control)) if control else [],
        "metrics": metrics,
        "runs": [_one_seed(run, experiment, seed) for seed in run.params.seeds],
    }


def _recipe(run: Run, experiment: Experiment) -> dict[str, Any]:
    settings = run.params.settings_of(experiment).model_dump(mode="json")
    method = {"method": run.method(experiment.method).__name__, "inputs": _inputs(run, experiment)}
    return method | settings | experiment.model_dump(include={"trained_on", "test_constraints"})


def _differences(a: dict[str, Any], b: dict[str, Any], prefix: str = "") -> list[str]:
    names = []
    for name in a | b:
        if isinstance(a.get(name), dict):
            names += _differences(a[name], b[name], f"{name}.")
        elif a.get(name) != b.get(name):
            names.append(prefix + name)
    return names


def _one_seed(run: Run, experiment: Experiment, seed: int) -> dict[str, Any]:
    trained, generated = run.train(experiment, seed), run.generate(experiment, seed)
    history = trained["history"]
    counts = Counter({f"training and validation {label}": n for label, n in trained["counts"].items()})
    counts.update({f"test {label}": n for label, n in generated["counts"].items()})
    counts["empty predictions"] = generated["predictions"].count("")
    return {
        "seed": seed,
        "stage": run.stage_folder("score", experiment, seed).name,
        "steps": history["step"],
        "best_step": history["best_step"],
        "validation": history["validation"],
        "training_seconds": round(history["seconds"], 1),
        "generation_seconds": round(generated["seconds"], 1),
        "machine": trained["machine"],
        "counts": dict(+counts),
    }


def _without_nan(values: dict[str, float]) -> dict[str, Any]:
    return {name: None if math.isnan(value) else value for name, value in values.items()}
