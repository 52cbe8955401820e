"""Intervals and paired tests against the slow, obvious computations and against theory."""

import itertools
import math
import time
import tracemalloc

import numpy as np
import pytest
from sacrebleu import corpus_bleu

from mhqg_lib.errors import KitError
from mhqg_lib.scoring import Score, ScoringSettings, interval, paired_test, score


def mean_of(values):
    return Score("accuracy", "test", np.column_stack([values, np.ones(len(values))]), np.arange(len(values)))


def corpus(count, *error_rates):
    """References, then one system's predictions for each rate of wrong words."""
    random = np.random.default_rng(0)
    words = random.integers(50, size=(count, 14))
    systems = [np.where(random.random(words.shape) < rate, 99, words) for rate in error_rates]
    return [np.array([" ".join(map(str, row)) for row in rows]) for rows in (words, *systems)]


def sacre(predictions, references):
    return corpus_bleu(list(predictions), [list(references)], smooth_method="none", tokenize="none").score


def test_interval_equals_scoring_each_resample_afresh():
    references, *seeds = corpus(12, 0.1, 0.2)
    clusters = np.array([7, 3, 3, 7, 9, 9, 9, 20, 3, 21, 22, 22])
    members = [np.flatnonzero(clusters == label) for label in np.unique(clusters)]
    values = []
    for drawn in np.random.default_rng(5).integers(6, size=(60, 6)):
        items = np.concatenate([members[i] for i in drawn])
        values.append(np.mean([sacre(predictions[items], references[items]) for predictions in seeds]))
    scores = [score(predictions, references)["bleu4"] for predictions in seeds]
    assert interval(scores, clusters, resamples=60, seed=5) == pytest.approx(
        np.percentile(values, [2.5, 97.5])
    )


def test_interval_has_the_normal_width_and_copies_do_not_narrow_it():
    values = np.random.default_rng(0).random(400)
    expected = 2 * 1.96 * 100 * values.std() / 20
    assert np.ptp(interval([mean_of(values)], None, resamples=4000)) == pytest.approx(expected, rel=0.05)
    copied = interval([mean_of(values.repeat(4))], np.arange(400).repeat(4), resamples=4000)
    assert np.ptp(copied) == pytest.approx(expected, rel=0.05)


def test_p_value_matches_trying_every_swap():
    references, a, b = corpus(10, 0.1, 0.25)
    differences = []
    for swaps in itertools.product([False, True], repeat=5):
        swap = np.repeat(swaps, 2)
        differences.append(sacre(np.where(swap, b, a), references) - sacre(np.where(swap, a, b), references))
    exact = np.mean(np.abs(differences) >= abs(differences[0]) - 1e-9)
    first, second = ([score(system, references)["bleu4"]] for system in (a, b))
    result = paired_test(first, second, np.arange(5).repeat(2), resamples=20_000)
    assert result.delta == pytest.approx(differences[0])
    assert result.p_value == pytest.approx(exact, abs=0.01)


def test_equal_systems_differ_one_time_in_twenty():
    random = np.random.default_rng(0)
    p_values = []
    for seed in range(400):
        a, b, c = (mean_of(random.random(8).repeat(3)) for _ in range(3))
        p_values.append(paired_test([a, b], [c], np.arange(8).repeat(3), resamples=199, seed=seed).p_value)
    assert np.mean(np.array(p_values) <= 0.05) == pytest.approx(0.05, abs=0.025)


def test_pairing_finds_a_small_steady_gain():
    values = np.random.default_rng(0).random(100)
    gain = paired_test([mean_of(values), mean_of(values + 0.02)], [mean_of(values)])
    assert gain == pytest.approx((1, 1, 1, 1 / 1001))
    assert paired_test([mean_of(values)], [mean_of(values)]) == (0, 0, 0, 1)


def test_one_cluster_gives_no_interval():
    a, b = mean_of([1, 1, 0.5]), mean_of([0, 0, 0.5])
    assert np.isnan(interval([a], [4, 4, 4])).all()
    assert paired_test([a], [b], [4, 4, 4]) == pytest.approx((200 / 3, math.nan, math.nan, 1), nan_ok=True)


def test_unlike_scores_are_refused():
    texts = ["who is it ?", "why not ?"]
    scores = score(texts, texts)
    for other in (
        scores["bleu3"],
        scores["bleu4"].subset([0]),
        score(texts, texts[::-1])["bleu4"],
        score(texts, texts, ScoringSettings(recipe="cased"))["bleu4"],
    ):
        with pytest.raises(KitError, match="differ in metric, recipe or references"):
            paired_test([scores["bleu4"]], [other])
    with pytest.raises(KitError, match="3 cluster labels for 2 items"):
        interval([scores["bleu4"]], [0, 1, 2])
    with pytest.raises(KitError, match="at least one score"):
        paired_test([], [scores["bleu4"]])


def test_a_full_test_set_is_quick_and_small():
    references, *systems = corpus(7405, 0.3, 0.4)
    a, b = ([score(system, references)["bleu4"]] * 3 for system in systems)
    tracemalloc.start()
    started = time.thread_time()
    paired_test(a, b)
    seconds, (_, peak) = time.thread_time() - started, tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert seconds < 2
    assert peak < 50e6
