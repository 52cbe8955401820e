"""How much a score owes to the choice of test items. Whole clusters of related items are resampled."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mhqg_lib.errors import KitError
from mhqg_lib.scoring.scores import Score

_WEIGHTS_IN_MEMORY = 500_000


class Difference(NamedTuple):
    """The first system's score minus the second's, its 95% interval and its two-sided p-value."""

    delta: float
    low: float
    high: float
    p_value: float


def interval(
    scores: Sequence[Score], clusters: Sequence[int] | None = None, *, resamples: int = 1000, seed: int = 0
) -> tuple[float, float]:
    """The 95% bootstrap interval of the mean of `scores`, one per training seed; NaN for a single cluster.

    `clusters` labels each item; None takes every item as independent.
    """
    if not scores:
        raise KitError("An interval needs at least one score.")
    return _middle(_bootstrap(scores[0], _cluster_totals(scores, clusters), resamples, seed).mean(0))


def paired_test(
    a: Sequence[Score],
    b: Sequence[Score],
    clusters: Sequence[int] | None = None,
    *,
    resamples: int = 1000,
    seed: int = 0,
) -> Difference:
    """Compare the mean of `a` with the mean of `b` on the same items.

    The interval is a paired bootstrap. The p-value comes from swapping clusters between the systems at
    random, which stays valid with few clusters, where a bootstrap's p-value is far too small.
    """
    if not (a and b):
        raise KitError("A paired test needs at least one score on each side.")
    totals = _cluster_totals([*a, *b], clusters)
    delta = float(np.mean([s.value for s in a]) - np.mean([s.value for s in b]))
    values = _bootstrap(a[0], totals, resamples, seed)
    low, high = _middle(values[: len(a)].mean(0) - values[len(a) :].mean(0))
    by_chance = _swapped(a[0], totals[: len(a)], totals[len(a) :], resamples, seed)
    as_large = int((~(np.abs(by_chance) < abs(delta) - 1e-9)).sum())  # A tie or a NaN is no evidence.
    return Difference(delta, low, high, (as_large + 1) / (resamples + 1))


def _cluster_totals(scores: Sequence[Score], clusters: Sequence[int] | None) -> np.ndarray:
    """Summed statistics, of shape (scores, clusters, columns)."""
    signatures = list(dict.fromkeys(score.signature for score in scores))
    if len(signatures) > 1:
        raise KitError("These scores differ in metric, recipe or references:\n" + "\n".join(signatures))
    statistics = np.stack([score.statistics for score in scores])
    if clusters is None:
        return statistics
    if len(clusters) != len(scores[0]):
        raise KitError(f"Got {len(clusters)} cluster labels for {len(scores[0])} items.")
    labels, cluster_of = np.unique(clusters, return_inverse=True)
    totals = np.zeros((len(scores), len(labels), statistics.shape[-1]))
    np.add.at(totals.swapaxes(0, 1), cluster_of, statistics.swapaxes(0, 1))
    return totals


def _bootstrap(metric: Score, totals: np.ndarray, resamples: int, seed: int) -> np.ndarray:
    """Each score's value on each resample of the clusters: (scores, resamples)."""
    count = totals.shape[1]
    if count == 1:  # Every resample would be the same, and the interval would claim certainty.
        return np.full((len(totals), 1), math.nan)
    values = []
    for draws in _draws(count, count, resamples, seed):
        times_drawn = np.array([np.bincount(row, minlength=count) for row in draws], float)
        values.append(metric.value_of(times_drawn @ totals))
    return np.concatenate(values, axis=1)


def _swapped(metric: Score, a: np.ndarray, b: np.ndarray, resamples: int, seed: int) -> np.ndarray:
    """The difference after random clusters change sides, averaged over every pairing of training seeds."""
    differences = []
    for draws in _draws(2, a.shape[1], resamples, seed):
        swap, keep = draws.astype(float), 1.0 - draws
        # Each is (seeds of a, seeds of b, resamples, columns).
        new_a, new_b = keep @ a[:, None] + swap @ b, keep @ b + swap @ a[:, None]
        differences.append((metric.value_of(new_a) - metric.value_of(new_b)).mean((0, 1)))
    return np.concatenate(differences)


def _draws(below: int, count: int, resamples: int, seed: int) -> Iterator[np.ndarray]:
    """`resamples` rows of `count` random integers, a few rows at a time."""
    random, rows = np.random.default_rng(seed), max(1, _WEIGHTS_IN_MEMORY // count)
    for done in range(0, resamples, rows):
        yield random.integers(below, size=(min(rows, resamples - done), count))


def _middle(values: np.ndarray) -> tuple[float, float]:
    low, high = np.percentile(values, [2.5, 97.5])
    return float(low), float(high)
