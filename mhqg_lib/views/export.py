"""A table as Markdown, CSV and LaTeX, to paste into a README, a spreadsheet or a paper."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from mhqg_lib.files import write_csv, write_text

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "−": "$-$",
    "±": r"$\pm$",
}
_LATEX |= {sign: f"\\{sign}" for sign in "&%$#_{}"} | {sign: f"${sign}$" for sign in "<>|"}


def _rows(table: pd.DataFrame) -> list[list[Any]]:
    header = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in table.columns]
    flat = table.set_axis(header, axis=1).reset_index().astype(object)
    return [
        [name or "" for name in table.index.names] + header,
        *flat.where(flat.notna(), "").to_numpy().tolist(),
    ]


def as_markdown(table: pd.DataFrame) -> str:
    header, *body = ([re.sub(r"[\\|<*`]", r"\\\g<0>", str(cell)) for cell in row] for row in _rows(table))
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *body))


def as_latex(table: pd.DataFrame) -> str:
    """It needs the booktabs package."""
    header, *body = (
        " & ".join(str(c).translate(str.maketrans(_LATEX)) for c in row) + r" \\" for row in _rows(table)
    )
    columns = "l" * table.index.nlevels + "r" * table.shape[1]
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", header, r"\midrule", *body, r"\bottomrule"]
    return "\n".join([*lines, r"\end{tabular}", ""])


def export_table(table: pd.DataFrame, folder: Path, name: str) -> None:
    write_text(folder / f"{name}.md", as_markdown(table))
    write_text(folder / f"{name}.tex", as_latex(table))
    write_csv(folder / f"{name}.csv", _rows(table))
