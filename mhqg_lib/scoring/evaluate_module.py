"""The kit's scorers as a local `evaluate` module: `evaluate.load(mhqg_lib.scoring.EVALUATE_MODULE)`."""

from typing import Any

import datasets
import evaluate

from mhqg_lib.scoring import ScoringSettings, score


class QuestionMetrics(evaluate.Metric):
    def _info(self) -> Any:
        text = datasets.Value("string")
        return evaluate.MetricInfo(
            description="BLEU, ROUGE-L, METEOR 1.5 and BERTScore for generated questions, from 0 to 100.",
            citation="",
            inputs_description="One reference per prediction. Other arguments are those of ScoringSettings.",
            features=datasets.Features({"predictions": text, "references": text}),
        )

    def _compute(self, predictions: list[str], references: list[str], **settings: Any) -> dict[str, float]:
        scores = score(predictions, references, ScoringSettings(**settings))
        return {metric: result.value for metric, result in scores.items()}
