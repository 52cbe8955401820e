"""Pictures and tables of constraints and plans."""

from collections.abc import Mapping, Sequence
from itertools import permutations
from statistics import fmean

import numpy as np
import pandas as pd
import seaborn as sns

from mhqg_lib.annotate.clues import Page
from mhqg_lib.annotate.graphs import valid_orders
from mhqg_lib.annotate.links import ranked_links
from mhqg_lib.annotate.quality import answer_last_accuracy, intent_leak, order_accuracy
from mhqg_lib.annotate.weights import WEIGHTS
from mhqg_lib.examples import HOP_GRAPHS, Example, Step
from mhqg_lib.views.lesson_plots import reasoning_graph
from mhqg_lib.views.style import BLUE, GREY, ORANGE, Plot, new_plot

BASELINE = "answer passage last, the rest at random"


def plan_graph(example: Example) -> Plot:
    """The hop graph as the example's plan fills it."""
    assert example.plan, "the example has no plan"
    pieces = zip(example.plan.order, example.plan.skeleton, strict=True)
    steps = [Step(question=piece, answer=piece.rpartition("->")[2].strip(), passage=n) for n, piece in pieces]
    return reasoning_graph(example.model_copy(update={"decomposition": tuple(steps)}))


def link_matrix(example: Example) -> Plot:
    """For each ordered pair of passages, the best name to join them and its score."""
    pages = [Page(passage, example) for passage in example.passages]
    scores, labels = np.full((len(pages),) * 2, np.nan), np.full((len(pages),) * 2, "", dtype=object)
    for a, b in permutations(range(len(pages)), 2):
        scores[a, b], name = ranked_links(pages[a], pages[b], last=pages[b].has(pages[b].answer))[0]
        labels[a, b] = f"{name}\n{scores[a, b]:.1f}"
    titles = [page.title or f"Passage {n}" for n, page in enumerate(pages, 1)]
    plot, (axis,) = new_plot(9, 3.4)
    sns.heatmap(pd.DataFrame(scores, titles, titles), annot=labels, fmt="", cmap="Blues", cbar=False, ax=axis)
    axis.set(xlabel="to", ylabel="from")
    axis.tick_params(rotation=0)
    axis.grid(visible=False)
    return plot


def clue_weights() -> Plot:
    names, weights = zip(*sorted(WEIGHTS.items(), key=lambda item: item[1]), strict=True)
    plot, (axis,) = new_plot(8, 5)
    axis.barh(names, weights, color=[BLUE if weight > 0 else ORANGE for weight in weights])
    axis.set(xlabel="weight")
    axis.grid(axis="y", visible=False)
    return plot


def order_table(examples: Sequence[Example], orders: Mapping[str, Sequence[Sequence[int]]]) -> pd.DataFrame:
    """The percentage of valid orders by hop type, for each named planner. Empty without decompositions."""
    known = [n for n, example in enumerate(examples) if valid_orders(example)]
    groups: dict[str, list[int]] = {k: [n for n in known if examples[n].hop_type == k] for k in HOP_GRAPHS}
    groups["3 and 4 hops"] = [n for n in known if len(examples[n].passages) > 2]
    rows = {}
    for group, members in groups.items():
        if chosen := [examples[n] for n in members]:
            found = {name: order_accuracy(chosen, [o[n] for n in members]) for name, o in orders.items()}
            found[BASELINE] = answer_last_accuracy(chosen)
            rows[group] = {"questions": len(chosen)} | {name: round(100 * v, 1) for name, v in found.items()}
    return pd.DataFrame.from_dict(rows, orient="index")


def intent_table(kinds: Mapping[str, Sequence[Example]]) -> pd.DataFrame:
    """For each named way of making intents: their length, their variety and the leak control."""
    rows = {
        name: {
            "words": fmean(len((e.intent or "").split()) for e in examples),
            "distinct, %": 100 * len({e.intent for e in examples}) / len(examples),
            "BLEU-4 if copied": intent_leak(examples),
        }
        for name, examples in kinds.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index").round(1)


def constraint_sources(counts: Mapping[str, Mapping[str, int]]) -> Plot:
    """The counts that `annotate` returns, for each data set."""
    plot, axes = new_plot(8, sum(0.7 + 0.28 * len(found) for found in counts.values()), len(counts))
    for axis, (dataset, found) in zip(axes, counts.items(), strict=True):
        colours = [GREY if ": no" in label or "since" in label else BLUE for label in found]
        axis.bar_label(axis.barh(list(found), list(found.values()), color=colours), padding=3)
        axis.set(title=dataset, xlabel="examples")
        axis.invert_yaxis()
        axis.grid(visible=False)
    return plot
