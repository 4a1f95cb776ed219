import os
import subprocess

import openpyxl
from helpers import COMMAND, posix_only, read_csv, write_csv


def test_users_text_stays_text_in_a_spreadsheet(tfidf, model):
    texts = ["=1+1", "@SUM(A1)", "-1", "café", "http://example.com", "{=1+1}", "<r><t>markup</t></r>", "<r>&</r>"]
    write_csv("new.csv", texts, [""] * len(texts), id=["000149"] * len(texts))
    common = ["predict", "new.csv", "--model", model, "--keep", "text", "--probability-of", "World"]
    for output in (["out.xlsx"], ["out.csv"], ["raw.csv", "--verbatim"]):
        tfidf(*common, "-o", *output)
    header, *rows = openpyxl.load_workbook("out.xlsx").active.rows
    assert [(row[0].value, row[1].value, row[1].data_type) for row in rows] == [("000149", text, "s") for text in texts]
    assert (header[4].value, rows[0][4].data_type) == ("probability_of_World", "n")
    assert [row["text"] for row in read_csv("out.csv")] == ["'=1+1", "'@SUM(A1)", *texts[2:]]
    assert [row["text"] for row in read_csv("raw.csv")] == texts


@posix_only
def test_users_text_stays_text_in_a_terminal(tfidf):
    labels = ["[bold]a\nb", "\x1b[31mred"]
    tfidf("train", write_csv("t.csv", ["one thing", "two more"], labels), "-o", "m.npz")
    table = tfidf("evaluate", "t.csv", "--model", "m.npz").out
    assert ("[bold]a" in table, r"\x1b[31mred" in table, "\x1b" in table) == (True, True, False)
    terminal, child_end = os.openpty()
    subprocess.run([*COMMAND, "predict", "t.csv", "--model", "m.npz"], stdout=child_end, check=True)
    assert os.read(terminal, 1000).split() == [rb"[bold]a\nb", rb"\x1b[31mred"]
