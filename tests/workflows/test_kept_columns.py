import datetime
import os
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest
from helpers import as_json_lines, process, read_csv

TEXTS = ["oil prices", "the cup final"]
TYPED = pa.table(
    {
        "id": pa.array([7, None], pa.int16()),
        "text": TEXTS,
        "day": [datetime.date(2026, 3, 4), None],
        "at": [datetime.datetime(2026, 3, 4, 5, 6), datetime.datetime(2026, 3, 5)],
        "amount": [1234567.891, -2.0],
        "exact": [Decimal("0.10"), Decimal("2.50")],
        "paid": [True, False],
        "words": [["a", "b"], None],
        "desk": pa.array(["=1+1", "north"]).dictionary_encode(),
        "predicted": ["old", "older"],
    }
)


@pytest.fixture
def keep_all(tfidf, model):
    pyarrow.parquet.write_table(TYPED, "in.parquet")
    return lambda *arguments, **options: tfidf("predict", *arguments, "-m", model, "--keep-all", **options)


def test_parquet_keeps_every_column_and_type(keep_all):
    keep_all("in.parquet", "-o", "out.parquet")
    table = pyarrow.parquet.read_table("out.parquet")
    assert table.select(range(10)).rename_columns({"input_predicted": "predicted"}) == pyarrow.parquet.read_table(
        "in.parquet"
    )
    assert table["predicted"].to_pylist() == ["Business", "Sports"]


def test_json_lines_and_csv_lose_no_digit(keep_all):
    first, second = keep_all("in.parquet", "--json").records
    assert list(first.values())[:9] == [
        7,
        TEXTS[0],
        "2026-03-04",
        "2026-03-04T05:06:00",
        1234567.891,
        0.1,
        True,
        ["a", "b"],
        "=1+1",
    ]
    assert (second["id"], second["day"]) == (None, None)
    keep_all("in.parquet", "-o", "out.csv")
    assert list(read_csv("out.csv")[0].values())[4:9] == ["1234567.891", "0.10", "true", '["a", "b"]', "'=1+1"]


def test_a_workbook_keeps_dates_and_numbers_both_ways(keep_all):
    keep_all("in.parquet", "-o", "out.xlsx")
    cells = list(openpyxl.load_workbook("out.xlsx").active[2])
    assert "".join(cell.data_type for cell in cells[:9]) == "nsddnnbss"
    keep_all("out.xlsx", "--text-column", "text", "-o", "again.parquet")
    names = ["id", "day", "at", "amount", "paid"]
    assert pyarrow.parquet.read_table("again.parquet").select(names).to_pylist() == TYPED.select(names).to_pylist()


def test_types_that_change_late_in_json_lines_reach_parquet(keep_all, save, small_batches):
    early = [{"text": "oil", "amount": 1, "note": None, "code": 5, "meta": {"a": 1}}] * 1000
    late = {"text": "cup", "amount": 2.5, "note": "late", "code": "X", "meta": {"a": 2, "b": "y"}}
    keep_all(save(as_json_lines([*early, *[late] * 40_000]), "in.jsonl"), "-o", "out.parquet")
    rows = pyarrow.parquet.read_table("out.parquet").select(list(late)).to_pylist()
    assert (rows[0], rows[-1]) == (early[0] | {"code": "5", "meta": {"a": 1, "b": None}}, late)


def test_repeated_and_missing_names_lose_no_column(keep_all, save):
    record = keep_all(save("text,note,note,\noil,a,b,001\n"), "--json").records[0]
    assert list(record.items())[:4] == [("text", "oil"), ("note", "a"), ("note_3", "b"), ("column_4", "001")]


def test_a_column_of_a_later_file_is_not_dropped(keep_all, save):
    files = save("text\noil\n", "a.csv"), save("text,note\ncup,x\n", "b.csv")
    assert "Only some of the inputs" in keep_all(*files, "-o", "out.csv", status=2).err
    assert not os.path.exists("out.csv")


def test_parquet_without_rows_and_on_a_pipe(keep_all, save, model):
    keep_all(save("text,label\n"), "-o", "none.parquet")
    assert pyarrow.parquet.read_table("none.parquet").num_rows == 0
    done = process("predict", "in.parquet", "-m", model, "--format", "parquet", "-o", "-")
    assert pyarrow.parquet.read_table(pa.BufferReader(done.stdout)).num_rows == 2


def test_a_batch_that_is_scored_in_slices_gives_the_same_records(keep_all, monkeypatch):
    whole = keep_all("in.parquet", "--json")
    monkeypatch.setattr("tfidf_cli.models.model.Model.rows_at_a_time", 1)
    assert keep_all("in.parquet", "--json") == whole
