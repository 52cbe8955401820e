import random

from hypothesis import given
from hypothesis import strategies as st

from mhqg_lib.engine.batching import passes, training_batches

LENGTHS = st.lists(st.integers(1, 600), max_size=300)


@given(LENGTHS, st.integers(1, 9), st.text(max_size=3))
def test_an_epoch_holds_every_example_once_in_full_batches(lengths, size, seed):
    batches = training_batches(lengths, size, seed)
    assert sorted(i for batch in batches for i in batch) == list(range(len(lengths)))
    assert sum(len(batch) != size for batch in batches) == (len(lengths) % size > 0)
    assert batches == training_batches(lengths, size, seed)


@given(LENGTHS, st.integers(1, 3000))
def test_passes_hold_every_example_once_within_the_budget(lengths, budget):
    groups = list(passes(lengths, budget))
    assert sorted(i for group in groups for i in group) == list(range(len(lengths)))
    assert all(len(group) == 1 or len(group) * max(lengths[i] for i in group) <= budget for group in groups)


def test_grouping_leaves_little_padding_and_mixes_anew_each_epoch():
    rng = random.Random(0)
    lengths = [rng.randrange(80, 512) for _ in range(4000)]
    first, second = (training_batches(lengths, 8, seed) for seed in "ab")
    assert sum(8 * max(lengths[i] for i in batch) for batch in first) < 1.03 * sum(lengths)
    assert not {frozenset(batch) for batch in first} & {frozenset(batch) for batch in second}
