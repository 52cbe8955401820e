"""Print the figures in docs/constraints.md: python benchmarks/constraints.py DATA_DIR SPLIT [MODEL]"""

import sys
import time
from pathlib import Path
from statistics import fmean
from typing import Any

from mhqg_lib.annotate import ConstraintSettings, annotate
from mhqg_lib.annotate.completion import guess_hop_type
from mhqg_lib.annotate.perplexity import perplexities
from mhqg_lib.annotate.quality import skeleton_quality
from mhqg_lib.data import DatasetSettings, load_splits
from mhqg_lib.views.plans import intent_table, order_table


def main(folder: str, split: str, model: str | None = None) -> None:
    examples = getattr(load_splits(DatasetSettings(source="musique"), Path(folder)), split)

    def annotated(**settings: Any) -> Any:
        return annotate(examples, ConstraintSettings(**settings), None, labels=True)

    start = time.process_time()
    given, counts = annotated()
    print(f"{len(given) / (time.process_time() - start):.0f} examples per CPU second", counts)
    print(order_table(given, {"links": [e.plan.order for e in given]}).to_string())
    print(skeleton_quality(given, [e.plan for e in given]))
    long = [e for e in examples if len(e.passages) > 2]
    guessed = fmean(guess_hop_type(e.for_generation()) == e.hop_type for e in long)
    print(f"hop type guessed {guessed:.1%}, always a chain {fmean(e.hop_type[-1] == '1' for e in long):.1%}")
    kinds = {
        "given": given,
        "concise": annotated(concise_intent=True)[0],
        "rule": annotated(intent="rule")[0],
    }
    print(intent_table(kinds).to_string())
    if model:
        texts = {name: [e.intent for e in kinds[name][:100]] for name in ("given", "rule")}
        print(perplexities(texts | {"questions": [e.question for e in given[:100]]}, model))


if __name__ == "__main__":
    main(*sys.argv[1:])
