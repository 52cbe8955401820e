"""How good written keywords are, and whether they steer the question (DPKG's Table 3)."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from mhqg_lib.examples import Example, mentions
from mhqg_lib.scoring.constraints import mean_score
from mhqg_lib.scoring.scorer import score
from mhqg_lib.scoring.scores import Score
from mhqg_lib.scoring.settings import ScoringSettings


def set_f1(ours: Sequence[str], gold: Sequence[str]) -> float:
    a, b = ({phrase.casefold() for phrase in side} for side in (ours, gold))
    return 2 * len(a & b) / (len(a) + len(b)) if a or b else 1.0


def keyword_scores(
    gold: Sequence[Sequence[str]],
    written: Sequence[Mapping[str, Sequence[str]]],
    predictions: Sequence[str],
    settings: ScoringSettings,
) -> dict[str, Score]:
    """`written` has each example's keywords by role. Only the share that reaches the question needs roles."""
    flat = [[phrase for phrases in found.values() for phrase in phrases] for found in written]
    references = [", ".join(phrases) or "none" for phrases in gold]
    overlap = [100 * set_f1(*pair) for pair in zip(flat, gold, strict=True)]
    scores = {"keyword_f1": mean_score("keyword_f1", "case:lower|match:set", overlap, references)}
    if "bertscore" in settings.metrics:
        raw = settings.model_copy(update={"metrics": ("bertscore",), "bertscore_rescale": False})
        found = score([", ".join(phrases) for phrases in flat], references, raw)["bertscore"]
        scores["keyword_bertscore"] = replace(found, metric="keyword_bertscore")
    reached = [
        100 * sum(mentions(question, phrase) for phrase in asked) / len(asked) if asked else None
        for asked, question in zip((found.get("question") for found in written), predictions, strict=True)
    ]
    if any(share is not None for share in reached):
        scores["keywords_used"] = mean_score(
            "keywords_used", "case:lower|match:whole-words", reached, references
        )
    return scores


def gold_keywords(example: Example, roles: str) -> list[str]:
    asked = example.question_keywords if roles != "document" else ()
    return [*asked, *(example.document_keywords if roles != "question" else ())]
