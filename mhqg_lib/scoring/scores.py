"""A score that keeps what each item contributed, so that any subset or resample can be scored again."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from mhqg_lib.errors import KitError
from mhqg_lib.scoring import bleu, meteor

_FORMAT = 1


@dataclass(frozen=True, eq=False)
class Score:
    metric: str
    scorer: str
    """The part of the signature that says how the score was made."""
    statistics: np.ndarray = field(repr=False)
    """One row per item; the value is a function of their sum. For a plain mean a row is (value, 1)."""
    reference_keys: np.ndarray = field(repr=False)
    """A checksum of each item's reference."""

    def __len__(self) -> int:
        return len(self.statistics)

    def __repr__(self) -> str:
        return f"Score({self.value:.2f}, {self.signature})"

    @property
    def value(self) -> float:
        """The corpus value, from 0 to 100."""
        return float(self.value_of(self.statistics.sum(0)))

    @property
    def signature(self) -> str:
        """Two scores are comparable when their signatures are equal."""
        references = hashlib.sha256(self.reference_keys.astype("<u4").tobytes()).hexdigest()[:12]
        return f"{self.metric}|{self.scorer}|n:{len(self)}|refs:{references}"

    def value_of(self, totals: np.ndarray) -> np.ndarray:
        """The corpus values for sums of rows of `statistics`: shape (..., columns) gives (...)."""
        if self.metric in bleu.ORDERS:
            return 100 * bleu.value(totals)
        if self.metric == "meteor":
            return 100 * meteor.value(totals)
        with np.errstate(invalid="ignore"):  # NaN where no item has weight
            return 100 * totals[..., 0] / totals[..., 1]

    def per_item(self) -> np.ndarray:
        """A value for each item, to sort cases by. For BLEU and METEOR their mean is not `value`."""
        if self.metric in bleu.ORDERS:
            return 100 * bleu.smoothed(self.statistics)
        return self.value_of(self.statistics)

    def subset(self, indices: Sequence[int] | np.ndarray) -> Self:
        """The score, and signature, that these items would have got alone. A boolean mask works too."""
        chosen = np.arange(len(self))[list(indices)]
        if not len(chosen):
            raise KitError(f"Cannot take {self.metric} of no items.")
        return replace(self, statistics=self.statistics[chosen], reference_keys=self.reference_keys[chosen])

    def to_json(self) -> dict[str, Any]:
        """Plain data for `json.dump`. The value and signature are there for other readers."""
        return {
            "format": _FORMAT,
            "metric": self.metric,
            "value": self.value,
            "signature": self.signature,
            "scorer": self.scorer,
            "statistics": self.statistics.tolist(),
            "reference_keys": self.reference_keys.tolist(),
        }

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Self:
        if saved.get("format") != _FORMAT:
            raise KitError(f"This score has format {saved.get('format')}, not {_FORMAT}. Score again.")
        statistics, keys = np.array(saved["statistics"], float), np.array(saved["reference_keys"], np.uint32)
        return cls(saved["metric"], saved["scorer"], statistics, keys)
