"""A file of any known format as `Example`s in one setting, with a count of all that was changed."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from pydantic import ValidationError

from mhqg_lib.data import own, published
from mhqg_lib.data.hops import infer_hop_type
from mhqg_lib.data.records import Record, read_records
from mhqg_lib.errors import KitError, suggest
from mhqg_lib.examples import KEYWORDS, NO_ANSWER, Example
from mhqg_lib.files import digest

Setting = Literal["supporting_sentences", "gold_paragraphs", "distractor"]
_SHOWN = 5


@dataclass(frozen=True)
class Reading:
    examples: list[Example]
    format: str
    counts: dict[str, int]
    """Everything that was skipped, repaired or ignored, by a plain label."""

    def summary(self) -> str:
        examples, total = self.examples, len(self.examples)
        passages = [passage for example in examples for passage in example.passages]
        words = sum(len(passage.text.split()) for passage in passages)
        optional = ("question", "decomposition", "intent", "entity", *KEYWORDS, "options")
        tallies: dict[str, Counter[str]] = {
            "Fields": Counter(name for e in examples for name in optional if getattr(e, name)),
            "Types": Counter(e.type for e in examples if e.type),
            "Hop types": Counter(e.hop_type for e in examples if e.hop_type),
            "Other columns": Counter(name for e in examples for name in e.extra),
        }
        lines = [
            f"Format: {self.format}",
            f"Examples: {total:,}, with {len(passages) / total:.1f} passages of "
            f"{words / max(len(passages), 1):.0f} words on average",
        ]
        for heading, tally in tallies.items():
            if tally:
                lines.append(f"{heading}: " + ", ".join(f"{k} ({n:,})" for k, n in tally.most_common(12)))
        return "\n".join(lines + [f"Note: {count:,} {label}" for label, count in self.counts.items()])


def read_examples(
    path: str | Path, *, setting: Setting = "gold_paragraphs", unanswerable: bool = False
) -> Reading:
    """Read a published data set or the kit's own records, told apart by their fields.

    Questions without an answer are of use only to a reader, and are kept only if `unanswerable`.
    """
    return convert(
        read_records(path, columns=own.COLUMNS | published.COLUMNS), str(path), setting, unanswerable
    )


def convert(
    records: Iterable[tuple[str, Record]], origin: str, setting: Setting, unanswerable: bool = False
) -> Reading:
    """Make examples of (position, record) pairs. All are checked before the bad ones are reported."""
    if setting not in get_args(Setting):
        raise KitError(f"Unknown setting '{setting}'. {suggest(setting, get_args(Setting))}")
    examples: list[Example] = []
    problems: list[str] = []
    formats: set[str] = set()
    counts: Counter[str] = Counter()
    ids = _Ids(counts)
    for position, raw in records:
        try:
            record = own.decode_cells(raw)
            name, shape = published.recognise(record) or ("mhqg records", None)
            formats.add(name)
            for fields in shape.to_records(counts) if shape else [record]:
                example = own.to_example(fields, counts)
                if example.answer == NO_ANSWER and name == "SQuAD" and not unanswerable:
                    counts["unanswerable questions skipped"] += 1
                    continue
                hop_type = example.hop_type or infer_hop_type(example)
                counts["examples that fit no hop type"] += bool(
                    not hop_type and (example.type or example.decomposition)
                )
                example = example.model_copy(
                    update={"id": ids.claim(example, position), "hop_type": hop_type}
                )
                examples.append(apply_setting(example, setting, counts))
        except ValueError as error:
            problems.append(f"{position}: {_cause(error)}")
    if problems:
        raise KitError(f"{origin}: bad records {listing(problems)}")
    if not examples:
        raise KitError(f"{origin}: holds no answerable question.")
    return Reading(examples, " and ".join(sorted(formats)), dict(+counts))


def apply_setting(example: Example, setting: Setting, counts: Counter[str]) -> Example:
    """Keep the passages that `setting` shows, in file order: the order of the evidence would leak."""
    passages = example.passages
    counts["empty passages dropped"] += sum(not passage.text for passage in passages)
    kept = {n: p for n, p in enumerate(passages) if p.text and (setting == "distractor" or not p.distractor)}
    counts["distractor passages left out"] += sum(p.distractor for p in passages if setting != "distractor")
    if not any(passage.distractor or passage.evidence for passage in passages) and not example.decomposition:
        counts["examples used whole: no passage or sentence is marked"] += 1
    elif setting == "distractor":
        counts["examples without distractors"] += not any(passage.distractor for passage in passages)
    elif setting == "supporting_sentences":
        for n, passage in kept.items():
            counts["passages used whole: no sentence is marked"] += not passage.evidence
            text = " ".join(sentence.strip() for sentence in passage.evidence)
            kept[n] = passage.model_copy(update={"text": text or passage.text})
    moved = {old: new for new, old in enumerate(kept)}
    steps = tuple(step.model_copy(update={"passage": moved[step.passage]}) for step in example.decomposition)
    return example.model_copy(update={"passages": tuple(kept.values()), "decomposition": steps})


def listing(items: Sequence[str]) -> str:
    """The end of a message: how many items there are, then the first few, one a line."""
    more = [f"and {len(items) - _SHOWN:,} more"] if len(items) > _SHOWN else []
    return "\n  ".join([f"({len(items):,} in all):", *items[:_SHOWN], *more])


class _Ids:
    """Keeps one file's ids unique. A missing id is made from the content, so it survives reordering."""

    def __init__(self, counts: Counter[str]) -> None:
        self._counts = counts
        self._positions: dict[str, str] = {}
        self._copies: Counter[str] = Counter()

    def claim(self, example: Example, position: str) -> str:
        name = example.id
        if not name:
            self._counts["ids made from the content"] += 1
            name = digest([example.question, example.answer, [p.text for p in example.passages]])
            self._copies[name] += 1
            if self._copies[name] > 1:
                self._counts["repeats of an earlier record kept"] += 1
                name += f"-{self._copies[name]}"
        if name in self._positions:
            raise ValueError(f"the id '{name}' is already used by {self._positions[name]}")
        self._positions[name] = position
        return name


def _cause(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    return f"'{'.'.join(map(str, first['loc']))}': {first['msg']}"
