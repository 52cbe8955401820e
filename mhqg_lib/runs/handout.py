"""The lessons as a folder of the user's own: to edit, or to hand to a class with finished stages."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import nbformat
import yaml

from mhqg_lib.data import load_splits
from mhqg_lib.data.settings import SPLITS
from mhqg_lib.errors import KitError
from mhqg_lib.files import write_lines, write_text
from mhqg_lib.runs.params import Params
from mhqg_lib.runs.profiles import KIT
from mhqg_lib.runs.runner import find_notebooks

PROFILE = "params/handout.yaml"
_OFFLINE = """# This folder has every model that the lessons need. Run this cell first.
import os

os.environ.update(HF_HUB_CACHE=os.path.abspath("../hub"), HF_HUB_OFFLINE="1")"""


def copy_lessons(folder: Path) -> int:
    """Copy `notebooks/` and `params/`. A file that is there already is kept. Returns how many were new."""
    sources = [*find_notebooks(), *sorted((KIT / "params").rglob("*.yaml"))]
    new = [source for source in sources if not (folder / source.relative_to(KIT)).exists()]
    for source in new:
        write_text(folder / source.relative_to(KIT), source.read_text(encoding="utf-8"))
    return len(new)


def prepare(params: Params, folder: Path) -> None:
    """Run `params` inside `folder`, so that its notebooks need no network, Java or spaCy model."""
    if params.llm:
        raise KitError("A handout works offline, so its profile cannot name an LLM endpoint.")
    if folder.exists() and any(folder.iterdir()) and not (folder / ".mhqg-handout").exists():
        raise KitError(f"{folder} is not empty. Choose a new folder.")
    write_text(folder / ".mhqg-handout", "")
    write_text(folder / PROFILE, yaml.safe_dump(_portable(params, folder), sort_keys=False))
    for source in find_notebooks():
        if not (target := folder / "notebooks" / source.name).exists():
            write_text(target, nbformat.writes(_for_handout(nbformat.read(source, as_version=4))) + "\n")
    # Without links, so that the folder survives a zip file or a memory stick.
    cache = {"HF_HUB_CACHE": str((folder / "hub").resolve()), "HF_HUB_DISABLE_SYMLINKS": "1"}
    command = [sys.executable, "-m", "mhqg_lib", "run", PROFILE]
    if subprocess.run(command, cwd=folder, env=os.environ | cache, check=False).returncode:
        raise KitError(f"{folder} is not finished; see above. The same command goes on from there.")
    for again in ("models", "notebooks"):  # a lesson links its models anew, from the stages
        shutil.rmtree(folder / "outputs" / params.name / again)


def _portable(params: Params, folder: Path) -> dict[str, Any]:
    """The parameters, with published data as files in the folder, and nothing that needs installing."""
    content = params.model_dump(mode="json", exclude_defaults=True, exclude={"out", "data_dir", "processes"})
    content["scoring"] = content.get("scoring", {}) | {
        "metrics": [m for m in params.scoring.metrics if m != "meteor"]
    }
    content["constraints"] = content.get("constraints", {}) | {"keywords": "rules"}
    for name, settings in params.datasets.items():
        if not settings.source.startswith("starter"):
            splits = load_splits(settings.model_copy(update={"setting": "distractor"}), params.data_dir)
            files = {split: f"data/{name}/{split}.jsonl" for split in SPLITS}
            for split, path in files.items():
                write_lines(folder / path, (example.to_record() for example in getattr(splits, split)))
            content["datasets"][name] = {"files": files, "setting": settings.setting}
    return content


def _for_handout(notebook: Any) -> Any:
    """Without the stored outputs, which are another run's."""
    for cell in notebook.cells:
        if "parameters" in cell.metadata.get("tags", ()):
            cell.source = cell.source.replace('profile = "quick"', f'profile = "{PROFILE}"')
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    notebook.cells.insert(1, nbformat.v4.new_code_cell(_OFFLINE))
    return notebook
