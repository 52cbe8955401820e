"""The opening cell of every notebook: from its parameters to a checked `Run`."""

import ast
from pathlib import Path
from typing import Any

from mhqg_lib.errors import KitError
from mhqg_lib.runs.params import Params
from mhqg_lib.runs.profiles import load_params
from mhqg_lib.runs.run import Run


def open_run(namespace: dict[str, Any]) -> Run:
    """The run that a notebook's `globals()` describe: `profile`, changed by all that is not None."""
    # papermill only warns of a parameter that it does not know, so read the cell that it injected.
    cells = [cell for cell in namespace.get("In", ()) if cell.startswith("# Parameters\n")]
    assigned = (node for cell in cells for node in ast.walk(ast.parse(cell)) if isinstance(node, ast.Name))
    injected = {node.id for node in assigned if isinstance(node.ctx, ast.Store)}
    names = (set(Params.model_fields) | injected) - {"profile"}
    changes = {name: namespace[name] for name in sorted(names) if namespace.get(name) is not None}
    whole_file = {"datasets", "experiments"} <= injected and "profile" not in injected
    here = Path.cwd()
    root = here.parent if here.name == "notebooks" else here  # JupyterLab starts beside the notebook
    run = Run(load_params(None if whole_file else namespace["profile"], changes, root))
    if problems := run.problems():
        raise KitError("\n".join(problems))
    return run
