"""Whether questions keep to the constraints they were given, where a rule can tell (RUBY, appendix E)."""

import zlib
from collections.abc import Sequence

import numpy as np

from mhqg_lib.errors import KitError
from mhqg_lib.examples import Example, mentions
from mhqg_lib.scoring.scores import Score


def entity_consistency(examples: Sequence[Example], predictions: Sequence[str]) -> Score:
    """The percentage of questions that name their entity (Eq. 16), among the examples that have one."""
    entities = [(example.entity or "").strip() for example in examples]
    values = [
        100.0 * mentions(prediction, entity) if entity else None
        for (_, prediction), entity in zip(paired(examples, predictions), entities, strict=True)
    ]
    if not any(entities):
        raise KitError("Entity consistency needs examples with an `entity`, and none has one.")
    return mean_score("entity_consistency", "case:lower|match:whole-words", values, entities)


def paired(examples: Sequence[Example], predictions: Sequence[str]) -> list[tuple[Example, str]]:
    if isinstance(predictions, str) or not all(isinstance(text, str) for text in predictions):
        raise KitError("Give a list of predictions, each of them one text.")
    if len(examples) != len(predictions) or not examples:
        raise KitError(f"Cannot score {len(predictions)} predictions against {len(examples)} examples.")
    return list(zip(examples, predictions, strict=True))


def mean_score(metric: str, scorer: str, values: Sequence[float | None], references: Sequence[str]) -> Score:
    """The mean of `values` on their own scale. A None keeps its row, for pairing, but has no weight."""
    rows = [(0, 0) if value is None else (value / 100, 1) for value in values]  # Score multiplies by 100.
    keys = [zlib.crc32(text.encode(errors="replace")) for text in references]
    return Score(metric, scorer, np.array(rows, float), np.array(keys, np.uint32))
