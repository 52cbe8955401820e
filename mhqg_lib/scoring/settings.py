"""What to measure, and how."""

from collections.abc import Collection
from typing import Any

from pydantic import Field, field_validator

from mhqg_lib.errors import suggest
from mhqg_lib.scoring.bleu import ORDERS
from mhqg_lib.scoring.tokens import RECIPES
from mhqg_lib.settings import Settings

METRICS = (*ORDERS, "rouge_l", "meteor", "bertscore")


class ScoringSettings(Settings):
    metrics: tuple[str, ...] = (*ORDERS, "rouge_l")
    """Names from `METRICS`, as a list or separated by commas."""
    recipe: str = "default"
    """`default` (lower case, 13a tokens), `cased` (13a tokens) or `tokenised` (split at spaces only)."""
    bertscore_model: str = "FacebookAI/roberta-large"
    """A Hub id or a model folder."""
    bertscore_rescale: bool = True
    """Rescale by bert-score's baseline for the model, so that unrelated sentences score about 0."""
    bertscore_layer: int | None = Field(default=None, ge=1)
    """The layer whose output is compared. By default, the one that bert-score tuned for the model."""
    resamples: int = Field(default=1000, ge=1)
    """Resamples behind an interval or a paired test."""
    seed: int = Field(default=0, ge=0)
    """The seed of those resamples."""

    @field_validator("metrics", mode="before")
    @classmethod
    def _split_at_commas(cls, given: Any) -> Any:
        return given.replace(",", " ").split() if isinstance(given, str) else given

    @field_validator("metrics")
    @classmethod
    def _known_metrics(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if not names:
            raise ValueError(f"name at least one metric of {', '.join(METRICS)}")
        return tuple(_known("metric", name, METRICS) for name in dict.fromkeys(names))

    @field_validator("recipe")
    @classmethod
    def _known_recipe(cls, name: str) -> str:
        return _known("recipe", name, RECIPES)


def _known(kind: str, name: str, valid: Collection[str]) -> str:
    if name not in valid:
        raise ValueError(f"unknown {kind} '{name}'. {suggest(name, valid)}")
    return name
