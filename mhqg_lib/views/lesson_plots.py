"""Pictures of the data and of the model's insides."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import seaborn as sns

from mhqg_lib.examples import END, HOP_GRAPHS, Example, HopGraph
from mhqg_lib.views.style import BLUE, GREY, ORANGE, Plot, new_plot


def _draw_graph(axis: Any, graph: HopGraph, labels: Mapping[int, str]) -> None:
    following = dict(graph.edges)
    places = {END: (0.0, 0.0)}
    for node in sorted(following, reverse=True):
        siblings = [other for other in sorted(following) if following[other] == following[node]]
        x, y = places[following[node]]
        places[node] = (x - 1, y + (len(siblings) - 1) / 2 - siblings.index(node))
    boxes = {}
    for node, (x, y) in places.items():
        box = {"boxstyle": "round,pad=0.45", "fc": "white", "ec": ORANGE if node == END else BLUE, "lw": 1.6}
        boxes[node] = axis.text(x, y, labels[node], ha="center", va="center", bbox=box).get_bbox_patch()
    for start, end in graph.edges:
        arrow = {"arrowstyle": "-|>", "color": "0.3", "patchA": boxes[start], "patchB": boxes[end]}
        axis.annotate("", places[end], places[start], arrowprops=arrow)
    axis.set(xlim=(min(x for x, _ in places.values()) - 0.5, 0.5), ylim=(-0.9, 0.9))
    axis.axis("off")


def hop_graphs() -> Plot:
    plot, axes = new_plot(11, 3.8, 2, 4)
    for axis, (name, graph) in zip(axes, HOP_GRAPHS.items(), strict=True):
        _draw_graph(axis, graph, {END: "A"} | {node: str(node) for node, _ in graph.edges})
        axis.set_title(f"{name}\n{graph.description}")
    return plot


def reasoning_graph(example: Example) -> Plot:
    """An example's hop graph, each step named by its passage and by what it finds."""
    assert example.hop_type, "the example has no hop type"
    steps = enumerate(example.decomposition, 1)
    labels = {n: f"{n}. {example.passages[step.passage].title}\nfinds: {step.answer}" for n, step in steps}
    plot, (axis,) = new_plot(10, 1.9)
    _draw_graph(axis, HOP_GRAPHS[example.hop_type], labels | {END: f"Answer\n{example.answer}"})
    return plot


def data_overview(datasets: Mapping[str, Sequence[Example]]) -> Plot:
    plot, axes = new_plot(11, 2.8 * len(datasets), len(datasets), 3)
    for (types, passages, questions), (name, examples) in zip(
        axes.reshape(-1, 3), datasets.items(), strict=True
    ):
        found = Counter[str](example.hop_type or "none" for example in examples)
        order = [kind for kind in [*HOP_GRAPHS, "none"] if found[kind]]
        sns.barplot(x=[found[kind] for kind in order], y=order, color=BLUE, ax=types)
        types.set(title=f"{name}: hop types", xlabel="examples")
        sns.histplot([sum(len(p.text.split()) for p in e.passages) for e in examples], bins=25, ax=passages)
        passages.set(title="Words in the passages", ylabel="examples")
        sns.histplot([len((e.question or "").split()) for e in examples], discrete=True, ax=questions)
        questions.set(title="Words in the question", ylabel="")
    return plot


def token_losses(tokens: Sequence[str], losses: Mapping[str, Sequence[float]]) -> Plot:
    """The negative log-likelihood of each token of one question, under one model or several."""
    plot, (axis,) = new_plot(11, 3)
    width = 0.8 / len(losses)
    for n, (name, values) in enumerate(losses.items()):
        places = [place - 0.4 + (n + 0.5) * width for place in range(len(tokens))]
        axis.bar(places, values, width, label=name, color=GREY if n < len(losses) - 1 else BLUE)
    axis.set_xticks(range(len(tokens)), tokens, rotation=60, ha="right", rotation_mode="anchor")
    axis.set(ylabel="− log p (nats)", xlim=(-0.7, len(tokens) - 0.3))
    axis.grid(axis="x", visible=False)
    axis.legend()
    return plot


def batch_padding(batchings: Mapping[str, Sequence[Sequence[int]]]) -> Plot:
    """For each way of batching, the lengths in its first batches, with padding in grey."""
    plot, axes = new_plot(11, 2.8, 1, len(batchings), sharey=True)
    for axis, (name, batches) in zip(axes, batchings.items(), strict=True):
        for n, batch in enumerate(batches[:6]):
            places = [n * (len(batches[0]) + 1) + i for i in range(len(batch))]
            axis.bar(places, max(batch), 1, color="0.8")
            axis.bar(places, batch, 1, color=BLUE)
        wasted = 1 - sum(map(sum, batches)) / sum(max(batch) * len(batch) for batch in batches)
        axis.set(title=f"{name}: {wasted:.0%} of an epoch is padding", xticks=[], xlabel="the first batches")
    axes[0].set_ylabel("tokens")
    return plot


