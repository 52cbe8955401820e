"""Run the `quick` profile and store its outputs in notebooks/, so that the lessons read well unrun."""

import sys
from pathlib import Path

import nbformat

from mhqg_lib.files import write_text
from mhqg_lib.runs.profiles import load_params
from mhqg_lib.runs.run import Run
from mhqg_lib.runs.runner import WIDGET, find_notebooks, run_notebooks


def refresh(source: Path, executed: Path) -> None:
    notebook, done = (nbformat.read(path, as_version=4) for path in (source, executed))
    results = [cell for cell in done.cells if "injected-parameters" not in cell.metadata.get("tags", ())]
    pairs = [pair for pair in zip(notebook.cells, results, strict=True) if pair[0].cell_type == "code"]
    for number, (cell, result) in enumerate(pairs, 1):
        cell.execution_count = number
        # Progress bars and download notices say nothing to a later reader.
        cell.outputs = [
            o for o in result.outputs if o.get("name") != "stderr" and WIDGET not in o.get("data", ())
        ]
        for output in cell.outputs:
            if "execution_count" in output:
                output.execution_count = number
            if {"text/html", "text/markdown", "image/png"} & set(output.get("data", ())):
                output.data.pop("text/plain", None)
    write_text(source, nbformat.writes(notebook) + "\n")


if __name__ == "__main__":
    run, notebooks = Run(load_params("quick")), find_notebooks(sys.argv[1:])
    run_notebooks(run, notebooks)
    for path in notebooks:
        refresh(path, run.folder / "notebooks" / path.name)
