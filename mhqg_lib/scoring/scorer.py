"""Predictions and references in, scores out."""

import zlib
from collections.abc import Iterator, Sequence

import numpy as np

from mhqg_lib.errors import KitError
from mhqg_lib.scoring import baselines, bleu, meteor
from mhqg_lib.scoring.rouge import rouge_l
from mhqg_lib.scoring.scores import Score
from mhqg_lib.scoring.settings import ScoringSettings
from mhqg_lib.scoring.tokens import RECIPES

DEFAULTS = ScoringSettings()


def score(
    predictions: Sequence[str], references: Sequence[str], settings: ScoringSettings = DEFAULTS
) -> dict[str, Score]:
    """Score each prediction against its one reference, keeping the order of `settings.metrics`."""
    if isinstance(predictions, str) or isinstance(references, str):
        raise KitError("Give a list of predictions and a list of references, not one text.")
    predictions, references = list(predictions), list(references)
    if len(predictions) != len(references) or not references:
        raise KitError(f"Cannot score {len(predictions)} predictions against {len(references)} references.")
    for number, pair in enumerate(zip(predictions, references, strict=True), 1):
        check_pair(*pair, where=f"Item {number}")
    if missing := missing_pieces(settings, try_java=False):
        raise KitError("\n".join(missing))

    keys = np.array([zlib.crc32(text.encode(errors="replace")) for text in references], np.uint32)
    scores = {
        metric: Score(metric, f"recipe:{settings.recipe}|{scorer}", statistics, keys)
        for metric, scorer, statistics in _measure(predictions, references, settings)
    }
    return {metric: scores[metric] for metric in settings.metrics}


def missing_pieces(settings: ScoringSettings, *, try_java: bool = True) -> list[str]:
    """What `score` would lack, each with its remedy. Loads no model."""
    missing = meteor.missing_pieces(try_java=try_java) if "meteor" in settings.metrics else []
    return missing + (baselines.missing_pieces(settings) if "bertscore" in settings.metrics else [])


def check_pair(prediction: object, reference: object, *, where: str) -> None:
    for name, text in ("prediction", prediction), ("reference", reference):
        if text is None:
            raise KitError(f"{where}: the {name} is missing.")
        if not isinstance(text, str):
            raise KitError(f"{where}: the {name} must be one text, not {text!r:.60}.")
    if not str(reference).strip():
        raise KitError(f"{where}: the reference is empty.")


def _measure(
    predictions: list[str], references: list[str], settings: ScoringSettings
) -> Iterator[tuple[str, str, np.ndarray]]:
    """Each metric's name, scorer and statistics."""
    recipe = RECIPES[settings.recipe]
    predicted, wanted = ([recipe.tokenise(text) for text in texts] for texts in (predictions, references))
    coco = f"{recipe.signature}|scorer:coco-caption-1.2"
    if orders := {name: order for name, order in bleu.ORDERS.items() if name in settings.metrics}:
        counts = bleu.statistics(predicted, wanted, max(orders.values()))
        yield from ((name, coco, bleu.up_to(order, counts)) for name, order in orders.items())
    if "rouge_l" in settings.metrics:
        yield "rouge_l", coco, _for_mean(list(map(rouge_l, predicted, wanted)))
    if "meteor" in settings.metrics:
        yield "meteor", f"{recipe.signature}|scorer:meteor-1.5-en-norm", meteor.statistics(predicted, wanted)
    if "bertscore" in settings.metrics:
        from mhqg_lib.scoring.bertscore import BertScorer  # Imports torch.

        model = BertScorer(settings)
        scorer = f"case:kept|tok:model|scorer:bert-score-0.3.13|{model.signature}"
        yield "bertscore", scorer, _for_mean(model(predictions, references))


def _for_mean(values: Sequence[float] | np.ndarray) -> np.ndarray:
    return np.column_stack([values, np.ones(len(values))])
