"""Raw records from a file, one at a time, each with its position for messages."""

import json
import re
from collections.abc import Callable, Collection, Iterator
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import ijson

from mhqg_lib.data.tables import csv_rows, workbook_rows
from mhqg_lib.errors import KitError

Record = dict[str, Any]
MAX_MEGABYTES = 2000
MAX_WORKBOOK_MEGABYTES = 100  # A workbook is compressed, and slow to parse.


def read_records(path: str | Path, *, columns: Collection[str]) -> Iterator[tuple[str, Record]]:
    """Yield (position, record) from JSON Lines, JSON, CSV, TSV, xlsx or Parquet.

    `columns` are the names that the caller knows. They locate a table's header, and a field that differs
    from one only in case, spacing or punctuation takes its spelling. An empty cell is "".
    """
    path = Path(path)
    known = _matcher(columns)
    position = None
    try:
        for position, record in _parse(path, known):
            if not isinstance(record, dict):
                raise KitError(f"{position}: expected a record with named fields, not {record!r:.40}")
            for name in list(record):
                if (spelling := known(name)) and spelling not in record:
                    record[spelling] = record.pop(name)
            yield position, record
    except KitError as error:
        raise KitError(f"{path}: {error}") from error
    except UnicodeDecodeError as error:
        raise KitError(f"{path}: not UTF-8 text. Save it as UTF-8 (in Excel, 'CSV UTF-8').") from error
    except OSError as error:
        raise KitError(f"{path}: cannot be read: {error.strerror or error}.") from error
    if position is None:
        raise KitError(f"{path}: holds no records.")


def _matcher(columns: Collection[str]) -> Callable[[str], str | None]:
    """A function from a name as someone typed it to the column that it means, if any."""

    def squeeze(name: str) -> str:
        return re.sub(r"[\W_]", "", name.casefold())

    spellings = {squeeze(name): name for name in columns}
    return cache(lambda name: spellings.get(squeeze(name)))


def _parse(path: Path, known: Callable[[str], str | None]) -> Iterator[tuple[str, Any]]:
    suffix, size = path.suffix.lower(), path.stat().st_size
    limit = MAX_WORKBOOK_MEGABYTES if suffix == ".xlsx" else MAX_MEGABYTES
    if path.is_dir():
        raise KitError("is a folder. Name a file in it.")
    if size == 0:
        raise KitError("is empty.")
    if size > limit * 10**6:
        raise KitError(f"is over the limit of {limit:,} MB for a {suffix} file. Split it into several.")
    match suffix:
        case ".json" | ".jsonl" | ".ndjson":
            return _unwrap(_json_values(path), known)
        case ".csv" | ".tsv" | ".txt":
            return csv_rows(path, known)
        case ".xlsx":
            return workbook_rows(path, known)
        case ".parquet":
            return _parquet_rows(path)
    raise KitError("unknown kind of file. Save it as .jsonl, .json, .csv, .tsv, .xlsx or .parquet.")


def _json_values(path: Path) -> Iterator[tuple[str, Any]]:
    """The opening decides the layout, since `.json` and `.jsonl` are often used for each other."""
    with path.open(encoding="utf-8-sig") as file:
        opening = file.read(4096).lstrip()
        file.seek(0)
        is_array = opening.startswith("[")
        spans_lines = re.match(r"\{(.*[\[{,])? *\n", opening)
        if is_array or spans_lines:
            as_bytes = SimpleNamespace(read=lambda size: file.read(size).encode())
            values = ijson.items(as_bytes, "item" if is_array else "", multiple_values=True, use_float=True)
            number = 0
            try:
                for number, value in enumerate(values, 1):
                    yield f"record {number}", value
            except ijson.JSONError as error:
                raise _bad_json(f"record {number + 1}", str(error).splitlines()[0]) from error
            return
        for number, line in enumerate(file, 1):
            if line.strip():
                try:
                    yield f"line {number}", json.loads(line, parse_constant=lambda _: None)
                except json.JSONDecodeError as error:
                    raise _bad_json(f"line {number}", f"{error.msg}: column {error.pos + 1}") from error
                except (RecursionError, ValueError) as error:
                    raise _bad_json(f"line {number}", str(error)) from error


def _bad_json(position: str, cause: str) -> KitError:
    return KitError(f"{position}: the JSON is invalid or cut off ({cause}).")


def _unwrap(
    values: Iterator[tuple[str, Any]], known: Callable[[str], str | None]
) -> Iterator[tuple[str, Any]]:
    """Open `{"data": [...]}`, which SQuAD and many exports put around their records."""
    for position, value in values:
        if isinstance(value, dict) and isinstance(value.get("data"), list) and not any(map(known, value)):
            yield from ((f"record {number}", item) for number, item in enumerate(value["data"], 1))
        else:
            yield position, value


def _parquet_rows(path: Path) -> Iterator[tuple[str, Record]]:
    from pyarrow import ArrowException, parquet

    try:
        with parquet.ParquetFile(path) as file:
            rows = (row for batch in file.iter_batches(batch_size=1024) for row in batch.to_pylist())
            yield from ((f"row {number}", row) for number, row in enumerate(rows, 1))
    except ArrowException as error:
        raise KitError(f"not a Parquet file, or cut off ({error}).") from error
