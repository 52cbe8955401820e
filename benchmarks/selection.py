"""Quality against candidates and time, on HotpotQA's validation split.

python benchmarks/selection.py DATA_DIR MODEL_FOLDER ROUND_TRIP_READER PICTURE.png
"""

import sys
import time
from pathlib import Path
from statistics import fmean

from mhqg_lib.data import DatasetSettings, load_splits
from mhqg_lib.methods.base import Method
from mhqg_lib.reader.model import Reader
from mhqg_lib.scoring import score
from mhqg_lib.scoring.answers import answer_scores
from mhqg_lib.verify.hops import MULTI_HOP, multi_hop
from mhqg_lib.verify.selection import rank
from mhqg_lib.verify.settings import Selection
from mhqg_lib.views.lesson_plots import quality_by_candidates


def main(folder: str, model: str, judge: str, picture: str) -> None:
    examples = load_splits(DatasetSettings(source="hotpotqa"), Path(folder)).validation
    method, reader, points = Method.load(model), Reader.load(judge), {}
    gold, seen = [e.question for e in examples], [e.for_generation() for e in examples]

    def report(name: str, questions: list[str], seconds: float) -> float:
        posed = [e.model_copy(update={"question": q}) for e, q in zip(examples, questions, strict=True)]
        bleu, trip = (
            score(questions, gold)["bleu4"].value,
            answer_scores(posed, reader.answer(posed))["f1"].value,
        )
        hops = 100 * fmean(multi_hop(e, e.question) >= MULTI_HOP for e in posed)
        print(
            f"{name}: BLEU-4 {bleu:.1f}, round trip {trip:.1f},",
            f"multi-hop {hops:.0f}%, {seconds / len(seen):.2f} s",
        )
        return bleu

    report("gold", gold, 0)
    started = time.monotonic()
    report("greedy", method.generate(seen, method.settings.decoding), time.monotonic() - started)
    for count in (4, 16, 32):
        started, settings = time.monotonic(), Selection(candidates=count)
        drawn = method.candidates(seen, settings.sampling(method.settings.decoding))
        chosen = [
            pool[0].question for pool in rank(seen, drawn, settings.model_copy(update={"answerable": 0}))
        ]
        seconds = time.monotonic() - started
        points[count] = seconds / len(seen), report(f"{count}, no reader", chosen, seconds)
    started, chosen = time.monotonic(), [pool[0].question for pool in rank(seen, drawn, settings)]
    report(f"{count} and the reader", chosen, seconds + time.monotonic() - started)
    Path(picture).write_bytes(quality_by_candidates(points, "BLEU-4, without the reader").png())


if __name__ == "__main__":
    main(*sys.argv[1:])
