"""The ways from a source's examples to train, validation and test."""

from collections import Counter
from pathlib import Path

from mhqg_lib.data.grouping import hold_out, shuffled
from mhqg_lib.data.reading import listing
from mhqg_lib.data.records import read_records
from mhqg_lib.data.settings import SPLITS, DatasetSettings
from mhqg_lib.errors import KitError, suggest
from mhqg_lib.examples import Example

Parts = dict[str, list[Example]]
MOST_HELD_OUT = {"test": 2000, "validation": 500}
PAPERS = {
    # (recipe, source): the split that validation is drawn from, and the sizes of the three splits.
    ("dpkg", "hotpotqa"): ("train", (89_947, 500, 7_405)),
    ("ruby", "hotpotqa"): ("test", (1_000, 200, 200)),
    ("ruby", "musique"): ("train", (13_459, 823, 1_531)),
}


def complete(parts: Parts, seed: int) -> Parts:
    """Hold each missing split out of train: a tenth of it, up to `MOST_HELD_OUT`."""
    parts, tenth = dict(parts), max(1, len(parts.get("train", [])) // 10)
    for split, most in MOST_HELD_OUT.items():
        if not parts.get(split):
            parts["train"], parts[split] = hold_out(parts.get("train", []), min(tenth, most), seed)
    return parts


def as_in_paper(parts: Parts, settings: DatasetSettings, counts: Counter[str]) -> Parts:
    """A seeded draw of a paper's sizes from the official train and dev splits."""
    parent, sizes = PAPERS[settings.recipe, settings.source]
    total = sum(map(len, parts.values()))
    parts = dict(parts)
    if settings.source == "musique":
        parts = {split: list(filter(_names_an_entity, examples)) for split, examples in parts.items()}
    size = min(sizes[1], len(parts[parent]) // 2)
    parts[parent], parts["validation"] = hold_out(parts[parent], size, settings.seed)
    parts = {split: parts[split][:size] for split, size in zip(SPLITS, sizes, strict=True)}
    drawn = sum(map(len, parts.values()))
    counts["examples left out by the recipe"] += total - drawn
    counts["examples short of the paper's sizes"] += sum(sizes) - drawn
    return parts


def _names_an_entity(example: Example) -> bool:
    """RUBY keeps questions that name an entity with a capital letter. The first word's does not count."""
    return any(letter.isupper() for letter in (example.question or "")[1:])


def in_seeded_order(parts: Parts, seed: int) -> Parts:
    """Official files are sorted by hop type or article, so their first examples are no fair sample."""
    return {split: shuffled(examples, seed) for split, examples in parts.items()}


def by_id_list(parts: Parts, path: Path, counts: Counter[str]) -> Parts:
    """Read `{"train": [id, ...], ...}`, or records with `id` and `split`."""
    pool = {example.id: example for examples in parts.values() for example in examples}
    chosen: Parts = {split: [] for split in SPLITS}
    unknown = []
    for position, record in read_records(path, columns=("id", "split", *SPLITS)):
        lists = {str(record["split"]).lower(): [record.get("id")]} if "split" in record else record
        for split, ids in lists.items():
            if split not in SPLITS:
                raise KitError(f"{path}: {position}: unknown split '{split}'. {suggest(split, SPLITS)}")
            if not isinstance(ids, list):
                raise KitError(f"{path}: {position}: '{split}' should be a list of ids.")
            names = [str(name) for name in ids]
            chosen[split] += [pool[name] for name in names if name in pool]
            unknown += [f"{name} ({split})" for name in names if name not in pool]
    if unknown:
        raise KitError(f"{path} names ids that the data lacks {listing(unknown)}")
    listed = {example.id for examples in chosen.values() for example in examples}
    counts["examples left out by the id list"] += len(pool) - len(listed)
    return chosen
