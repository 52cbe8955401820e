"""Pictures of a run's results."""

from statistics import fmean
from typing import Any

import pandas as pd
import seaborn as sns

from mhqg_lib.runs.params import Experiment
from mhqg_lib.runs.run import Run
from mhqg_lib.views.style import BLUE, GREY, ORANGE, Plot, new_plot
from mhqg_lib.views.tables import ANSWER_METRICS, METRIC_NAMES, headline_metrics


def training_curves(run: Run, experiments: list[Experiment]) -> Plot:
    """One panel for each model that was trained; experiments that differ only in decoding share one."""
    distinct = {run.stage_folder("train", e): e for e in reversed(experiments)}.values()
    trained = [e for e in experiments if e in distinct and run.train(e)["history"]["step"]]
    columns = min(3, max(1, len(trained)))
    rows = max(1, -(-len(trained) // columns))
    plot, axes = new_plot(min(11, 5.5 * columns), 3 * rows, rows, columns)
    for axis in axes[len(trained) :]:
        axis.axis("off")
    for axis, experiment in zip(axes, trained, strict=False):
        for seed in run.params.seeds:
            history = run.train(experiment, seed)["history"]
            steps, checks = pd.DataFrame(history["train"]), pd.DataFrame(history["validation"])
            smooth = steps["loss"].rolling(max(1, len(steps) // 6), min_periods=1, center=True).mean()
            axis.plot(steps["epoch"], smooth, color=BLUE, label="training (smoothed)")
            axis.plot(checks["epoch"], checks["loss"], "o--", color=ORANGE, label="validation")
            best = checks[checks["step"] == history["best_step"]]
            axis.plot(best["epoch"], best["loss"], "k*", markersize=12, label="weights kept")
        axis.legend(handles=axis.lines[:3])
        axis.set(title=str(experiment), xlabel="epoch", ylabel="loss")
    return plot


def _intervals(metrics: list[str], rows: dict[str, dict[str, Any]], middle: str) -> tuple[Plot, Any]:
    """`rows` has, for each label and metric, a `middle`, a `low` and a `high`."""
    plot, axes = new_plot(11, 1.1 + 0.4 * len(rows), 1, len(metrics), sharey=True)
    for axis, metric in zip(axes, metrics, strict=True):
        for place, row in enumerate(rows.values()):
            if found := row.get(metric):
                axis.plot(found[middle], place, "o", color=BLUE)
                if found["low"] is not None:
                    axis.hlines(place, found["low"], found["high"], color=BLUE)
        axis.set(title=(METRIC_NAMES | ANSWER_METRICS)[metric], ylim=(len(rows) - 0.5, -0.5))
    axes[0].set_yticks(range(len(rows)), list(rows))
    return plot, axes


def score_intervals(results: dict[str, Any]) -> Plot:
    return _intervals(
        headline_metrics(results),
        {f"{e['dataset']}/{e['name']}": e["metrics"] for e in results["experiments"]},
        "mean",
    )[0]


def paired_differences(results: dict[str, Any]) -> Plot | None:
    """Each experiment minus its control; None if no experiment has one."""
    rows = {
        f"{e['dataset']}/{e['name']} − {e['control']}": {
            m: s.get("against_control") for m, s in e["metrics"].items()
        }
        for e in results["experiments"]
        if e["control"]
    }
    if not rows:
        return None
    plot, axes = _intervals(headline_metrics(results), rows, "delta")
    for axis in axes:
        axis.axvline(0, color="0.2", linewidth=1)
    return plot


def loss_terms(history: dict[str, Any]) -> Plot:
    """Each term of one training stage's loss, on a scale of its own."""
    steps, checks = pd.DataFrame(history["train"]), pd.DataFrame(history["validation"])
    terms = [name for name in steps.columns if name not in ("step", "epoch", "loss")]
    plot, axes = new_plot(11, 2.7, 1, max(1, len(terms)))
    for axis, term in zip(axes, terms, strict=False):
        axis.plot(steps["step"], steps[term], color=BLUE, linewidth=1, label="training")
        if len(checks):
            axis.plot(checks["step"], checks[term], "o--", color=ORANGE, label="validation")
        axis.set(title=term, xlabel="step")
        axis.xaxis.get_major_locator().set_params(integer=True)
    axes[0].legend()
    return plot


def reader_changes(reader: dict[str, Any]) -> Plot:
    """UnifiedQA-MH's Figure 1b, with paired intervals: after fine-tuning minus before."""
    plot, axes = _intervals(["em", "f1"], reader["tests"], "delta")
    for axis in axes:
        axis.axvline(0, color="0.2", linewidth=1)
        axis.set_xlabel("after − before")
    return plot


def _grid(values: pd.DataFrame, axis: Any, **options: Any) -> None:
    sns.heatmap(values, annot=True, cbar=False, ax=axis, **{"fmt": ".1f", "cmap": "Blues"} | options)
    axis.set(xlabel="", ylabel="")
    axis.tick_params(rotation=0)
    axis.grid(visible=False)


def scores_by_hop_type(table: pd.DataFrame) -> Plot:
    """From `tables.by_hop_type`."""
    datasets, metric = list(table.groupby("data set", sort=False)), table.columns[-1]
    heights = [1.1 + 0.3 * rows["experiment"].nunique() for _, rows in datasets]
    plot, axes = new_plot(10, sum(heights), len(datasets), height_ratios=heights)
    for axis, (name, rows) in zip(axes, datasets, strict=True):
        labels = rows["hop type"].str.replace("_", "\n", n=1) + "\nn = " + rows["examples"].astype(str)
        _grid(rows.pivot_table(metric, "experiment", labels, sort=False), axis)
        axis.set_title(f"{name}: {metric}")
    return plot


def scores_by_hop_count(table: pd.DataFrame) -> Plot:
    """From `tables.by_hop_count`."""
    plot, (axis,) = new_plot(5 + 0.6 * table.shape[1], 1 + 0.32 * len(table))
    _grid(table.droplevel(0, axis=1).set_axis(list(map("/".join, table.index))), axis)
    axis.set(title=table.columns[0][0], xlabel="passages that the question needs")
    return plot


def quality_against_time(results: dict[str, Any], metric: str) -> Plot:
    """Each experiment's score beside what it cost, on the machine that ran it."""
    experiments = results["experiments"]
    plot, (training, writing) = new_plot(11, 3.8, 1, 2, sharey=True)
    for experiment, colour in zip(experiments, sns.color_palette(n_colors=len(experiments)), strict=True):
        number, runs = experiments.index(experiment) + 1, experiment["runs"]
        count = results["datasets"][experiment["dataset"]]["splits"]["test"]["count"]
        costs = (
            fmean(r["training_seconds"] for r in runs) / 60,
            fmean(r["generation_seconds"] for r in runs) / count,
        )
        for axis, cost in zip((training, writing), costs, strict=True):
            point = cost, experiment["metrics"][metric]["mean"]
            axis.plot(
                *point, "o", color=colour, label=f"{number}: {experiment['dataset']}/{experiment['name']}"
            )
            axis.annotate(str(number), point, xytext=(5, 2), textcoords="offset points")
    training.set(xlabel="minutes of training", ylabel=METRIC_NAMES[metric])
    writing.set(xlabel="seconds a question")
    writing.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return plot


def error_breakdown(table: pd.DataFrame) -> Plot:
    """From `tables.faults_table`. A question can have several faults."""
    shares = table.filter(like="%").rename(columns=lambda name: name.removeprefix("% "))
    plot, (axis,) = new_plot(10, 1 + 0.32 * len(table))
    _grid(shares, axis, fmt=".0f", cmap="Oranges", vmin=0, vmax=100)
    axis.set_title("Per cent of questions with each fault")
    return plot


def published_and_measured(table: pd.DataFrame) -> Plot | None:
    """From `published.beside_published`: each claim's step from control to method. None if it is empty."""
    if not (claims := list(table.groupby("claim", sort=False))):
        return None
    plot, axes = new_plot(min(11, 4.5 * len(claims)), 3.4, 1, len(claims), sharey=True)
    for axis, (name, rows) in zip(axes, claims, strict=True):
        names = list(rows["experiment"])
        axis.plot(names, rows["published"], "s--", color=GREY, label="published, in its own setting")
        axis.plot(names, rows["measured"], "o-", color=BLUE, label="measured")
        axis.vlines(names, rows["low"].astype(float), rows["high"].astype(float), color=BLUE)
        axis.set(title=name, xlim=(-0.4, 1.4))
    axes[0].set(ylabel="BLEU-4", ylim=(0, None))
    axes[0].legend(loc="lower left")
    return plot
