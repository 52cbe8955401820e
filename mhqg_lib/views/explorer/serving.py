"""The explorer as a page of its own, through Voilà."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat

from mhqg_lib.files import write_text
from mhqg_lib.views.explorer.cases import experiments_in


def serve(folder: Path, trust_code: bool, options: Sequence[str]) -> int:
    """Until interrupted. It listens on this machine only, and its address holds a token."""
    experiments_in(folder)
    code = "from mhqg_lib.views.explorer import Explorer\n"
    code += f"Explorer({str(folder.resolve())!r}, trust_code={trust_code})"
    kernel = {"display_name": "mhqg", "language": "python"}
    notebook = nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_code_cell(code)], metadata={"kernelspec": kernel | {"name": "mhqg"}}
    )
    with TemporaryDirectory() as scratch:
        argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        write_text(Path(scratch, "kernels", "mhqg", "kernel.json"), json.dumps(kernel | {"argv": argv}))
        write_text(page := Path(scratch, "Case explorer.ipynb"), nbformat.writes(notebook))
        paths = os.pathsep.join(filter(None, [scratch, os.environ.get("JUPYTER_PATH")]))
        command = [sys.executable, "-m", "voila", str(page), "--token", "--show_tracebacks=True", *options]
        return subprocess.run(command, env=os.environ | {"JUPYTER_PATH": paths}, check=False).returncode
