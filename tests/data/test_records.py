import datetime
import json

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mhqg_lib.data import records
from mhqg_lib.errors import KitError

ROWS = [{"prediction": 'Who said "né, non"?', "reference": "a; b"}, {"prediction": "", "reference": "x\ny"}]
CSV = 'prediction,reference\n"Who said ""né, non""?",a; b\n,"x\ny"\n'
cell = st.text(st.characters(codec="utf-8", exclude_categories=["C"]) | st.sampled_from(',;"|\t\n')).map(
    str.strip
)


def positioned(path):
    return list(records.read_records(path, columns=["prediction", "reference"]))


def read(path):
    return [record for _, record in positioned(path)]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@given(st.lists(st.fixed_dictionaries({"prediction": cell, "reference": cell.filter(bool)}), min_size=1))
def test_reads_back_what_pandas_writes(tmp_path_factory, rows):
    folder, frame = tmp_path_factory.mktemp("pandas"), pd.DataFrame(rows)
    for name, separator in {"comma.csv": ",", "semicolon.csv": ";", "tab.tsv": "\t"}.items():
        frame.to_csv(folder / name, sep=separator, index=False)
    frame.to_json(folder / "array.json", orient="records", indent=1, force_ascii=False)
    frame.to_json(folder / "lines.jsonl", orient="records", lines=True, force_ascii=False)
    frame.to_parquet(folder / "table.parquet")
    for path in folder.iterdir():
        assert read(path) == rows, path.name


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("excel.CSV", "\ufeff" + CSV.replace("\n", "\r\n")),
        ("titled.csv", 'Run "7, final\n\n' + CSV + ",\n\n"),
        ("header.csv", CSV.replace("prediction,reference", " Prediction , REFERENCE:")),
        ("joined.csv", CSV + "prediction,reference\n"),
        ("windows.json", "\ufeff" + json.dumps(ROWS, indent=2).replace("\n", "\r\n")),
        ("array.jsonl", json.dumps(ROWS)),
        ("lines.json", "\n\n".join(map(json.dumps, ROWS))),
        ("pretty.jsonl", "\n".join(json.dumps(row, indent=2) for row in ROWS)),
        ("wrapped.json", json.dumps({"version": 1, "data": ROWS})),
        ("keys.jsonl", "\n".join(map(json.dumps, ROWS)).replace("reference", "Reference")),
    ],
)
def test_files_as_people_save_them(write, name, text):
    assert read(write(name, text)) == ROWS


def test_positions_are_those_an_editor_shows(write):
    files = {"a.csv": "Title\n\n" + CSV, "a.jsonl": "{}\n\n{}\n", "a.json": "[{}, {}]"}
    found = [[position for position, _ in positioned(write(*file))] for file in files.items()]
    assert found == [["row 4", "row 5"], ["line 1", "line 3"], ["record 1", "record 2"]]


def test_workbook_with_notes_a_title_and_typed_cells(tmp_path):
    rows = [["Results"], [], ["Prediction", "Reference"], [None, 7], [datetime.date(1987, 10, 5), 0.07]]
    path = workbook(tmp_path / "a.xlsx", notes=[["Read me"]], data=rows)
    book = openpyxl.load_workbook(path)
    book["data"]["B5"].number_format = "0%"
    book.save(path)
    assert positioned(path) == [
        ("row 4", {"prediction": "", "reference": 7}),
        ("row 5", {"prediction": "1987-10-05", "reference": "7%"}),
    ]


def test_two_sheets_of_records_are_ambiguous(tmp_path):
    rows = [["prediction", "reference"], ["a", "b"]]
    with pytest.raises(KitError, match="'one' and 'two'"):
        read(workbook(tmp_path / "a.xlsx", one=rows, two=rows))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.json", " []", "no records"),
        ("a.csv", "prediction,reference\n", "no records"),
        ("a.csv", "x,y\n1,2\n", "no header"),
        ("a.csv", CSV[:-3], "row 3: a quotation is not closed"),
        ("a.csv", "prediction,reference\na,b\nc", "row 3: the file is cut off"),
        ("a.csv", "prediction,reference\nWho, then?,b\n", "row 2: 3 cells under a header of 2"),
        ("a.csv", "prediction,Prediction\na,b\n", "two columns are named"),
        ("a.csv", "prediction,reference\na,#REF!\n", "row 2: 'reference' holds the spreadsheet error"),
        ("a.csv", CSV.encode("cp1252"), "not UTF-8"),
        ("a.json", json.dumps(ROWS).encode("utf-16"), "not UTF-8"),
        ("a.json", json.dumps(ROWS)[:-9], "record 2: the JSON is invalid or cut off"),
        ("a.jsonl", '{}\n{"prediction": "a', "line 2: the JSON is invalid or cut off"),
        ("a.json", "[1]", "record 1: expected a record"),
        ("a.xlsx", CSV, "not an xlsx workbook"),
        ("a.parquet", "PAR1", "not a Parquet file"),
        ("a.pdf", "%PDF", "unknown kind of file"),
    ],
)
def test_bad_files_are_named_with_the_cause(write, name, content, message):
    with pytest.raises(KitError, match=f"{name}: .*{message}"):
        read(write(name, content))


def test_missing_and_oversized_files(write, tmp_path, monkeypatch):
    with pytest.raises(KitError, match="cannot be read"):
        read(tmp_path / "gone.csv")
    monkeypatch.setattr(records, "MAX_MEGABYTES", 1)
    with pytest.raises(KitError, match="limit of 1 MB"):
        read(write("a.jsonl", "{}\n" * 400_000))
