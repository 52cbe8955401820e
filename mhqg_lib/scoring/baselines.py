"""The BERTScore baselines that the bert-score package ships, found without importing it (and torch)."""

import re
from importlib.metadata import distribution
from pathlib import Path

import numpy as np

from mhqg_lib.scoring.settings import ScoringSettings


def short_name(model: str) -> str:
    """bert-score knows the older models by the names they had before the Hub gave them owners."""
    return re.sub(r"^(FacebookAI|google-bert|distilbert|albert|xlnet)/", "", model)


def baselines(model: str) -> np.ndarray | None:
    """The mean F1 of unrelated English sentences at each layer, if known. For a folder it never is."""
    name = f"bert_score/rescale_baseline/en/{short_name(model)}.tsv"
    table = Path(str(distribution("bert-score").locate_file(name)))
    if Path(model).is_dir() or not table.is_file():
        return None
    return np.loadtxt(table, delimiter=",", skiprows=1, usecols=3)


def missing_pieces(settings: ScoringSettings) -> list[str]:
    model = settings.bertscore_model
    if baselines(model) is None and (settings.bertscore_rescale or settings.bertscore_layer is None):
        return [
            f"BERTScore has no baseline for '{model}'. Set `bertscore_layer` and `bertscore_rescale: false`, "
            "or choose a `bertscore_model` that has one, such as FacebookAI/roberta-large."
        ]
    return []
