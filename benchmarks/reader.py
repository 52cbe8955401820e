"""The tuned reader against its backbone asked in prose: python benchmarks/reader.py DATA_DIR RUN_FOLDER

An untuned flan-t5 does not know UnifiedQA's format, so a run's own "before" understates it.
"""

import sys

from mhqg_lib.reader.model import Reader
from mhqg_lib.runs.profiles import load_params
from mhqg_lib.runs.run import Run
from mhqg_lib.scoring import paired_test
from mhqg_lib.scoring.answers import answer_scores

FIRST = 400


def main(folder: str, out: str) -> None:
    stages = Run(load_params("study", {"data_dir": folder, "out": out, "select": "reader"})).reader
    untuned = Reader(stages.settings.model_copy(update={"prompt": "prose"}))
    for dataset in stages.tested:
        examples = stages.examples(dataset, "test")
        before, after = (
            answer_scores(examples[:FIRST], answers[:FIRST])["f1"]
            for answers in (untuned.answer(examples[:FIRST]), stages.answers(examples))
        )
        change = paired_test([after], [before], None)
        print(f"{dataset}: F1 {before.value:.1f} to {after.value:.1f},", end=" ")
        print(f"{change.delta:+.1f} [{change.low:+.1f}, {change.high:+.1f}]")


if __name__ == "__main__":
    main(*sys.argv[1:])
