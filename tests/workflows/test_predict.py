import os
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from helpers import COMMAND, news, posix_only, process, read_csv, write_csv


def test_one_record_for_each_line(model):
    lines = "oil prices\n\nlate\x85goal\u2028in the\fcup final\r\ntext,label\nspace telescope"
    done = process("predict", "-", "--model", model, input=lines.encode())
    labels = done.stdout.decode().split("\n")
    assert (len(labels), labels[0], labels[2], labels[4]) == (6, "Business", "Sports", "Sci/Tech")
    assert b"2 rows with no known term" in done.stderr
    assert process("predict", "-", "--model", model, input=b"").stdout == b""


@posix_only
def test_a_pipe_is_answered_as_lines_arrive(model):
    with subprocess.Popen(
        [*COMMAND, "predict", "-", "--model", model], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as child:
        for line, label in ((b"oil prices\n", b"Business\n"), (b"cup final\n", b"Sports\n")):
            child.stdin.write(line)
            child.stdin.flush()
            assert child.stdout.readline() == label


@posix_only
def test_a_closed_pipe_ends_quietly(model, tmp_path):
    (tmp_path / "lines.txt").write_text("oil prices\n" * 500_000)
    for command in (["predict", tmp_path / "lines.txt", "--model", model], ["inspect", model, "--terms"]):
        with subprocess.Popen([*COMMAND, *command], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
            child.stdout.close()
            assert (child.stderr.read(), child.wait()) == (b"", 0)


def test_formats_agree_and_keep_columns(tfidf, model):
    texts = ["oil prices", "", 'the "cup"\rfinal,\nagain']
    write_csv("new.csv", texts, [""] * 3, id=["001", "002", "003"], probability=["x", "y", "z"])
    common = ["predict", "new.csv", "--model", model, "--keep", "text", "--keep", "probability", "--top-k", 2]
    records = tfidf(*common, "--format", "jsonl").records
    assert [(each["id"], each["text"], each["input_probability"]) for each in records] == list(
        zip(["001", "002", "003"], texts, "xyz", strict=True)
    )
    assert [each["no_known_terms"] for each in records] == [False, True, False]
    assert records[0]["top"][0] == {"label": "Business", "probability": records[0]["probability"]}
    for name, delimiter in (("out.csv", ","), ("out.tsv", "\t")):
        tfidf(*common, "-o", name)
        rows = [
            (row["text"], row["predicted"], float(row["probability"])) for row in read_csv(name, delimiter=delimiter)
        ]
        assert rows == [(each["text"], each["predicted"], each["probability"]) for each in records]


def test_a_table_without_rows_gives_a_header(tfidf, model):
    assert tfidf("predict", write_csv("none.csv", [], []), "--model", model, "--format", "csv").out.startswith(
        "predicted,"
    )


@pytest.mark.parametrize(
    ("name", "lines", "texts"),
    [
        ("a.txt", ["great movie", "Question, is it good", "Yes, great"], None),
        ("a.txt", [f"Hello {n}, the movie was great" for n in range(30)], None),
        ("a.tsv", ["ID-17\tgreat movie", "ID-18\tawful film"], ["great movie", "awful film"]),
        ("a.csv", ["hated it,neg"], ["hated it"]),
        ("a.csv", ["text", "one, with a comma", "", '"two"'], ["one, with a comma", "", "two"]),
    ],
)
def test_no_row_is_lost_or_cut(tfidf, model, name, lines, texts):
    Path(name).write_text("\n".join(lines) + "\n")
    expected = tfidf("predict", *(f"--text={text}" for text in texts or lines), "--model", model, "--json").records
    assert tfidf("predict", name, "--model", model, "--json").records == expected


def test_a_cell_too_long_for_a_sheet_is_not_cut(tfidf, model):
    tfidf("predict", "--text", "oil " * 9000, "--keep", "text", "--model", model, "-o", "out.xlsx", status=2)
    assert not os.listdir()


def test_multi_label_answers_are_lists(tfidf):
    texts, labels = news()
    write_csv("t.csv", texts, [f"{label}|news" for label in labels])
    tfidf("train", "t.csv", "--label-separator", "|", "-o", "m.npz")
    common = ["predict", "--model", "m.npz", "--text", "late goal wins the cup final"]
    assert (tfidf(*common, "--json").records[0]["predicted"], tfidf(*common).out) == (
        ["Sports", "news"],
        "Sports|news\n",
    )
    assert "precision_at_1" in tfidf("evaluate", "t.csv", "--model", "m.npz").out


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "id,text\n1,oil prices\n,\n3,cup final\n"),
        ("a.csv", "id,text\n1,oil prices\nid,text\n3,cup final\n"),
        ("a.txt", "__label__a oil prices\n\n__label__b cup final\n"),
        ("a.xlsx", None),
    ],
)
def test_an_empty_row_gets_an_answer(tfidf, model, name, content):
    if content:
        Path(name).write_text(content)
    else:
        pd.DataFrame({"id": [1, None, 3], "text": ["oil prices", None, "cup final"]}).to_excel(name, index=False)
    assert tfidf("predict", name, "-m", model).out.splitlines()[::2] == ["Business", "Sports"]


def test_a_short_first_row_is_not_taken_for_a_title(tfidf, model):
    Path("a.csv").write_text(
        "oil prices\nhi,there\n" + "".join(f"a longer text about the cup final,k{n % 2}\n" for n in range(9))
    )
    assert "row 1 is shorter" in tfidf("predict", "a.csv", "-m", model, status=2).err
