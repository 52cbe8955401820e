"""Questions for a file of records, from a saved model."""

from collections import Counter
from pathlib import Path
from shutil import rmtree

from mhqg_lib import engine
from mhqg_lib.data import Setting, read_examples
from mhqg_lib.data.reading import apply_setting
from mhqg_lib.engine.hub import locate
from mhqg_lib.errors import KitError
from mhqg_lib.files import digest, file_digest, write_lines
from mhqg_lib.methods.folders import open_model, read_card
from mhqg_lib.runs.run import with_predictions


def generate_file(
    file: Path,
    out: Path,
    model: Path,
    *,
    count: int | None = None,
    setting: Setting | None = None,
    trust_code: bool = False,
) -> dict[str, int]:
    """Write each record of `file` to `out` with a `prediction`. Returns counts. A killed call resumes."""
    if out.suffix.lower() != ".jsonl":
        raise KitError(f"{out}: the output is JSON Lines, so end its name with .jsonl.")
    if out.resolve() == file.resolve():
        raise KitError(f"{out} is the input; choose another --out.")
    setting = setting or read_card(model).get("setting", "gold_paragraphs")
    whole = read_examples(file, setting="distractor").examples[:count]
    shown = [apply_setting(example, setting, Counter()) for example in whole]
    method = open_model(model, trust_code)
    key = digest(engine.VERSION, locate(str(model)).revision, file_digest(file), count, setting)
    journal = out.with_name(f".{out.name}.{key}.partial")
    write_lines(out, with_predictions(whole, method.generate(shown, journal=journal), method.traces))
    rmtree(journal, ignore_errors=True)
    return {"questions written": len(whole), **method.counts}
