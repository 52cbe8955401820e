"""DPKG's costs: python benchmarks/dpkg.py DATA_DIR keywords | decoding RUN_FOLDER | memory BACKBONE"""

import resource
import sys
import time
from pathlib import Path
from statistics import fmean

from mhqg_lib.annotate import ConstraintSettings, annotate_keywords
from mhqg_lib.data import DatasetSettings, Splits, load_splits
from mhqg_lib.engine.training import Trainer
from mhqg_lib.methods.base import Method
from mhqg_lib.methods.dpkg.method import Dpkg
from mhqg_lib.methods.settings import MethodSettings


def load(folder: str, source: str = "hotpotqa") -> Splits:
    return load_splits(DatasetSettings(source=source, hops=2), Path(folder))


def keywords(folder: str) -> None:
    for source in ("hotpotqa", "musique"):
        examples = load(folder, source).test
        for kind in ("spacy", "rules"):
            annotate_keywords(examples[:2], settings := ConstraintSettings(keywords=kind))
            started, found = time.process_time(), annotate_keywords(examples, settings)
            rate = len(found) / (time.process_time() - started)
            asked, other = (
                fmean(len(e.question_keywords) for e in found),
                fmean(len(e.document_keywords) for e in found),
            )
            print(f"{source}, {kind}: {asked:.1f} question, {other:.1f} document keywords, {rate:.0f}/s")


def decoding(folder: str, run: str) -> None:
    examples = load(folder).validation[:48]
    for name in ("plain", "dpkg"):
        method = Method.load(Path(run, "models", "hotpotqa", name))
        method.generate(examples[:2])
        started, questions = time.perf_counter(), method.generate(examples)
        seconds = time.perf_counter() - started
        tokens = sum(len(method.tokenizer.encode(question)) for question in questions)
        tokens += sum(len(method.keyword_ids(trace["keywords"])) for trace in method.traces)
        print(
            name, f"{1000 * seconds / len(examples):.0f} ms a question, {1000 * seconds / tokens:.2f} a token"
        )


def memory(folder: str, backbone: str) -> None:
    """Four steps on the longest inputs, at the default batch and pass sizes."""
    method = Dpkg(MethodSettings(backbone=backbone))
    longest = sorted(load(folder).train, key=lambda e: -sum(len(p.text) for p in e.passages))[:32]
    items = method.training_items(method.with_constraints(longest, training=True))
    trainer = Trainer(method.model, method.loss, method.settings.training, seed=0)
    for step in range(4):
        trainer.step(items[step::4], step, 1e-5)
    print(f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GB")


if __name__ == "__main__":
    {"keywords": keywords, "decoding": decoding, "memory": memory}[sys.argv[2]](sys.argv[1], *sys.argv[3:])
