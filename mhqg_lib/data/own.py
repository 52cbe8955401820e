"""The kit's own record, in the layouts that people give it, checked and made into an `Example`."""

import ast
import json
import re
import unicodedata
from collections import Counter
from contextlib import suppress
from typing import Any

from pydantic_core import to_jsonable_python

from mhqg_lib.data.hops import TYPES
from mhqg_lib.data.records import Record
from mhqg_lib.examples import HOP_GRAPHS, KEYWORDS, Example, Passage

MAX_PASSAGES = 200
_FIELDS = [name for name in Example.model_fields if name != "extra"]
_TEXT_FIELDS = ("id", "answer", "question", "type", "hop_type", "intent", "entity")
_PASSAGE_LISTS = ("passages", "paragraphs", "contexts", "context")
_NESTED = (
    *_PASSAGE_LISTS,
    *("decomposition", "answer_aliases", "supporting_facts", "question_decomposition", "answers"),
    *(*KEYWORDS, "options", "choices"),
)
_NUMBERS = ["", *(f"_{number}" for number in range(MAX_PASSAGES + 2))]
TEXT_COLUMNS = {
    f"{stem}{number}{ending}": number
    for number in _NUMBERS
    for stem in ("passage", "paragraph", "context", "text")
    for ending in ("", "_text")
}
_TITLE_COLUMNS = {
    name: number for number in _NUMBERS for name in (f"title{number}", f"passage{number}_title")
}
COLUMNS = frozenset([*_FIELDS, *_NESTED, *TEXT_COLUMNS, *_TITLE_COLUMNS])


def decode_cells(record: Record) -> Record:
    """`record` with the lists that a table holds as text, in JSON or as pandas writes them, decoded."""
    return record | {name: _decode(name, record[name]) for name in _NESTED if name in record}


def _decode(name: str, cell: Any) -> Any:
    if not isinstance(cell, str) or not re.match(r"""[\[{][\s\[{]*["']|\[\s*\]$""", cell):
        return cell
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        value = ast.literal_eval(cell)
        # Python would read NumPy's ['a' 'b'] as ['ab'].
        if repr(value).replace(" ", "") == cell.replace(" ", ""):
            return value
    raise ValueError(f"'{name}' starts like a JSON list, but is invalid or cut off")


def to_example(record: Record, counts: Counter[str]) -> Example:
    """The id is "" where the record has none. A ValueError says what is wrong with a bad record."""
    rest = dict(record)
    passages = take_passages(rest, counts)
    fields = {name: value for name in _FIELDS if not _blank(value := rest.pop(name, None))}
    counts["true/false answers read as yes/no"] += isinstance(fields.get("answer"), bool)
    fields |= {name: _text(fields[name]) for name in _TEXT_FIELDS if name in fields}
    fields |= {name: _label(fields[name]) for name in ("type", "hop_type") if name in fields}
    fields |= {name: phrases(fields[name]) for name in (*KEYWORDS, "options") if name in fields}
    readable = passages or fields.get("options")
    if "answer" not in fields or not readable:
        missing = "answer" if readable else "passages"
        raise ValueError(f"no '{missing}' (its fields are {', '.join(record):.200})")
    if len(passages) > MAX_PASSAGES:
        raise ValueError(f"more passages than the limit of {MAX_PASSAGES}")
    fields["answer_aliases"] = [_text(alias) for alias in _listed(fields.get("answer_aliases", []))]
    extra = to_jsonable_python(rest, inf_nan_mode="null", bytes_mode="base64")
    example = Example.model_validate({"id": "", **fields, "passages": passages, "extra": extra})
    _check_marks(example)
    return example


def take_passages(record: Record, counts: Counter[str]) -> list[Record]:
    """Remove from `record` the fields that hold its passages, and return those passages in order."""
    return [_passage(item, counts) for item in _take_items(record, counts)]


def _take_items(record: Record, counts: Counter[str]) -> list[Any]:
    numbered: dict[str, Record] = {}
    for name in _PASSAGE_LISTS:
        if name != "context" and isinstance(cell := record.get(name), str) and cell.strip():
            parts = re.split(r"\n\s*\n", record.pop(name).strip())
            parts = parts if len(parts) > 1 else parts[0].split("\n")
            counts["passage cells split at line breaks"] += len(parts) > 1
            return parts
        if isinstance(record.get(name), list | dict):
            return _listed(record.pop(name))
    numbers = {TEXT_COLUMNS[name] for name in record if name in TEXT_COLUMNS}
    numbers = numbers - {""} or numbers  # Beside passage_1, a plain `title` or `text` is the user's own.
    for part, columns in (("text", TEXT_COLUMNS), ("title", _TITLE_COLUMNS)):
        for name in [name for name in record if columns.get(name) in numbers]:
            if not _blank(value := record.pop(name)):
                if part in numbered.setdefault(columns[name], {}):
                    raise ValueError(f"'{name}' and another column give the same passage's {part}")
                numbered[columns[name]][part] = value
    return [numbered[number] for number in sorted(numbered, key=_NUMBERS.index)]


def _passage(item: Any, counts: Counter[str]) -> Record:
    match item:
        case dict():
            fields = {str(name).strip().lower(): value for name, value in item.items() if value is not None}
        case [title, text]:
            fields = {"title": title, "text": text}
        case _:
            fields = {"text": item}
    counts["unknown fields of passages ignored"] += len(fields.keys() - Passage.model_fields.keys())
    fields |= {name: _text(fields[name]) for name in ("title", "text") if name in fields}
    return {name: fields[name] for name in Passage.model_fields if name in fields}


def _check_marks(example: Example) -> None:
    gold = {n for n, passage in enumerate(example.passages) if passage.text and not passage.distractor}
    if not gold and not example.options:
        raise ValueError("every passage is empty or a distractor")
    for number, passage in enumerate(example.passages, 1):
        if any(sentence.strip() not in passage.text for sentence in passage.evidence):
            raise ValueError(f"the evidence of passage {number} is not in its text")
    for number, step in enumerate(example.decomposition, 1):
        if step.passage not in gold:
            raise ValueError(f"step {number} rests on passage {step.passage} (from 0), which is not gold")


def _blank(value: Any) -> bool:
    return value is None or value != value or (isinstance(value, str) and not value.strip())  # NaN != NaN


def _label(value: Any) -> Any:
    """A label that the kit acts on, however it was typed. Any other is kept as it is."""
    plain = unicodedata.normalize("NFKC", str(value)).casefold().rstrip(".")
    return plain if plain in (*TYPES, *HOP_GRAPHS) else value


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def phrases(value: Any) -> list[Any]:
    """A list, or one cell: parted by semicolons, bars or line breaks if it has any, else by commas."""
    if isinstance(value, str):
        value = re.split(r"[;|\n]" if re.search(r"[;|\n]", value) else r",(?!\d{3}\b)", value)
    return [_text(phrase) for phrase in _listed(value) if not _blank(phrase)]


def _text(value: Any) -> Any:
    """A single value as text. Anything else is left for `Example` to refuse."""
    match value:
        case bool():
            return "yes" if value else "no"
        case float():
            return repr(value).removesuffix(".0")
        case list() | dict() | None:
            return value
    return str(value).strip()
