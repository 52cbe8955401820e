"""Scoring a file of predictions from anywhere."""

from pathlib import Path

from mhqg_lib.data.records import read_records
from mhqg_lib.scoring.scorer import DEFAULTS, check_pair, score
from mhqg_lib.scoring.scores import Score
from mhqg_lib.scoring.settings import ScoringSettings


def score_file(path: str | Path, settings: ScoringSettings = DEFAULTS) -> dict[str, Score]:
    """Score the records of a file, each with a `prediction` and a `reference`."""
    predictions, references = [], []
    for position, record in read_records(path, columns=("prediction", "reference")):
        check_pair(record.get("prediction"), record.get("reference"), where=f"{path}: {position}")
        predictions.append(record["prediction"])
        references.append(record["reference"])
    return score(predictions, references, settings)
