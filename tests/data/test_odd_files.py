import csv
import datetime
import re
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest
from helpers import TICKETS, TOPICS, as_csv, posix_only, read

from tfidf_cli.errors import DataError

NAMES = ("text", "label")
NUMBERED = [(at, *row) for at, row in enumerate(TICKETS, 1)]

SAME_ROWS = {
    "orange.tab": as_csv([NAMES, ("string", "d"), ("meta", "class"), *TICKETS], delimiter="\t"),
    "orange_values.tab": as_csv([NAMES, ("string", " ".join(TOPICS)), ("", "class"), *TICKETS], delimiter="\t"),
    "types.csv": as_csv([NAMES, ("varchar(200)", "category"), *TICKETS]),
    "qualtrics.csv": as_csv([NAMES, ("What went wrong?", "Desk"), ('{"ImportId":"QID1"}',) * 2, *TICKETS]),
    "two_headers.csv": as_csv([("Input", "Output"), NAMES, *TICKETS]),
    "joined.csv": "".join(as_csv([("Complaint", "Team"), *rows]) for rows in (TICKETS[:6], TICKETS[6:])),
    "joined_from_excel.csv": "".join("\ufeff" + as_csv([NAMES, *rows]) for rows in (TICKETS[:6], TICKETS[6:])),
    "pandas_numbers.csv": as_csv([("", 0, 1), *NUMBERED]),
    "r.tsv": as_csv([NAMES, *NUMBERED], delimiter="\t", quoting=csv.QUOTE_ALL),
    "r_other_names.csv": as_csv([("complaint", "desk"), *NUMBERED]),
    "glued.txt": "".join(f"__label__{label},{text}\n" for text, label in TICKETS),
    "glued_and_quoted.txt": as_csv([(f"__label__{label}", text) for text, label in TICKETS], quoting=csv.QUOTE_ALL),
    "quoted.txt": "".join(f"{q}__label__{b} {a}{q}\n" for at, a, b in NUMBERED for q in ['"' * (at % 2)]),
}


@pytest.mark.parametrize("name", SAME_ROWS)
def test_each_gives_the_clean_rows(save, name):
    assert [(text.strip('"'), label) for text, label in read(save(SAME_ROWS[name], name))] == TICKETS


@pytest.mark.parametrize("header", ["", "text,label,\n", "text,label,Unnamed: 2\n"])
def test_text_that_runs_into_the_labels_is_refused_with_its_line(save, header):
    lines = [f"{text}, sadly,{label}\n" if at == 5 else f"{text},{label},\n" for at, text, label in NUMBERED]
    with pytest.raises(DataError, match=f"line {5 + bool(header)}: the text runs on"):
        read(save(header + "".join(lines)))


def test_rejected_labels_in_a_table_are_refused(save):
    with pytest.raises(DataError, match="'answer' rejects some"):
        read(save(as_csv([(*NAMES, "answer"), *((*row, "accept") for row in TICKETS), ("hi", "login", "reject")])))


def test_a_fasttext_label_inside_a_word_is_refused(save):
    with pytest.raises(DataError, match="line 3: a __label__ is joined"):
        read(save("__label__a some words\n__label__b more words\n__label__a,__label__b both\n", "a.txt"))


def test_labels_that_start_each_line(tfidf, save):
    path = save("".join(f"{label} {text}\r\n\r\n" for text, label in TICKETS), "a.txt")
    assert "--input-format label-first" in tfidf("train", path, "-o", "m.npz", status=2).err
    assert read(path, input_format="label-first") == TICKETS


def test_a_table_of_dates_and_numbers_is_refused(save):
    for date in ("2026-03-0{} 10:00", "{} Mar 2026"):
        rows = [(date.format(at), f"${at}.50", label) for at, _, label in NUMBERED]
        with pytest.raises(DataError, match=r"no column holds words.*1 'when'.*2 'amount'"):
            read(save(as_csv([("when", "amount", "label"), *rows])))