def block_weights(tokens: Sequence[str], blocks: Sequence[str], weights: Any) -> Plot:
    """`weights` is [tokens, blocks]. Length hides how they move, so a second panel divides by each mean."""
    plot, (plain, moving) = new_plot(11, 1.8 + 0.42 * len(blocks), 2, sharex=True)
    labels = [block if len(block) < 46 else block[:45] + "…" for block in blocks]
    names = {"xticklabels": tokens, "yticklabels": labels}
    sns.heatmap(weights.T, cmap="Blues", vmin=0, ax=plain, **names)
    sns.heatmap(100 * (weights / weights.mean(0) - 1).T, cmap="vlag", center=0, ax=moving, **names)
    plain.set_title("Weight")
    moving.set_title("Per cent above or below the block's mean weight")
    return plot


def k_weights(tokens: Sequence[str], weights: Any, per_row: int = 56) -> Plot:
    """`weights` has one K_weight for each token of the document."""
    starts = range(0, min(len(tokens), 4 * per_row), per_row)
    plot, axes = new_plot(11, 1.9 * len(starts), len(starts), sharey=True)
    for axis, start in zip(axes, starts, strict=True):
        values = weights[start : start + per_row].tolist()
        axis.bar(range(len(values)), values, color=[BLUE if value > 0 else ORANGE for value in values])
        axis.set_xticks(range(len(values)), tokens[start : start + per_row], rotation=90, fontsize=8)
        axis.set(xlim=(-1, per_row), ylabel="K_weight")
        axis.grid(axis="x", visible=False)
    return plot


def gate_values(tokens: Sequence[str], gates: Any) -> Plot:
    """`gates` is [layers, tokens]."""
    plot, (axis,) = new_plot(11, 1.6 + 0.22 * len(gates))
    sns.heatmap(
        gates, cmap="Blues", vmin=0, xticklabels=tokens, yticklabels=list(range(1, len(gates) + 1)), ax=axis
    )
    axis.set(title="The gate: the share of the answer-aware branch", ylabel="decoder layer")
    return plot


def curves(lines: Mapping[str, tuple[Sequence[float], Sequence[float]]], x: str, y: str) -> Plot:
    plot, (axis,) = new_plot(7, 3)
    for (name, points), style in zip(lines.items(), cycle(["-", "--", ":"]), strict=False):
        axis.plot(*points, style, label=name)
    axis.set(xlabel=x, ylabel=y)
    axis.legend()
    return plot


def resampled_scores(values: Mapping[str, Sequence[float]], label: str) -> Plot:
    plot, (axis,) = new_plot(8, 2.8)
    sns.histplot(dict(values), element="step", bins=30, ax=axis)
    axis.set(xlabel=label, ylabel="resamples")
    return plot


def check_scores(values: Mapping[str, Sequence[float]], least: float) -> Plot:
    plot, (axis,) = new_plot(8, 2.8)
    sns.histplot(dict(values), multiple="dodge", binwidth=1, binrange=(0, 16), shrink=0.85, ax=axis)
    axis.axvline(least, color="0.2", linestyle="--")
    axis.set(xlabel="multi-hop score (right of the line passes)", ylabel="questions")
    return plot


def quality_by_candidates(points: Mapping[int, tuple[float, float]], metric: str) -> Plot:
    """`points` has, for each number of candidates, the seconds a question and the score."""
    plot, (by_count, by_time) = new_plot(10, 2.9, 1, 2, sharey=True)
    seconds, scores = zip(*points.values(), strict=True)
    by_count.semilogx(list(points), scores, "o-", color=BLUE)
    by_count.set(xlabel="candidates", ylabel=metric, xticks=list(points), xticklabels=list(points))
    by_count.minorticks_off()
    by_time.plot(seconds, scores, "o-", color=BLUE)
    for count, point in points.items():
        by_time.annotate(str(count), point, xytext=(6, -10), textcoords="offset points")
    by_time.set(xlabel="seconds a question", xlim=(0, 1.1 * max(seconds)))
    return plot


def funnel(steps: Mapping[str, int]) -> Plot:
    plot, (axis,) = new_plot(8, 0.7 + 0.3 * len(steps))
    colours = [GREY if "dropped" in step else BLUE for step in steps]
    axis.bar_label(axis.barh(list(steps), list(steps.values()), color=colours), padding=3)
    axis.set(xscale="symlog", xticks=[], ylim=(len(steps) - 0.5, -0.5))
    axis.grid(visible=False)
    return plot
