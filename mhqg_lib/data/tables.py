"""Rows of CSV files and workbooks, under a header that is found by the names in it."""

import csv
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from datetime import date, time, timedelta
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, TextIO
from zipfile import BadZipFile

from mhqg_lib.errors import KitError

Row = Sequence[Any]
Known = Callable[[str], str | None]
Records = Iterator[tuple[str, dict[str, Any]]]
HEADER_ROWS = 50
MAX_CELL_CHARACTERS = 10_000_000
_FORMULA_ERRORS = frozenset(["#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!"])


def csv_rows(path: Path, known: Known) -> Records:
    """The separator is the one under which the header holds the most known names."""
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    with path.open(encoding="utf-8-sig") as file:
        top = list(islice(file, HEADER_ROWS))
        tops = {mark: [_split(line, mark) for line in top] for mark in ",;\t|"}
        separator = max(tops, key=lambda mark: _best_header(tops[mark], known)[0])
        start = _header_index(tops[separator], known)
        file.seek(0)
        yield from _records(_checked_rows(file, separator, start), start, known)


def _split(line: str, separator: str) -> Row:
    with suppress(csv.Error):
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return []


def _checked_rows(file: TextIO, separator: str, start: int) -> Iterator[Row]:
    """The header and the rows below it, refusing those whose cells would land in the wrong columns."""
    line, width, number = "", 0, start
    lines = ((line := text) for text in islice(file, start, None))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for number, row in enumerate(reader, start + 1):
            filled = max((n for n, cell in enumerate(row, 1) if cell.strip()), default=0)
            width = width or filled
            if filled > width:
                raise KitError(
                    f"row {number}: {filled} cells under a header of {width}. "
                    f"Name every column, and put double quotes around text that holds {separator!r}."
                )
            if filled and len(row) < width and not line.endswith("\n"):
                raise KitError(f"row {number}: the file is cut off after {len(row)} of {width} cells.")
            yield row
    except csv.Error as error:
        raise KitError(f"row {number + 1}: a quotation is not closed, or is cut off ({error}).") from error


def workbook_rows(path: Path, known: Known) -> Records:
    """The sheet is the visible one whose header holds the most known names."""
    from openpyxl import load_workbook

    try:
        with closing(load_workbook(path, read_only=True, data_only=True)) as book:
            visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            tops = {sheet.title: list(islice(_sheet_rows(sheet), HEADER_ROWS)) for sheet in visible}
            scores = {title: _best_header(top, known)[0] for title, top in tops.items()}
            title, *rivals = (title for title in scores if scores[title] == max(scores.values()))
            start = _header_index(tops[title], known)
            if rivals:
                raise KitError(f"sheets '{title}' and '{rivals[0]}' both hold records. Keep one to a file.")
            yield from _records(islice(_sheet_rows(book[title]), start, None), start, known)
    except (BadZipFile, zlib.error, EOFError, KeyError, SyntaxError, ValueError) as error:
        raise KitError(f"not an xlsx workbook, or damaged or password-protected ({error}).") from error


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some programs record a wrong size, which would hide rows.
    return ([_cell_value(cell) for cell in row] for row in sheet.iter_rows())


def _cell_value(cell: Any) -> Any:
    if cell.value is None:
        return ""
    if isinstance(cell.value, date | time | timedelta):
        return str(cell.value).removesuffix(" 00:00:00")
    if cell.data_type == "n" and cell.number_format.endswith("%"):
        return f"{cell.value * 100:.12g}%"
    return cell.value


def _best_header(rows: Sequence[Row], known: Known) -> tuple[int, int]:
    """How many known names the likeliest header holds, and its index."""
    scores = [len({known(str(cell)) for cell in row} - {None}) for row in rows] or [0]
    return max(scores), scores.index(max(scores))


def _header_index(rows: Sequence[Row], known: Known) -> int:
    score, index = _best_header(rows, known)
    if not score:
        first = next((row for row in rows if any(row)), [])
        raise KitError(f"no header with a known column name. The first row is {list(first)!s:.120}.")
    return index


def _records(rows: Iterator[Row], start: int, known: Known) -> Records:
    header = _stripped(next(rows))
    names = [known(str(cell)) or str(cell) for cell in header]
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise KitError(f"row {start + 1}: two columns are named '{repeated[0]}'. Rename one.")
    for number, row in enumerate(map(_stripped, rows), start + 2):
        for name, cell in zip(names, row, strict=False):
            if cell in _FORMULA_ERRORS and known(name):
                raise KitError(f"row {number}: '{name}' holds the spreadsheet error {cell}.")
        if row != header and any(cell != "" for cell in row):
            cells = enumerate(zip_longest(names, row, fillvalue=""), 1)
            yield f"row {number}", {name or f"column_{n}": v for n, (name, v) in cells if name or v != ""}


def _stripped(row: Iterable[Any]) -> Row:
    return [cell.strip() if isinstance(cell, str) else cell for cell in row]
