"""Linking and the explorer at full size: python benchmarks/large.py DATA_DIR linking | explorer RUN_FOLDER"""

import resource
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from mhqg_lib.data.documents import read_documents
from mhqg_lib.engine.embedding import Embedder
from mhqg_lib.files import read_lines, write_lines
from mhqg_lib.reader.settings import EMBEDDER
from mhqg_lib.recipes.linking import EMBEDDED_TOKENS, Graph


@contextmanager
def timed(label: str, times: int = 1) -> Iterator[None]:
    started = time.perf_counter()
    yield
    print(f"{label}: {(time.perf_counter() - started) / times:.3f} s")


def linking(folder: str) -> None:
    files = (Path(folder, "hotpotqa", name) for name in ("test.json", "train.json"))
    passages = [excerpt.passage for path in files for excerpt in read_documents(path).excerpts][:10_000]
    with timed(f"embedding and linking {len(passages):,} passages"):
        graph = Graph(passages, Embedder(EMBEDDER, EMBEDDED_TOKENS, "auto")([p.titled for p in passages]))
    print(
        len(graph.links), f"links, peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GB"
    )


def explorer(_: str, run: str) -> None:
    """The run's HotpotQA predictions, repeated to 7,405 cases. The times leave out the browser."""
    from mhqg_lib.views.explorer import Explorer

    with TemporaryDirectory() as scratch:
        for path in Path(run).glob("predictions/hotpotqa/*.jsonl"):
            records = (r | {"id": str(n)} for n, r in enumerate(islice(cycle(read_lines(path)), 7405)))
            write_lines(Path(scratch, path.relative_to(run)), records)
        Path(scratch, "models").symlink_to(Path(run, "models").resolve())
        with timed("opening"):
            widget = Explorer(scratch)
        with timed("changing case", 100):
            for place in range(2, 7400, 74):
                widget.place.value = place
        for name, value in (("text", "film director"), ("text", ""), ("fails", "draws on one passage")):
            with timed(f"{name} = {value!r}"):
                widget.query[name].value = value
        for method in widget.cases.methods:
            widget.query["a"].value = method
            widget.regenerate()
            with timed(f"regenerating with {method}, once loaded"):
                widget.regenerate()


if __name__ == "__main__":
    {"linking": linking, "explorer": explorer}[sys.argv[2]](sys.argv[1], *sys.argv[3:])
