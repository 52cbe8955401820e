"""Atomic writes, JSON on disk, and content hashes."""

import ast
import csv
import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mhqg_lib.errors import KitError

FORMAT = 1
"""The version of everything the kit stores: stages, model folders, checkpoints and results."""
CARD = "mhqg.json"
"""The file that makes a folder a model folder."""


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` on success, so that no reader ever sees half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, content: dict[str, Any]) -> None:
    write_text(path, json.dumps({"format": FORMAT} | content, ensure_ascii=False, indent=1) + "\n")


def read_json(path: Path) -> dict[str, Any]:
    """What `write_json` stored."""
    try:
        content = json.loads(path.read_text(encoding="utf-8"))
    except ValueError as error:
        raise KitError(f"{path} is damaged: {error}") from error
    if (version := content.pop("format", None)) != FORMAT:
        raise KitError(f"{path} has format {version}; this mhqg reads format {FORMAT}. Upgrade mhqg.")
    return content


def write_lines(path: Path, records: Iterable[dict[str, Any]]) -> None:
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def write_csv(path: Path, rows: Iterable[Iterable[Any]]) -> None:
    """For Excel too. An apostrophe keeps a spreadsheet from running text that starts like a formula."""
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(
            [re.sub(r"^(?=\s*[=+@-])", "'", cell) if isinstance(cell, str) else cell for cell in row]
            for row in rows
        )


def read_lines(path: Path) -> list[Any]:
    """What `write_lines` stored."""
    try:
        return [json.loads(line) for line in path.read_bytes().splitlines()]
    except ValueError as error:
        raise KitError(f"{path} is damaged: {error}") from error


def digest(*parts: Any) -> str:
    """A short hash of JSON values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def source_digest(paths: Iterable[Path]) -> str:
    """A hash of source files that ignores Python's comments, docstrings and layout."""

    class WithoutDocstrings(ast.NodeTransformer):
        def visit_Expr(self, node: ast.Expr) -> ast.Expr | None:
            return None if isinstance(node.value, ast.Constant) else node

    def essence(path: Path) -> str:
        if path.suffix != ".py":
            return path.read_text(encoding="utf-8")
        return ast.unparse(WithoutDocstrings().visit(ast.parse(path.read_bytes())))

    return digest([essence(path) for path in paths])