def test_an_unused_parquet_column_may_hold_anything(tmp_path):
    far_future = pa.array([2**62] * len(TICKETS), pa.timestamp("us"))
    texts, labels = zip(*TICKETS, strict=True)
    pyarrow.parquet.write_table(pa.table({"text": texts, "label": labels, "expires": far_future}), tmp_path / "a")
    assert read(tmp_path / "a") == TICKETS
    with pytest.raises(DataError, match="the column 'expires' cannot be read"):
        read(tmp_path / "a", id_column="expires")


def write_sqlite(path):
    with sqlite3.connect(path) as database:
        database.execute("CREATE TABLE table_name (text, label)")
        database.executemany("INSERT INTO table_name VALUES (?, ?)", TICKETS)
    database.close()


def write_arff(path):
    rows = "".join(f"'{text}',{label}\n" for text, label in TICKETS)
    path.write_text(f"% tickets\n@RELATION t\n@attribute text string\n@attribute class {{a,b}}\n\n@data\n{rows}")


def write_rasa(path):
    intents = "".join(f"- intent: {label}\n  examples: |\n    - {text}\n" for text, label in TICKETS)
    path.write_text(f'version: "3.1"\n\nnlu:\n{intents}- synonym: box\n  examples: |\n    - parcel\n')


@posix_only
@pytest.mark.parametrize(
    ("name", "write", "kind"),
    [("my.db", write_sqlite, "SQLite"), ("a b.arff", write_arff, "ARFF"), ("nlu.yml", write_rasa, "Rasa")],
)
def test_a_format_that_is_not_read_is_named_with_a_remedy_that_works(tfidf, name, write, kind):
    write(Path(name))
    message = tfidf("train", name, "-o", "m.npz", status=2).err
    assert kind in message
    if kind == "SQLite" and not shutil.which("sqlite3"):
        pytest.skip("following the advice needs the sqlite3 program")
    command = re.search(r": ((python|sqlite3) .*)", message)[1]
    subprocess.run(re.sub("^python", sys.executable, command), shell=True, check=True)
    assert read("data.csv") == TICKETS


@pytest.fixture
def workbook(tfidf):
    book = openpyxl.Workbook()
    for row in [NAMES, *TICKETS]:
        book.active.append(row)
    return book


def saved(workbook):
    workbook.save("a.xlsx")
    return "a.xlsx"


def test_positions_in_a_sheet_count_from_column_a(workbook):
    workbook.active.insert_cols(1)
    assert read(saved(workbook), text_column=2, label_column=3) == read("a.xlsx") == TICKETS


def test_merged_labels_and_errors_are_read_as_shown(workbook):
    sheet = workbook.active
    sheet.merge_cells("B2:B4")
    sheet["A5"], sheet["B6"] = "#N/A", "#N/A"
    expected = [(text, "billing") for text, _ in TICKETS[:3]] + [("#N/A", "billing"), (TICKETS[4][0], "#N/A")]
    assert read(saved(workbook)) == expected + TICKETS[5:]


def test_ids_are_read_as_shown(tfidf, workbook, model):
    sheet = workbook.active
    sheet["C1"] = "id"
    for row, style in enumerate(["000000", r"000\-00", '"T"0000', "General", "0.00"], 2):
        sheet.cell(row, 3, 149).number_format = style
    ids = [record["id"] for record in tfidf("predict", saved(workbook), "-m", model, "--json").records]
    assert ids[:6] == ["000149", "001-49", "T0149", "149", "149", ""]


def test_the_only_sheet_of_documents_is_chosen(tfidf, workbook, model):
    about = workbook.create_sheet("Read me", 0)
    for row in [("Field", "Description"), ("ticket", "What the customer wrote"), ("made", datetime.date(2026, 1, 1))]:
        about.append(row)
    workbook.create_sheet("Totals").append(["billing", 3])
    result = tfidf("train", saved(workbook), "-o", "m.npz", "--json")
    assert (result.json["rows"], "the only suitable sheet 'Sheet'" in result.err) == (len(TICKETS), True)
    assert len(tfidf("predict", "a.xlsx", "-m", model).out.splitlines()) == len(TICKETS)
    workbook.copy_worksheet(workbook["Sheet"])
    assert "--sheet" in tfidf("train", saved(workbook), "-o", "m.npz", status=2).err
