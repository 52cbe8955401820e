"""Train, validation and test examples of a named data set, checked against each other."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from mhqg_lib.data import recipes
from mhqg_lib.data.grouping import content_key, hop_ids
from mhqg_lib.data.reading import apply_setting, convert, listing, read_examples
from mhqg_lib.data.recipes import Parts
from mhqg_lib.data.records import read_records
from mhqg_lib.data.settings import SPLITS, DatasetSettings
from mhqg_lib.data.sources import Part, find, locate
from mhqg_lib.errors import KitError
from mhqg_lib.examples import Example
from mhqg_lib.files import digest

SINGLE_HOP = ("squad", "squad2", "boolq", "arc_easy", "arc_challenge")


@dataclass(frozen=True)
class Splits:
    train: list[Example]
    validation: list[Example]
    test: list[Example]
    counts: dict[str, int]
    """Everything that was skipped, repaired or left out, by a plain label."""


def load_splits(settings: DatasetSettings, data_dir: Path | None = None) -> Splits:
    """Read and split a data set. Splits that overlap are refused, whatever `limit` would keep of them."""
    counts: Counter[str] = Counter()
    inputs = locate(settings, data_dir)
    if settings.source.startswith("starter"):
        parts = _starter(settings, counts)
    else:
        parts = {split: _read(files, settings, counts) for split, files in inputs.parts.items()}
    if settings.source in SINGLE_HOP:
        parts = _without_repeats(parts, counts)
    if inputs.official or inputs.sorted:
        parts = recipes.in_seeded_order(parts, settings.seed)
    _refuse_repeated_ids(parts)
    if settings.ids:
        parts = recipes.by_id_list(parts, find(settings.ids, data_dir), counts)
        _refuse_repeated_ids(parts)
    if (settings.recipe, settings.source) in recipes.PAPERS:
        parts = recipes.as_in_paper(parts, settings, counts)
    parts = recipes.complete(parts, settings.seed)
    if settings.hops:
        parts = _with_hops(parts, settings.hops, counts)
    _refuse_unusable(parts)
    _refuse_shared_content(parts)
    for split, most in settings.limit:
        counts[f"{split} examples left out by the limit"] += len(parts[split]) - len(parts[split][:most])
        parts[split] = parts[split][:most]
    if inputs.intents:
        parts = _with_intents(parts, inputs.intents, counts)
    trained = {hop for example in parts["train"] for hop in hop_ids(example)}
    for split in ("validation", "test"):
        sharing = sum(not trained.isdisjoint(hop_ids(example)) for example in parts[split])
        counts[f"{split} examples that share a hop with train"] += sharing
    return Splits(**parts, counts=dict(+counts))


def split_hash(examples: Iterable[Example]) -> str:
    """A short name for these questions, answers and passages, whatever their order, ids and annotations."""
    each = (digest([e.question, e.answer, [(p.title, p.text) for p in e.passages]]) for e in examples)
    return digest(sorted(each))[:12]


def _starter(settings: DatasetSettings, counts: Counter[str]) -> Parts:
    from mhqg_lib.data.starter import LOADERS

    parts = LOADERS[settings.source]()
    return {name: [apply_setting(e, settings.setting, counts) for e in part] for name, part in parts.items()}


def _with_hops(parts: Parts, hops: int, counts: Counter[str]) -> Parts:
    kept = {
        split: [e for e in examples if sum(not passage.distractor for passage in e.passages) == hops]
        for split, examples in parts.items()
    }
    counts["examples left out by their number of hops"] += sum(len(parts[s]) - len(kept[s]) for s in parts)
    return kept


def _without_repeats(parts: Parts, counts: Counter[str]) -> Parts:
    """Published single-hop sets repeat a few test questions in training, which no user could mend."""
    tested = set(map(content_key, parts.get("test", ())))
    train = [example for example in parts["train"] if content_key(example) not in tested]
    counts["training examples dropped: also in test"] += len(parts["train"]) - len(train)
    return parts | {"train": train}


def _read(files: list[Part], settings: DatasetSettings, counts: Counter[str]) -> list[Example]:
    examples, setting, unanswerable = [], settings.setting, settings.source == "squad2"
    for file in files:
        if isinstance(file, Path):
            reading = read_examples(file, setting=setting, unanswerable=unanswerable)
        else:
            reading = convert(file.records(), str(file), setting, unanswerable)
        examples += reading.examples
        counts.update(reading.counts)
    return examples


def _with_intents(parts: Parts, path: Path, counts: Counter[str]) -> Parts:
    intents = {}
    for position, record in read_records(path, columns=("id", "intent")):
        if "id" not in record or not isinstance(record.get("intent"), str):
            raise KitError(f"{path}: {position}: needs an 'id' and an 'intent'.")
        intents[str(record["id"])] = record["intent"]
    joined = {
        split: [e.model_copy(update={"intent": e.intent or intents.get(e.id)}) for e in examples]
        for split, examples in parts.items()
    }
    for split, examples in joined.items():
        counts[f"{split} examples without an intent"] += sum(not example.intent for example in examples)
    return joined


def _refuse_repeated_ids(parts: Parts) -> None:
    places: dict[str, list[str]] = {}
    for split, examples in parts.items():
        for example in examples:
            places.setdefault(example.id, []).append(split)
    if repeated := [f"{name} is in {' and '.join(at)}" for name, at in places.items() if len(at) > 1]:
        raise KitError(f"The splits overlap: ids occur more than once {listing(repeated)}")


def _refuse_shared_content(parts: Parts) -> None:
    first: dict[str, tuple[str, str]] = {}
    shared = []
    for split in SPLITS:
        for example in parts[split]:
            other_split, other = first.setdefault(content_key(example), (split, example.id))
            if other_split != split:
                shared.append(f"{example.id} in {split} repeats {other} in {other_split}: {example.question}")
    if shared:
        raise KitError(f"The splits overlap: questions occur in two of them {listing(shared)}")


def _refuse_unusable(parts: Parts) -> None:
    if unasked := [f"{e.id} in {split}" for split in SPLITS for e in parts[split] if not e.question]:
        raise KitError(f"Training and scoring need a 'question', which examples lack {listing(unasked)}")
    if empty := [split for split in SPLITS if not parts[split]]:
        raise KitError(
            f"No example is left for {' or '.join(empty)}: there are too few, or too many share a hop or "
            "their evidence and must stay together. Add examples, or give each split its own file."
        )
