"""CPU time against the usual scorers: `python benchmarks/scoring.py PREDICTIONS.jsonl`."""

import sys
import time
from collections.abc import Callable

from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.rouge.rouge import Rouge
from sacrebleu import BLEU
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a
from sacrebleu.tokenizers.tokenizer_re import TokenizerRegexp

from mhqg_lib.data.records import read_records
from mhqg_lib.scoring import Score, ScoringSettings, interval, paired_test, score


def best_of_five(work: Callable[[], object]) -> float:
    times = []
    for _ in range(5):
        for tokenizer in Tokenizer13a, TokenizerRegexp:
            tokenizer.__call__.cache_clear()
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def main(path: str) -> None:
    columns = ("prediction", "reference")
    records = [record for _, record in read_records(path, columns=columns)]
    predictions, references = ([record[name] for record in records] for name in columns)
    coco = [{i: [text] for i, text in enumerate(texts)} for texts in (references, predictions)]

    def kit(metric: str, recipe: str) -> Score:
        return score(predictions, references, ScoringSettings(metrics=metric, recipe=recipe))[metric]

    three_seeds = [kit("bleu4", "default").subset([i % len(records) for i in range(7405)])] * 3
    for name, work in {
        "BLEU, tokenised: kit": lambda: kit("bleu4", "tokenised"),
        "BLEU, tokenised: pycocoevalcap": lambda: Bleu(4).compute_score(*coco, verbose=0),
        "BLEU, 13a: kit": lambda: kit("bleu4", "default"),
        "BLEU, 13a: sacreBLEU": lambda: BLEU(lowercase=True, force=True).corpus_score(
            predictions, [references]
        ),
        "ROUGE-L, tokenised: kit": lambda: kit("rouge_l", "tokenised"),
        "ROUGE-L, tokenised: pycocoevalcap": lambda: Rouge().compute_score(*coco),
        "interval, 7,405 items, 3 seeds": lambda: interval(three_seeds),
        "paired test, 7,405 items, 3 seeds a side": lambda: paired_test(three_seeds, three_seeds),
    }.items():
        print(f"{name:45}{best_of_five(work):.3f} s")


if __name__ == "__main__":
    main(sys.argv[1])
