"""A model folder's card: which method the weights belong to, and its settings."""

import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mhqg_lib.errors import KitError
from mhqg_lib.files import CARD, read_json, write_json
from mhqg_lib.methods.registry import BUILT_IN, find_method
from mhqg_lib.methods.settings import MethodSettings
from mhqg_lib.settings import checked

if TYPE_CHECKING:
    from mhqg_lib.methods.base import Method


def write_card(folder: Path, method: "type[Method]", settings: MethodSettings, seed: int) -> None:
    names = {target: name for name, target in BUILT_IN.items()}
    if not (name := names.get(f"{method.__module__}:{method.__name__}")):
        if not (file := getattr(sys.modules[method.__module__], "__file__", None)):
            raise KitError(f"To save a {method.__name__}, define it in a .py file: the folder keeps a copy.")
        shutil.copyfile(file, folder / "method.py")
        name = f"method.py:{method.__name__}"
    write_json(folder / CARD, {"method": name, "seed": seed, "settings": settings.model_dump(mode="json")})


def read_card(folder: Path) -> dict[str, Any]:
    if not (folder / CARD).is_file():
        below = sorted(str(card.parent) for card in folder.glob(f"**/{CARD}") if "stages" not in card.parts)
        hint = f" These are: {', '.join(below[:5])}" if below else ""
        raise KitError(f"{folder} is not a model folder: it has no {CARD}.{hint}")
    return read_json(folder / CARD)


def open_model(folder: Path, trust_code: bool, selection: dict[str, Any] | None = None) -> "Method":
    """`selection` changes those of the model's settings."""
    card = read_card(folder)
    if card["method"] == "reader":
        raise KitError(f"{folder} holds a reader, which answers questions and writes none.")
    if (name := card["method"]) not in BUILT_IN:
        if not trust_code:
            raise KitError(
                f"Opening this model runs the Python code in {folder / 'method.py'}. If you trust that file, "
                "add --trust-code (in Python, trust_code=True)."
            )
        name = f"{folder / 'method.py'}:{name.rpartition(':')[2]}"
    given = card["settings"] | {"selection": card["settings"].get("selection", {}) | (selection or {})}
    settings = checked(MethodSettings, given, str(folder / CARD))
    return find_method(name)(settings, card["seed"], folder)
