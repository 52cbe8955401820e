"""Overlap and embedding metrics with signatures, intervals and paired tests. See docs/metrics.md."""

from pathlib import Path

from mhqg_lib.scoring.files import score_file
from mhqg_lib.scoring.scorer import missing_pieces, score
from mhqg_lib.scoring.scores import Score
from mhqg_lib.scoring.settings import METRICS, ScoringSettings
from mhqg_lib.scoring.significance import Difference, interval, paired_test

EVALUATE_MODULE = str(Path(__file__).with_name("evaluate_module.py"))
"""What to give `evaluate.load` for the kit's scorers."""

__all__ = [
    "EVALUATE_MODULE",
    "METRICS",
    "Difference",
    "Score",
    "ScoringSettings",
    "interval",
    "missing_pieces",
    "paired_test",
    "score",
    "score_file",
]
