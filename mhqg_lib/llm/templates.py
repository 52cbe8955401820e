"""Prompts are text files with `$name` slots."""

import json
from pathlib import Path
from string import Template
from typing import Any

from mhqg_lib.errors import KitError


def fill(template: Path, /, **values: Any) -> str:
    """The file's text with each `$name` replaced by its value as JSON. `$$` is a dollar sign.

    Values are quoted and never searched for slots, so a passage cannot pass for part of the template.
    """
    quoted = {name: json.dumps(value, ensure_ascii=False) for name, value in values.items()}
    prompt = Template(template.read_text(encoding="utf-8").strip())
    if not prompt.is_valid():
        raise KitError(f"{template} has a `$` that starts no slot. Write a dollar sign as `$$`.")
    if (slots := sorted(prompt.get_identifiers())) != sorted(quoted):
        raise KitError(f"{template} has the `$` slots {slots}, but must have {sorted(quoted)}.")
    return prompt.substitute(quoted)
